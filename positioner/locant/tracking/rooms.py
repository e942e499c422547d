"""A room that changes on evidence, and not on an odd window."""

from math import inf

from locant.matching.fix import Fix

_SURE = 0.6  # A fix with less confidence counts for less.
_MEMORY = 200  # Windows over which a rival room's share of the fixes is learned.


class SteadyRoom:
    """Follows one device. A fix for another room adds to that room's evidence, and a fix for
    the current room takes as much from every rival's. No room, as in an unknown fix, is a rival
    like any other.
    """

    __slots__ = ("_evidence", "_room", "_share", "_time_s", "_windows")

    def __init__(self) -> None:
        self._room: str | None = None
        self._time_s = -inf
        self._windows = 0  # That agreed with the room.
        self._evidence: dict[str | None, tuple[float, int]] = {}  # With the windows not yet shared.
        self._share: dict[str | None, float] = {}

    def update(self, fix: Fix, time_s: float) -> str | None:
        gap_s, self._time_s = abs(time_s - self._time_s), time_s
        # A move is likelier after a long silence: two bursts two minutes apart are enough, and
        # one never is. Windows within a second of each other are one piece of evidence.
        weight = min(max(gap_s, 0.1), 1.0) if gap_s < 0.8 else min(max(gap_s, 1.0) ** 0.22, 3.0)
        if fix.confidence is not None:
            weight *= min(fix.confidence / _SURE, 1.0)
        if fix.room == self._room:
            self._stay(weight)
        else:
            evidence, windows = self._evidence.get(fix.room, (0.0, 0))
            self._evidence[fix.room] = evidence + weight, windows + 1
            first = self._room is None and not self._windows
            if first or evidence + weight >= _needed(self._share.get(fix.room, 0.0)):
                self._settle(fix.room)
        return self._room

    def _stay(self, weight: float) -> None:
        """The rivals' latest windows turned out to be odd ones: learn how common those are."""
        self._windows = min(self._windows + 1, _MEMORY)
        rate = 1 / (self._windows + 20)
        for room in self._share:
            self._share[room] *= 1 - rate
        for room, (evidence, windows) in list(self._evidence.items()):
            self._share[room] = self._share.get(room, 0.0) + rate * windows
            self._evidence[room] = evidence - weight, 0
            if evidence <= weight:
                del self._evidence[room]

    def _settle(self, room: str | None) -> None:
        self._room = room
        self._windows = 0
        self._evidence.clear()
        self._share.clear()


def _needed(share: float) -> float:
    """Evidence needed, in windows, by a room that wins this share of a still device's fixes."""
    if share < 0.02:
        return 3.5
    # With one odd window in twenty, a lead of five comes once a month. A device beside a wall
    # sees the next room far more often, and must not flap either.
    return 4.5 + 60 * max(share - 0.12, 0)
