"""Kriging from each point's nearest neighbours (docs/model.md, Eq. 4).

It is a Gaussian process at a cost that is linear in the points.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from locant.model.arrays import Indices, groups
from locant.model.places import BETWEEN_FLOORS_M
from locant.survey.scans import Floats

_VALIDATION_POINTS = 200  # Enough to choose among nuggets that are a factor of three apart.
_ABSENT_NUGGET_M = 1e12  # Gives no weight to a neighbour that is not there.
_LEAST_REACH_M = 0.5  # Keeps the kernel finite where neighbours coincide.


class Neighbours(NamedTuple):
    """The surveyed points around each wanted one, nearest first.

    Where a floor has too few, the last are infinitely far.
    """

    surveyed_m: Floats
    rows: Indices  # (wanted, neighbours), into `surveyed_m`.
    distance_m: Floats

    @classmethod
    def of(cls, surveyed_m: Floats, wanted_m: Floats, count: int) -> Self:
        """From positions as `Places.stacked_m` gives them.

        Each floor has its own tree. In a shared one, the other floors would decide which of a
        grid's equally near points are taken, and an updated map would differ from a new one.
        """
        distance_m = np.full((len(wanted_m), count), np.inf)
        rows = np.zeros(distance_m.shape, np.intp)
        on_floor = {
            surveyed_m[each[0], 2]: each for each in groups(surveyed_m[:, 2].astype(np.intp))
        }
        for wanted in groups(wanted_m[:, 2].astype(np.intp)):
            points = on_floor[wanted_m[wanted[0], 2]]
            distance_m[wanted], found = KDTree(surveyed_m[points, :2]).query(
                wanted_m[wanted, :2], count, distance_upper_bound=BETWEEN_FLOORS_M / 2
            )
            rows[wanted] = points.take(found, mode="clip")
        return cls(surveyed_m[:, :2], np.where(np.isinf(distance_m), rows[:, :1], rows), distance_m)

    def take(self, wanted: Indices | slice) -> Self:
        return self._replace(rows=self.rows[wanted], distance_m=self.distance_m[wanted])

    def kriging_weights(self, nugget_m: float, *, leave_one_out: bool = False) -> Floats:
        """Weights over `rows` that sum to 1: ordinary kriging under a linear variogram.

        `leave_one_out` leaves out the nearest neighbour, which for a surveyed point is itself.
        """
        wanted, size = self.rows.shape
        used = np.isfinite(self.distance_m)
        used[:, 0] = not leave_one_out
        position_m = self.surveyed_m[self.rows] @ np.array([1, 1j])
        system = np.ones((wanted, size + 1, size + 1))
        system[:, :size, :size] = -np.abs(position_m[:, :, None] - position_m[:, None])
        system[:, range(size), range(size)] = np.where(used, nugget_m, _ABSENT_NUGGET_M)
        system[:, size, size] = 0
        target = np.ones((wanted, size + 1, 1))
        target[:, :size, 0] = np.where(used, -self.distance_m, 0)
        return np.asarray(np.linalg.solve(system, target)[:, :size, 0])

    def kernel_weights(self) -> Floats:
        """Positive weights over `rows` that sum to 1, and halve at the middle neighbour."""
        nearer_m = self.distance_m[:, : self.rows.shape[1] // 2]
        reach_m = np.where(np.isinf(nearer_m), 0, nearer_m).max(axis=1, keepdims=True)
        weights = 1 / (1 + (self.distance_m / (reach_m + _LEAST_REACH_M)) ** 2)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def operator(self, weights: Floats) -> csr_array:
        """The (wanted, surveyed) matrix of weights over the first of `rows`."""
        columns = self.rows[:, : weights.shape[1]]
        starts = np.arange(0, weights.size + 1, weights.shape[1])
        shape = len(weights), len(self.surveyed_m)
        return csr_array((weights.ravel().astype(np.float32), columns.ravel(), starts), shape)


def best_nugget_m(neighbours: Neighbours, values: csr_array, nuggets_m: tuple[float, ...]) -> float:
    """The nugget under which the surveyed points' values are best predicted, leave-one-out."""
    points = np.flatnonzero(np.isfinite(neighbours.distance_m[:, 2]))
    if not len(points):
        return nuggets_m[0]
    points = np.random.default_rng(0).permutation(points)[:_VALIDATION_POINTS]
    sample, truth = neighbours.take(points), values[points]

    def loss(nugget_m: float) -> float:
        predicted = sample.operator(sample.kriging_weights(nugget_m, leave_one_out=True)) @ values
        return float((predicted - truth).power(2).sum())

    return min(nuggets_m, key=loss)
