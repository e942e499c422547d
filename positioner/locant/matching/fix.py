"""The answer for one scan."""

from typing import Literal, NamedTuple


class Fix(NamedTuple):
    """Fields that do not apply are None, and only a located fix has a place."""

    state: Literal["located", "unknown"]
    x_m: float | None = None
    y_m: float | None = None
    floor: str | None = None
    building: str | None = None
    room: str | None = None
    radius_m: float | None = None  # Holds the true position nine times in ten.
    confidence: float | None = None  # The chance that the room, or else the floor, is right.
    guess: "Fix | None" = None  # On an unknown fix: the best guess, if there is any.


UNKNOWN = Fix("unknown")
