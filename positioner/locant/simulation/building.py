"""A simulated floor: two rows of rooms along a corridor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from locant.survey.layout import Room
from locant.survey.scans import Floats

Point = tuple[float, float]

FLOOR = "1"
CORRIDOR_M = 2.0
DOOR_M = 1.0
MARGIN_M = 1.0  # Between the plan's edge, which is the origin, and the outer walls.


@dataclass(frozen=True, slots=True)
class Building:
    size_m: Point  # Margins included.
    rooms: Sequence[Room]  # The corridor is first.
    walls_m: Floats  # (walls, 2 ends, 2)
    radios_m: Mapping[str, Point]  # Access points or fixed collectors.

    def room_at(self, x_m: float, y_m: float) -> str:
        for room in self.rooms:
            (left, bottom), _, (right, top), _ = room.outline_m
            if left <= x_m <= right and bottom <= y_m <= top:
                return room.name
        return ""

    def grid_m(self, spacing_m: float) -> Floats:
        """Points that cover each room evenly."""
        points: list[Point] = []
        for room in self.rooms:
            low, _, high, _ = room.outline_m
            counts = np.maximum(np.round(np.subtract(high, low) / spacing_m), 1).astype(int)
            xs, ys = (
                np.linspace(a, b, 2 * n + 1)[1::2]
                for a, b, n in zip(low, high, counts, strict=True)
            )
            points += [(x, y) for x in xs for y in ys]
        return np.round(points, 2)


def corridor_building(
    south: Mapping[str, float],
    north: Mapping[str, float],
    depth_m: float,
    corridor: str,
    radios_m: Mapping[str, Point],
) -> Building:
    """Each row gives its rooms' widths in metres, with the same total. Doors are in the middle."""
    left, right = MARGIN_M, MARGIN_M + sum(south.values())
    y0, y1, y2, y3 = MARGIN_M + np.cumsum([0, depth_m, CORRIDOR_M, depth_m])
    rooms = [_room(corridor, left, y1, right, y2)]
    shell = [(left, y0), (right, y0), (right, y3), (left, y3), (left, y0)]
    walls = list(pairwise(shell))
    for row, outer, inner in ((south, y0, y1), (north, y3, y2)):
        edges = left + np.cumsum([0, *row.values()])
        walls += [((x, outer), (x, inner)) for x in edges[1:-1]]
        for name, (a, b) in zip(row, pairwise(edges), strict=True):
            rooms.append(_room(name, a, min(outer, inner), b, max(outer, inner)))
            walls.append(((a, inner), ((a + b - DOOR_M) / 2, inner)))
            walls.append((((a + b + DOOR_M) / 2, inner), (b, inner)))
    return Building((right + MARGIN_M, y3 + MARGIN_M), rooms, np.array(walls), radios_m)


def office() -> Building:
    """32 m by 14 m, with twelve access points."""
    south = {"Reception": 7, "Meeting room": 7, "Workshop": 10, "Store": 8}
    north = {"Office": 10, "Kitchen": 6, "Lab": 9, "Dispatch": 7}
    spots_m = [(3, 3), (11, 2), (19, 4), (30, 2), (2, 13), (9, 11), (15, 14), (23, 13), (31, 12)]
    spots_m += [(7, 8), (17, 8), (27, 8)]
    radios_m = {f"02:00:00:00:01:{n:02x}": spot for n, spot in enumerate(spots_m, 1)}
    return corridor_building(south, north, 6.0, "Corridor", radios_m)


def home() -> Building:
    """12 m by 10 m, with three fixed collectors."""
    south, north = {"Kitchen": 5, "Living room": 7}, {"Bedroom": 6, "Study": 6}
    radios_m = {"pi-kitchen": (2.0, 2.0), "pi-living": (12.0, 2.5), "pi-bedroom": (4.0, 10.0)}
    return corridor_building(south, north, 4.0, "Hall", radios_m)


def _room(name: str, *box_m: float) -> Room:
    left, bottom, right, top = map(float, box_m)
    return Room(name, "", FLOOR, [(left, bottom), (right, bottom), (right, top), (left, top)])
