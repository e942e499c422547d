"""Where the user says that a source is. Placed sources give a map before there is a survey."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from locant_common.errors import LocantError
from locant_common.readings import Mode, source_key
from locant_common.topics import check_floor, check_name

FEWEST_PLACES = 3  # Two ranges leave two positions, mirrored in the line between the sources.
SAME_PLACE_M = 0.5  # Networks of one radio may be given positions that differ by this much.
MAX_PLACEMENTS = 500  # The memory for building a map grows with the square of their number.
_FARTHEST_M = 1e8  # Projected coordinates reach 2e7.


@dataclass(frozen=True, slots=True)
class Placement:
    """It has x and y, or a room, or both."""

    source: str
    x_m: float | None = None
    y_m: float | None = None
    floor: str = ""
    building: str = ""
    room: str = ""
    mode: Mode | None = None  # Fixed for a collector, mobile for an access point. None is unsaid.

    def checked(self) -> Self:
        """With its source as `source_key` spells it. Refuses one that says no place."""
        source, xy_m = source_name(self.source), (self.x_m, self.y_m)
        check_floor(self.building, self.floor)
        if xy_m == (None, None) and not self.room.strip():
            raise LocantError(f"The source {source!r} has no place. Give it x and y, or a room.")
        if xy_m != (None, None) and not all(m is not None and abs(m) < _FARTHEST_M for m in xy_m):
            raise LocantError(f"The source {source!r} needs both x and y, in metres, or neither.")
        return replace(self, source=source, room=self.room.strip())


def source_name(text: str) -> str:
    """A source's name as it is stored. Refuses what cannot name one."""
    return check_name(source_key(text), "source")


def shortfall(placements: Collection[Placement]) -> str | None:
    """Why these cannot give a map without a survey, and the remedy. None if they can."""
    places = len({_place(each) for each in placements})
    if places >= FEWEST_PLACES:
        return None
    if len(placements) < FEWEST_PLACES:
        count = "1 source is" if len(placements) == 1 else f"{len(placements)} sources are"
        return f"Only {count} placed. Place {FEWEST_PLACES} or more, or record a survey."
    where = "one spot or in one room" if places == 1 else f"{places} spots or in {places} rooms"
    return (
        f"All {len(placements)} placed sources are at {where}. "
        f"Give {FEWEST_PLACES} or more different positions, in metres, or different rooms."
    )


def _place(placement: Placement) -> tuple[object, ...]:
    level, x_m, y_m = (placement.building, placement.floor), placement.x_m, placement.y_m
    if x_m is None or y_m is None:
        return level, placement.room
    return level, round(x_m / SAME_PLACE_M), round(y_m / SAME_PLACE_M)
