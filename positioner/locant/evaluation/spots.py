"""A survey's spots, and the parts of each floor that lie far from all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from locant.survey.layout import Room
from locant.survey.scans import Labels

REACH_M = 3.0  # The widest spacing that docs/survey.md advises. Signals change over about this.
SPOTS_FOR_SPACING = 20  # With this many, a survey that is coarse throughout is so on purpose.
MIN_GAP_M2 = 1.0  # Less is a sliver between circles, and no place to stand.
HULL_RATIO = 0.3  # shapely's scale, where 1 is convex. Low, so as to leave out courtyards.


class Spot(NamedTuple):
    building: str
    floor: str
    x_m: float
    y_m: float


@dataclass(frozen=True, slots=True)
class Gap:
    """An area that is over `reach_m` from every spot."""

    building: str
    floor: str
    reach_m: float
    area_m2: float
    rings_m: list[list[list[float]]]  # The outline as [x, y] corners, and then any holes.


def spots_of(labels: Labels) -> Iterator[Spot | None]:
    """Each scan's spot, to the centimetre, or None if it has only a room."""
    xy_m = labels.xy_m.round(2).tolist()
    for building, floor, (x_m, y_m) in zip(labels.building, labels.floor, xy_m, strict=True):
        yield None if np.isnan(x_m + y_m) else Spot(building, floor, x_m, y_m)


def coverage_gaps(labels: Labels, drawn: Sequence[Room]) -> Iterator[Gap]:
    """The gaps within each floor's drawn rooms, or else among its spots."""
    floors: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for building, floor, x_m, y_m in filter(None, dict.fromkeys(spots_of(labels))):
        floors.setdefault((building, floor), []).append((x_m, y_m))
    for (building, floor), spots_m in floors.items():
        points = shapely.multipoints(spots_m)
        outlines = [r.outline_m for r in drawn if (r.building, r.floor) == (building, floor)]
        rooms = shapely.union_all([shapely.make_valid(shapely.Polygon(o)) for o in outlines])
        area = rooms if outlines else shapely.concave_hull(points, ratio=HULL_RATIO)
        reach_m = REACH_M
        if len(spots_m) >= SPOTS_FOR_SPACING:
            reach_m = max(reach_m, float(np.median(KDTree(spots_m).query(spots_m, [2])[0])))
        covered = shapely.union_all(shapely.buffer(shapely.get_parts(points), reach_m, quad_segs=4))
        for gap in shapely.get_parts(area.difference(covered)):
            if gap.area >= MIN_GAP_M2:
                rings = map(shapely.get_coordinates, shapely.get_rings(gap))
                yield Gap(building, floor, reach_m, gap.area, [r.round(2).tolist() for r in rings])
