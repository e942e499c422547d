"""Points between and around those of a sparse survey."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from locant.matching.extended.smoothing import sheets_of
from locant.matching.places import Places
from locant.matching.readings import Indices
from locant.survey.scans import Floats

# A denser survey outlines where one can be, and added points would lie in its walls.
SPARSE_M = 2.0
STEP = 0.6  # Of the survey's spacing.
SHORTEST_STEP_M, LONGEST_STEP_M = 1.8, 6.0
# An added point is between so many steps from the nearest surveyed one.
NEAREST, FARTHEST = 0.65, 1.5


class Infill(NamedTuple):
    places: Places  # The surveyed points, then the added ones.
    origin: Indices  # The nearest surveyed point of each, whose labels and cluster it takes.
    reach_m: float

    @classmethod
    def of(cls, places: Places) -> Self:
        surveyed = np.arange(len(places))
        placed = np.flatnonzero(~np.isnan(places.xy_m[:, 0]))
        sheets_m = sheets_of(places)[placed]
        tree = KDTree(sheets_m)
        spacing_m = _spacing_m(tree)
        if spacing_m < SPARSE_M:
            return cls(places, surveyed, 0.0)
        step_m = float(np.clip(STEP * spacing_m, SHORTEST_STEP_M, LONGEST_STEP_M))
        scale = np.array([step_m, step_m, 1])
        around = np.array(list(product(range(-1, 3), range(-1, 3), [0])))
        grid_m = np.unique((sheets_m[:, None] // scale + around).reshape(-1, 3), axis=0) * scale
        apart_m, nearest = tree.query(grid_m)
        added = (apart_m > NEAREST * step_m) & (apart_m < FARTHEST * step_m)
        origin = np.append(surveyed, placed[nearest[added]])
        xy_m = np.concatenate([places.xy_m, grid_m[added, :2]])
        filled = replace(places, xy_m=xy_m, level=places.level[origin], room=places.room[origin])
        return cls(filled, origin, FARTHEST * step_m)


def _spacing_m(tree: KDTree) -> float:
    """The usual distance to the second neighbour; 0 if too few points have one on their sheet."""
    apart_m: Floats = tree.query(tree.data, [3], distance_upper_bound=100)[0]
    near_m = apart_m[np.isfinite(apart_m)]
    return float(np.median(near_m)) if len(near_m) else 0.0
