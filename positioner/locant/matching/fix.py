"""The answer for one scan."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

RADIUS_PER_SD = 2.146  # The circle that holds nine tenths of a round Gaussian.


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
    # From an `Engine` on a site with rooms, these two change on evidence, and not on an odd scan.
    steady_room: str | None = None
    steady_state: Literal["located", "unknown"] | None = None


UNKNOWN = Fix("unknown")

# Takes every field, in order, and checks nothing. About twice as fast as `Fix(...)`.
fix_of_fields: Callable[[tuple[object, ...]], Fix] = partial(tuple.__new__, Fix)
