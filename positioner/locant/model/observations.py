"""Readings of placed sources, and how they correct a model nearby (docs/model.md, Eq. 27)."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from locant.model.arrays import Indices, Singles
from locant.model.spots import Spots
from locant.survey.scans import Floats

_POINTS_AT_A_TIME = 256  # Bounds the memory for the kernel.
_LEAST_NEARNESS = 1e-3  # A spot that is less near to all of those points is skipped.


class Observations(NamedTuple):
    """Weighted sums over scans. Each table is (spots, sources)."""

    measured: Floats
    heard: Floats
    sum_dbm: Floats  # Over the heard readings.

    @classmethod
    def none(cls, spots: int, sources: int) -> Self:
        return cls._make(np.zeros((3, spots, sources), np.float32))

    def take(self, spots: Indices) -> "Observations":
        return Observations._make(table[spots] for table in self)


class Correction(NamedTuple):
    """What to add to a model, by kernel regression on its residuals. Each is (points, sources)."""

    mean_db: Singles
    detection: Singles
    evidence: Singles

    @classmethod
    def of(
        cls,
        points: Spots,
        spots: Spots,
        observed: Observations,
        expected: tuple[Floats | Singles, Floats | Singles],
        reach_m: float,
        prior_readings: Singles | float,
    ) -> Self:
        """`expected` is the model's mean RSS and detection probability at the spots."""
        measured, heard, sum_dbm = observed
        tables = measured, heard, sum_dbm - heard * expected[0], heard - measured * expected[1]
        sums = np.zeros((len(tables), len(points), heard.shape[1]), np.float32)
        for rows, columns, nearness in _kernel(points, spots, reach_m):
            sums[:, rows] = [nearness @ table[columns] for table in tables]
        evidence, readings, residual_db, surplus = sums
        residual_db /= readings + prior_readings
        surplus /= evidence + prior_readings
        return cls(residual_db, surplus, evidence)


def _kernel(points: Spots, spots: Spots, reach_m: float) -> Iterator[tuple[slice, Indices, Floats]]:
    """A Gaussian on each level, in blocks. Without coordinates, it is 1 within a room."""
    for first in range(0, len(points) if len(spots) else 0, _POINTS_AT_A_TIME):
        some = points.take(rows := slice(first, first + _POINTS_AT_A_TIME))
        near = np.exp(-0.5 * (abs(some.at_m[:, None] - spots.at_m) / reach_m) ** 2)
        near = np.where(np.isnan(near), some.same_room(spots), near * some.same_level(spots))
        columns = np.flatnonzero(near.max(axis=0) > _LEAST_NEARNESS)
        yield rows, columns, near[:, columns]
