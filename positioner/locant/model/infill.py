"""Points between and around those of a sparse survey, and the prior (docs/model.md, Eq. 6)."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from locant.model.arrays import Flags, groups, numbered_rows
from locant.model.constants import Constants
from locant.model.kriging import Neighbours
from locant.model.places import Places
from locant.survey.scans import Floats

_FARTHEST_NEIGHBOUR_M = 100.0  # A point with none nearer says nothing of the survey's spacing.
_FEWEST_POINTS = 10  # A level with fewer takes the spacing of the whole site.


def infill_steps_m(places: Places, constants: Constants) -> Floats:
    """For each level, the pitch of its added points; 0 if its survey is dense enough without."""
    placed = places.has_coordinates
    stacked_m, level = places.stacked_m()[placed], places.level[placed]
    tree = KDTree(stacked_m)
    # The second-nearest point is the third that is found, as each finds itself first.
    second_m, _ = tree.query(stacked_m, [3], distance_upper_bound=_FARTHEST_NEIGHBOUR_M)
    spacings_m = np.full(len(places.floors), _median_m(second_m))
    for points in groups(level):
        if len(points) >= _FEWEST_POINTS:
            spacings_m[level[points[0]]] = _median_m(second_m[points])
    # Whole decimetres, so that one more run seldom changes them.
    steps_m = (constants.infill_step * spacings_m).round(1).clip(*constants.infill_step_limits_m)
    return np.where(spacings_m < constants.sparse_m, 0, steps_m)


def with_added_points(places: Places, steps_m: Floats, c: Constants) -> tuple[Places, Flags]:
    """All points, in order of cluster, and which of them were added.

    An added point takes the labels and the cluster of the nearest surveyed one.
    """
    origins, xy_m = [np.arange(len(places))], [places.xy_m]
    around = np.array(list(product(range(-1, 3), repeat=2)))
    least, most = c.infill_gap_steps
    sparse = np.flatnonzero(places.has_coordinates & (steps_m[places.level] > 0))
    for on_level in groups(places.level[sparse]):
        points = sparse[on_level]
        step_m, surveyed_m = steps_m[places.level[points[0]]], places.xy_m[points]
        nodes = (surveyed_m[:, None] // step_m + around).reshape(-1, 2)
        grid_m = step_m * nodes[np.unique(numbered_rows(*nodes.T), return_index=True)[1]]
        distance_m, nearest = KDTree(surveyed_m).query(grid_m)
        added = (distance_m > least * step_m) & (distance_m < most * step_m)
        origins.append(points[nearest[added]])
        xy_m.append(grid_m[added])
    filled = replace(places.take(np.concatenate(origins)), xy_m=np.concatenate(xy_m))
    order = filled.cluster.argsort(kind="stable")
    return filled.take(order), order >= len(places)


def point_prior(places: Places, added: Flags, c: Constants) -> Floats:
    """Less where points are dense: surveying a spot more does not make it likelier."""
    stacked_m = places.stacked_m()
    distance_m = Neighbours.of(stacked_m, stacked_m, c.neighbours).distance_m
    reach_m = c.density_reach_m + c.density_reach_spacings * _median_m(distance_m[:, 2])
    density = np.exp(-0.5 * (distance_m / reach_m) ** 2).sum(axis=1)
    return np.asarray(np.where(added, c.added_point_prior, 1) / density**c.density_exponent)


def _median_m(distances_m: Floats) -> float:
    finite_m = distances_m[np.isfinite(distances_m)]
    return float(np.median(finite_m)) if len(finite_m) else 0.0
