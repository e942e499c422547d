"""One device's presence: its latest position, its steady room, and the events between rooms."""

from typing import Literal, get_args

from locant.matching.fix import Fix
from locant.service.sighting import Sighting
from locant.tracking.rooms import SteadyRoom
from locant_common.messages import Event, Position, State, timestamp
from locant_common.readings import Mode


def position_of(device: str, fix: Fix, time: str) -> Position:
    """A fix as its message, with the numbers rounded."""
    return Position(
        device=device,
        state=fix.state,
        time=time,
        x_m=fix.x_m and round(fix.x_m, 3),
        y_m=fix.y_m and round(fix.y_m, 3),
        floor=fix.floor,
        building=fix.building,
        room=fix.room,
        radius_m=fix.radius_m and round(fix.radius_m, 2),
        confidence=fix.confidence and round(fix.confidence, 3),
    )


class Device:
    def __init__(self, name: str, mode: Mode, now_s: float, unix_s: float) -> None:
        self.name = name
        self.mode = mode
        self.known_s = now_s
        self.heard_s = -float("inf")
        self.position = Position(device=name, state="unavailable", time=timestamp(unix_s))
        self.room = "unavailable"  # The room topic's text.
        self._last_heard = (self.position, self.room)
        self._track_s = 0.0
        self._steady = SteadyRoom()
        self._entered: str | None = None  # As the events have told it.

    def advance(self, sighting: Sighting) -> float:
        """Note a sighting, and give its time on the device's own timeline."""
        # Windows do not overlap, so those that arrive together were still a window apart.
        gap_s = min(sighting.heard_s - self.heard_s, 86_400.0)
        self._track_s += max(gap_s, sighting.duration_s)
        self.heard_s = max(self.heard_s, sighting.heard_s)
        self.mode = sighting.mode
        return self._track_s

    def place(self, fix: Fix, track_s: float, unix_s: float) -> None:
        self.position = position_of(self.name, fix, timestamp(unix_s))
        self.room = self._steady.update(fix, track_s) or fix.state
        self._last_heard = (self.position, self.room)

    def lose(self, state: Literal["away", "unavailable"], unix_s: float) -> None:
        self.position = Position(device=self.name, state=state, time=timestamp(unix_s))
        self.room = state
        if state == "away":
            self.forget_room()

    def resume(self) -> None:
        """Go back to the last position, with its own time, after a short outage."""
        self.position, self.room = self._last_heard

    def forget_room(self) -> None:
        self._steady = SteadyRoom()

    def recall(self, room: str) -> None:
        """Take the room that an earlier positioner left retained as already entered."""
        if self.heard_s < self.known_s and room not in get_args(State):
            self._entered = room

    def events(self) -> list[Event]:
        """What changed since the last call. Losing the collectors is not leaving a room."""
        room = None if self.room in get_args(State) else self.room
        if self.room == "unavailable" or room == self._entered:
            return []
        left, self._entered = self._entered, room
        changes: list[tuple[Literal["enter", "leave"], str | None]]
        changes = [("leave", left), ("enter", room)]
        time = self.position.time
        return [Event(device=self.name, event=e, room=r, time=time) for e, r in changes if r]
