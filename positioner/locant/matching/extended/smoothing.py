"""Kriging from each point's nearest neighbours: a Gaussian process at a cost linear in points."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from locant.matching.places import Places
from locant.matching.readings import Indices
from locant.survey.scans import Floats

NEIGHBOURS = 16
# A point's own noise, as the metres over which the signal changes by as much.
NUGGETS_M = (0.3, 1.0, 3.0, 10.0, 30.0)
_APART_M = 1e5  # Between sheets; no neighbour is looked for so far away.
_TRIAL_POINTS = 200


def sheets_of(places: Places) -> Floats:
    """(points, 3) positions, with each level far from the others.

    Scans with only a room lie on a line of their own, in the order taken: those near in time
    were near in space, or at least in the same room.
    """
    unplaced = np.isnan(places.xy_m[:, 0])
    sheet = places.level * (len(places.rooms) + 1) + np.where(unplaced, places.room + 1, 0)
    line_m = np.column_stack([np.arange(len(places)), np.zeros(len(places))])
    return np.column_stack([np.where(unplaced[:, None], line_m, places.xy_m), sheet * _APART_M])


class Neighbours(NamedTuple):
    """The surveyed points around each wanted one, nearest first.

    Where a sheet has too few, the last are infinitely far.
    """

    surveyed_m: Floats
    rows: Indices  # (wanted, NEIGHBOURS + 1)
    apart_m: Floats

    @classmethod
    def of(cls, surveyed_m: Floats, wanted_m: Floats) -> Self:
        """From positions on sheets."""
        tree = KDTree(surveyed_m)
        apart_m, index = tree.query(wanted_m, NEIGHBOURS + 1, distance_upper_bound=_APART_M / 2)
        return cls(surveyed_m[:, :2], np.where(np.isinf(apart_m), index[:, :1], index), apart_m)

    def kriging(self, points: Indices, nugget_m: float, *, own: bool = True) -> Floats:
        """Weights over `rows[points]` that sum to 1, under a linear variogram.

        Without `own`, the nearest neighbour, which is a surveyed point itself, is left out.
        """
        used = np.isfinite(self.apart_m[points])
        used[:, 0] = own
        xy_m = self.surveyed_m[self.rows[points]]
        spot = xy_m[..., 0] + 1j * xy_m[..., 1]
        size = NEIGHBOURS + 1
        system = np.ones((len(points), size + 1, size + 1))
        system[:, :size, :size] = -np.abs(spot[:, :, None] - spot[:, None])
        target = np.ones((len(points), size + 1, 1))
        target[:, :size, 0] = np.where(used, -self.apart_m[points], 0)
        system[:, range(size), range(size)] = np.where(used, nugget_m, 1e12)
        system[:, size, size] = 0
        return np.asarray(np.linalg.solve(system, target)[:, :size, 0])

    def nearby(self, points: Indices) -> Floats:
        """Positive weights over `rows[points]` that sum to 1, halving at the middle neighbour."""
        apart_m = self.apart_m[points]
        near = np.where(np.isinf(apart_m), 0, apart_m)
        reach_m = near[:, : NEIGHBOURS // 2].max(axis=1, keepdims=True) + 0.5
        weights = 1 / (1 + (apart_m / reach_m) ** 2)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def crowding(self) -> Floats:
        """How many points share each one's surroundings: surveying a spot more is no evidence."""
        spacings_m = self.apart_m[np.isfinite(self.apart_m[:, 2]), 2]
        reach_m = 1 + 1.5 * (np.median(spacings_m) if len(spacings_m) else 0)
        return np.asarray(np.exp(-0.5 * (self.apart_m / reach_m) ** 2).sum(axis=1))

    def operator(self, points: Indices, weights: Floats) -> csr_array:
        columns = self.rows[points, : weights.shape[1]]
        starts = np.arange(0, weights.size + 1, weights.shape[1])
        shape = len(points), len(self.surveyed_m)
        return csr_array((weights.ravel().astype(np.float32), columns.ravel(), starts), shape)

    def best_nugget_m(self, values: csr_array) -> float:
        """The one under which points are best foretold by their neighbours."""
        points = np.flatnonzero(np.isfinite(self.apart_m[:, 2]))
        if not len(points):
            return NUGGETS_M[0]
        points = np.random.default_rng(0).permutation(points)[:_TRIAL_POINTS]

        def loss(nugget_m: float) -> float:
            foretold = self.operator(points, self.kriging(points, nugget_m, own=False)) @ values
            return float((foretold - values[points]).power(2).sum())

        return min(NUGGETS_M, key=loss)
