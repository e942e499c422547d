"""What users draw: floor plans and the rooms on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from locant.survey.scans import Scans
from locant_common.errors import LocantError
from locant_common.messages import State
from locant_common.topics import check_name


@dataclass(frozen=True, slots=True)
class Plan:
    """A floor's picture. Its bottom-left corner is (0, 0); x points right and y up."""

    building: str
    floor: str
    media_type: str
    width_px: int
    height_px: int
    metres_per_px: float | None  # None until the user has set the scale.


@dataclass(frozen=True, slots=True)
class Room:
    name: str
    building: str
    floor: str
    outline_m: Sequence[tuple[float, float]]
    id: int = 0  # Given by the site file.


def check_not_states(rooms: Iterable[str]) -> None:
    for name in set(get_args(State)).intersection(rooms):
        raise LocantError(
            f"{name!r} cannot name a room, as the room topic uses it for a state. "
            f"Call the room something else, such as {name.title()!r}."
        )


def check_room_name(name: str) -> str:
    check_not_states([name])
    return check_name(name, "room")


def with_drawn_rooms(survey: Scans, rooms: Sequence[Room]) -> Scans:
    """Give each scan without a room label the smallest drawn room that it lies in."""
    if not rooms:
        return survey
    import shapely

    labels = survey.labels
    names = labels.room.copy()
    outlines = [(shapely.Polygon(room.outline_m), room) for room in rooms]
    for outline, room in sorted(outlines, key=lambda pair: pair[0].area):
        free = (names == "") & (labels.floor == room.floor) & (labels.building == room.building)
        names[free & shapely.intersects_xy(outline, labels.x_m, labels.y_m)] = room.name
    return replace(survey, labels=replace(labels, room=names))
