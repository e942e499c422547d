"""Log-distance path loss, the trend that kriging corrects (docs/model.md, Eq. 3).

With it, smoothing keeps peaks and carries slopes on beyond the survey.
"""

from typing import NamedTuple, Self

import numpy as np

from locant.model.arrays import Indices, Positions, Singles
from locant.model.constants import Constants
from locant.model.statistics import PointStatistics

_DETECTION_RIDGE = 0.5  # Half a point that never heard the source, so that one reading is no law.


class PathLoss(NamedTuple):
    sources_m: Positions  # Each source's, from the readings on every floor; NaN if there are none.
    sensitivity_db: float  # Above the noise floor, where a source is heard half of the time.

    @classmethod
    def of(cls, statistics: PointStatistics, constants: Constants) -> Self:
        placed = np.flatnonzero(statistics.places.has_coordinates)
        detection = statistics.detection[placed]
        mean_db = statistics.above_floor_db[placed].multiply(detection.power(-1)).tocsr()
        weakest_db = mean_db.data if mean_db.nnz else [0]
        # Whole dB, so that one more run seldom changes it, and with it every floor.
        sensitivity_db = round(np.percentile(weakest_db, constants.sensitivity_percentile))
        mean_db.data = 10 ** (mean_db.data.astype(float) / constants.centroid_db)
        weights = mean_db.multiply(detection)
        total = weights.sum(axis=0)
        weighted_m = weights.T @ statistics.places.positions_m[placed]
        with np.errstate(invalid="ignore"):
            return cls(weighted_m / total, float(sensitivity_db))

    def trend(
        self, sources: Indices, tables: Singles, positions_m: Positions, c: Constants
    ) -> Singles:
        """The (3, sources, positions) moments by a model that is fitted to some nearby points.

        `tables` are those points' (4, sources, points) statistics, and the first of `positions_m`
        are theirs.
        """
        detection, above_db, _, unmeasured = tables
        fitted = slice(tables.shape[2])
        distance_m = np.abs(positions_m - np.nan_to_num(self.sources_m[sources, None]))
        loss_db = 5 * np.log10(distance_m.astype(np.float32) ** 2 + c.source_height_m**2)

        # Weighted least squares for the level and the exponent, with a prior on the exponent.
        count = detection.sum(axis=1, keepdims=True) + 1e-6
        loss_db -= np.vecdot(detection, loss_db[:, fitted])[:, None] / count
        spread_db2 = np.vecdot(detection, loss_db[:, fitted] ** 2) + c.exponent_prior_db2
        prior_db2 = c.path_loss_exponent * c.exponent_prior_db2
        exponent = (prior_db2 - np.vecdot(above_db, loss_db[:, fitted])) / spread_db2
        mean_db = above_db.sum(axis=1, keepdims=True) / count - exponent[:, None] * loss_db

        audible = 0.5 + 0.5 * np.tanh((mean_db - self.sensitivity_db) / (2 * c.fade_db))
        expected = audible[:, fitted] * (1 - unmeasured)
        share = np.vecdot(expected, detection) / (np.vecdot(expected, expected) + _DETECTION_RIDGE)
        probability = audible * np.minimum(share, 1)[:, None]
        mean_db = np.maximum(mean_db, self.sensitivity_db - c.fade_db)
        return np.array([probability, probability * mean_db, probability * mean_db * mean_db])
