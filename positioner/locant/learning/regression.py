"""From visits to sources' fingerprints at every point (docs/model.md, Eq. 33).

A visit measures the mean of a fingerprint over its posterior. Regressing on that, and not putting
the reading at the fix, keeps fingerprints from blurring with each generation of sources.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array, diags_array

from locant.learning.constants import LearningConstants
from locant.learning.traffic import Moments, Visits, moments
from locant.matching.extended.matcher import Fitted
from locant.model.arrays import Indices, Singles, groups
from locant.model.signal_model import Entries, Fingerprints

_POINTS_AT_A_TIME = 512  # Bounds the memory for the kernel.
_DETECTION_RIDGE = 0.5  # Half a place, so that one reading is no law.
_LEAST_EVIDENCE = 1e-6  # An entry with none would be unmeasured.


class Regression(NamedTuple):
    """The survey is the anchor: its fingerprints say which points are alike, for all time."""

    surveyed: Fitted
    templates: Moments
    features: csr_array  # (points, sources), scaled to a mean square length of 1.
    sensitivity_db: float
    constants: LearningConstants

    @classmethod
    def of(cls, surveyed: Fitted, sensitivity_db: float, lc: LearningConstants) -> Self:
        templates = moments(surveyed.model)
        features = csr_array(templates[1] @ diags_array(np.sqrt(surveyed.model.source_weight)))
        features /= np.sqrt(features.power(2).sum() / features.shape[0])
        return cls(surveyed, templates, features, sensitivity_db, lc)

    def trend(self, visits: Visits, witnesses: Visits) -> Moments:
        """Each source as a sum of a few surveyed ones, by non-negative matching pursuit.

        This finds an access point that took another's place, and reaches where traffic does not.
        `witnesses` are the same visits, for the surveyed sources that still fit. Their readings
        show which of them fade together with a new source, as the networks of one radio do.
        """
        lc, (detection, above_db, _) = self.constants, self.templates
        root = np.sqrt(self._noise(1) / self._noise(visits.scans), dtype=np.float32)[:, None]
        seen_db = (visits.posterior @ above_db).toarray()
        measured_db = witnesses.above_floor_db - seen_db[:, witnesses.sources]
        seen_db[:, witnesses.sources] += lc.measured_share * measured_db
        seen_db *= root
        squares_db2 = (seen_db**2).sum(axis=0)
        shares = np.zeros((len(squares_db2), len(visits.sources)), np.float32)
        columns = np.arange(len(visits.sources))
        # A surveyed source keeps its old fingerprint, as far as no traffic has been there.
        own = visits.sources[surveyed := visits.sources < len(shares)]
        shares[own, columns[surveyed]] = 1 / (1 + squares_db2[own] / lc.own_template_db2)
        residual_db = visits.above_floor_db * root - seen_db @ shares
        squares_db2 += lc.template_ridge_db2
        for _ in range(lc.templates):
            products_db2 = np.maximum(seen_db.T @ residual_db, 0)
            best = (products_db2**2 / squares_db2[:, None]).argmax(axis=0)
            step = lc.template_step * products_db2[best, columns] / squares_db2[best]
            shares[best, columns] += step
            residual_db -= seen_db[:, best] * step
        detection, above_db = detection @ csr_array(shares), above_db @ csr_array(shares)
        seen = (visits.posterior @ detection).toarray()
        scale = (seen * visits.detection).sum(axis=0) + _DETECTION_RIDGE
        scale /= (seen * seen).sum(axis=0) + _DETECTION_RIDGE
        return csr_array(detection @ diags_array(scale)), above_db

    def entries(self, visits: Visits, trend: Moments, trust: Singles | float = 1.0) -> Entries:
        """Eq. 33: a Gaussian process on what the trend leaves of m₀ and m₁, for each level."""
        level, parts = self.surveyed.model.places.level, list[Entries]()
        residuals = [
            trust * (measured - (visits.posterior @ table).toarray())
            for measured, table in zip(
                (visits.detection, visits.above_floor_db), trend, strict=True
            )
        ]
        strongest_db = (visits.above_floor_db / np.maximum(visits.detection, 1e-6)).max(axis=0)
        for points in groups(level):
            here = np.flatnonzero(level[visits.best] == level[points[0]])
            posterior = visits.posterior[here][:, points]
            posterior = csr_array(posterior.multiply(1 / posterior.sum(axis=1)[:, None]))
            whitened, root = self._whitened_covariance(points, posterior, visits.scans[here])
            weights = [solve_triangular(root, each[here], lower=True) for each in residuals]
            for chunk in _chunks(len(points)):
                prior = np.array([table[points[chunk]].toarray() for table in trend])
                found = prior + whitened[chunk] @ np.array(weights)
                row, column = np.nonzero(
                    np.maximum(found, prior)[0] > self.constants.least_detection
                )
                explained = np.vecdot(whitened[chunk], whitened[chunk]) / self._variance
                values = self._fingerprints(
                    found[:, row, column],
                    prior[:, row, column],
                    strongest_db[column],
                    explained[row],
                )
                numbers = np.array([points[chunk][row], visits.sources[column]], np.int32)
                parts.append(Entries(*numbers, *np.array(values, np.float32)))
        return Entries.concat(parts)

    def _fingerprints(
        self, found: Singles, trend: Singles, strongest_db: Singles, explained: Singles
    ) -> Fingerprints:
        """From m₀ and m₁. Their ratio is noisy where a source is seldom heard, so it has limits."""
        lc, c = self.constants, self.surveyed.model.constants
        m0, m1_db = found * ((found[0] > lc.least_detection) & (found[1] > 0))
        detection = np.minimum(m0, 1)
        pull = lc.faint_prior * (1 - detection)
        mean_db = ((m1_db + pull * self.sensitivity_db) / (detection + pull)).clip(
            self.sensitivity_db - lc.faintest_mean_db,
            np.maximum(strongest_db + lc.strongest_mean_db, trend[1]),
        )
        return Fingerprints(
            c.noise_floor_dbm + mean_db,
            np.full(len(m0), lc.learned_variance_db2, np.float32),
            detection,
            np.maximum(explained**lc.evidence_exponent, _LEAST_EVIDENCE),
        )

    @property
    def _variance(self) -> float:
        return 1 + self.constants.spatial_share

    def _noise(self, scans: Indices | int) -> Singles:
        return np.asarray(
            self.constants.visit_noise + self.constants.scan_noise / scans, np.float32
        )

    def _whitened_covariance(
        self, points: Indices, posterior: csr_array, scans: Indices
    ) -> tuple[Singles, Singles]:
        """K Wᵀ L⁻ᵀ for one level's points, and L, the Cholesky factor of the visits' covariance."""
        visited = np.unique(posterior.indices)
        kernels = (self._kernel(points[visited], points[chunk]) for chunk in _chunks(len(points)))
        with_visits = np.hstack([posterior[:, visited] @ kernel for kernel in kernels])
        covariance = posterior @ with_visits.T
        over_posterior = self._variance - np.diag(covariance)
        noise = self._noise(scans) + self.constants.position_noise * over_posterior
        root = cholesky(covariance + np.diag(noise), lower=True)
        return solve_triangular(root, with_visits, lower=True).T, root

    def _kernel(self, first: Indices, second: Indices) -> Singles:
        """Between two sets of points on one level."""
        lc, places = self.constants, self.surveyed.model.places
        a, b = self.features[first], self.features[second].toarray()
        squares = a.power(2).sum(axis=1)[:, None] + np.vecdot(b, b) - 2 * (a @ b.T)
        positions_m = places.positions_m
        apart = np.abs(positions_m[first, None] - positions_m[second]).astype(np.float32)
        apart /= lc.spatial_errors * self.surveyed.calibration.usual_error_m
        # A room without coordinates is one place.
        same_room = places.cluster[first, None] == places.cluster[second]
        spatial = np.where(np.isnan(apart), same_room, np.exp(-apart))
        return np.asarray(np.exp(-np.sqrt(np.maximum(squares, 0))) + lc.spatial_share * spatial)


def _chunks(size: int) -> Iterator[slice]:
    return (slice(first, first + _POINTS_AT_A_TIME) for first in range(0, size, _POINTS_AT_A_TIME))
