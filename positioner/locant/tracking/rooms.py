"""A room that changes on evidence, and not on an odd window."""

from dataclasses import dataclass
from math import inf, pow

from locant.matching.fix import Fix

# Evidence is counted in windows of a second. With one odd window in twenty, another room leads by
# five about once a month.
_NEEDED = 4.5
# A device beside a wall sees the next room far more often, and must not flap either.
_USUAL_SHARE = 0.12
_NEEDED_PER_SHARE = 60
_MEMORY = 200  # Windows over which a rival's share is learned.
_SURE = 0.6  # A fix with less confidence counts for less.
DOUBTFUL = 0.5  # With no more than this, a fix is as much against its room as for it.


@dataclass(slots=True)
class _Rival:
    evidence: float = 0.0
    run: int = 0  # Its windows since the last one for the current room.
    share: float = 0.0  # Of all windows, those for it that came to nothing.


class SteadyRoom:
    """Follows one device. A fix for another room adds to that room's evidence, and a fix for the
    current room takes as much from every rival's. Once there has been a room, having none, as in
    an unknown fix, is a rival like any other.
    """

    __slots__ = ("_doubted", "_rivals", "_room", "_time_s", "_windows")

    def __init__(self) -> None:
        self._room: str | None = None
        self._rivals: dict[str | None, _Rival] = {}
        self._windows = 0  # For the current room.
        self._doubted = False
        self._time_s = -inf

    def update(self, fix: Fix, time_s: float) -> str | None:
        window, self._time_s = _worth(abs(time_s - self._time_s)), time_s
        confidence = 1.0 if fix.confidence is None else fix.confidence
        weight = window * min(confidence / _SURE, 1.0)
        if not self._windows:
            self._room, self._windows = fix.room, int(fix.room is not None)
        elif fix.room == self._room:
            self._stay(weight)
        else:
            rival = self._rivals.setdefault(fix.room, _Rival())
            if self._doubted and not rival.evidence:
                # The move began a window ago: a tracker holds back the first fix of a jump.
                rival.evidence = min(window, 1.0)
            rival.evidence += weight
            rival.run += 1
            if rival.evidence >= _NEEDED + _NEEDED_PER_SHARE * max(rival.share - _USUAL_SHARE, 0):
                self._room, self._rivals, self._windows = fix.room, {}, 1
        self._doubted = fix.room == self._room and confidence <= DOUBTFUL
        return self._room

    def _stay(self, weight: float) -> None:
        self._windows += 1
        rate = 1 / min(self._windows + 20, _MEMORY)
        for rival in self._rivals.values():
            rival.evidence = max(rival.evidence - weight, 0.0)
            rival.share += rate * (rival.run * (1 - rival.share) - rival.share)
            rival.run = 0


def _worth(gap_s: float) -> float:
    """Quick windows share a second's worth. After a long silence a move is likelier, so that two
    bursts a minute or more apart are enough; one never is.
    """
    return min(max(gap_s, 0.1) / 0.8, pow(max(gap_s, 1.0), 0.22), 3.0)
