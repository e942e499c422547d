"""A rough physical model of each source, so that smoothing keeps peaks and carries slopes on."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from locant.matching.extended.signal import Singles
from locant.matching.readings import Indices
from locant.survey.scans import Floats

HEIGHT_M = 5.0  # Of a source above the floor, and the doubt about where it is.
EXPONENT = 3.0  # Usual indoors. The readings move it as far as their spread allows.
EXPONENT_DOUBT = 60.0
FADE_DB = 3.0  # How gradually a source drops out of hearing.
_PULL_DB = 12.0  # A reading this much stronger pulls its source ten times as hard.


class PathLoss(NamedTuple):
    sources_m: Floats  # (sources, 2), from the readings on every floor.
    faint_db: float  # The lift at which a source is heard half of the time.

    @classmethod
    def of(cls, xy_m: Floats, heard: csr_array, lift: csr_array) -> Self:
        """From points with coordinates, and the (points, sources) means of heard and of lift."""
        pull = lift.multiply(heard.power(-1)).tocsr().astype(float)
        faint_db = float(np.percentile(pull.data, 15)) if pull.nnz else 0.0
        pull.data = 10 ** (pull.data / _PULL_DB)
        pull = pull.multiply(heard)
        return cls(pull.T @ xy_m / (pull.sum(axis=0)[:, None] + 1e-9), faint_db)

    def trends(
        self, sources: Indices, moments: Singles, surveyed_m: Floats, wanted_m: Floats
    ) -> tuple[Singles, Singles]:
        """Fit the (4, sources, points) moments of some nearby points on one floor.

        Returns the first three moments by the model: at those points, and at the wanted ones.
        """
        heard, lift, _, unmeasured = moments
        size = len(surveyed_m)
        spots = np.concatenate([surveyed_m, wanted_m]) @ [1, 1j]
        apart_m = np.abs(spots - self.sources_m[sources] @ [[1], [1j]]).astype(np.float32)
        loss_db = 5 * np.log10(apart_m * apart_m + HEIGHT_M**2)

        count = heard.sum(axis=1, keepdims=True) + 1e-6
        loss_db -= np.vecdot(heard, loss_db[:, :size])[:, None] / count
        spread = np.vecdot(heard, loss_db[:, :size] ** 2) + EXPONENT_DOUBT
        exponent = (EXPONENT * EXPONENT_DOUBT - np.vecdot(lift, loss_db[:, :size])) / spread
        lift_db = lift.sum(axis=1, keepdims=True) / count - exponent[:, None] * loss_db

        chance = 0.5 + 0.5 * np.tanh((lift_db - self.faint_db) / (2 * FADE_DB))
        expected = chance[:, :size] * (1 - unmeasured)
        share = np.vecdot(expected, heard) / (np.vecdot(expected, expected) + 0.5)
        chance *= np.minimum(share, 1)[:, None]
        lift_db = np.maximum(lift_db, self.faint_db - FADE_DB)
        trend = np.array([chance, chance * lift_db, chance * lift_db * lift_db])
        return trend[..., :size], trend[..., size:]
