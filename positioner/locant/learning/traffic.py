"""Traffic, labelled by the map and pooled by place (docs/model.md, Eq. 30)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import expit

from locant.learning.constants import LearningConstants
from locant.matching.extended.matcher import Extended, Fitted
from locant.matching.method import Matches
from locant.matching.readings import Readings
from locant.model.arrays import Flags, Indices, Singles
from locant.model.signal_model import SignalModel
from locant.survey.scans import Floats

_LEAST_WEIGHT = 0.002  # Lighter candidates change no result, and double the work.

Moments = tuple[csr_array, ...]  # m₀, m₁ and so on, each by (points, sources).


class SoftLabels(NamedTuple):
    """Where each scan was taken. The scans with one likeliest point make a visit."""

    posterior: csr_array  # (scans, points)
    gain_db: Floats  # Each scan's own, beyond its device's.
    mean: csr_array  # (visits, scans): it takes the mean over each visit's scans.
    best: Indices  # Each visit's point.
    places: Floats  # What each visit counts for, up to 1.


class Visits(NamedTuple):
    """A row for each point that traffic came to, however often, and a column for each source."""

    sources: Indices
    posterior: csr_array  # (visits, points)
    best: Indices
    scans: Indices
    places: Floats
    detection: Singles  # m₀ of Eq. 1.
    above_floor_db: Singles  # m₁.

    def of_sources(self, chosen: Flags) -> "Visits":
        return self._replace(
            sources=self.sources[chosen],
            detection=self.detection[:, chosen],
            above_floor_db=self.above_floor_db[:, chosen],
        )


@dataclass(frozen=True)
class Traffic:
    """Scans to learn from, and the map that labels them."""

    fitted: Fitted
    readings: Readings  # By the map's sources, and less `gain_db`.
    gain_db: Floats  # Of each scan's device.
    places: Floats  # Each scan's share of a place (Eq. 29).
    sensitivity_db: float  # As in Eq. 3, of the survey's radio or a better one.
    constants: LearningConstants

    @cached_property
    def moments(self) -> Moments:
        return moments(self.fitted.model)

    @cached_property
    def heard(self) -> csr_array:
        return self._table(~np.isnan(self.readings.dbm))

    def labels(self, used: Flags) -> SoftLabels:
        """By some of the sources."""
        lc, model = self.constants, self.fitted.model
        c = msgspec.structs.replace(model.constants, gain_prior_readings=lc.steady_gain_readings)
        fitted = replace(self.fitted, model=replace(model, constants=c))
        _, points, weights, gains_db = matches(fitted, self.readings, used)
        rows, lanes = np.nonzero(weights > _LEAST_WEIGHT)
        heavy = weights[rows, lanes] / np.bincount(rows, weights[rows, lanes])[rows]
        shape = len(points), len(model.places)
        scans = np.unique(rows)
        likeliest = points[scans, weights[scans].argmax(axis=1)]
        best, visit, counts = np.unique(likeliest, return_inverse=True, return_counts=True)
        readings = self.heard @ used
        return SoftLabels(
            csr_array((heavy, (rows, points[rows, lanes])), shape, np.float32),
            np.vecdot(weights, gains_db) * readings / (readings + lc.scan_gain_readings),
            csr_array((1 / counts[visit], (visit, scans)), (len(best), len(points)), np.float32),
            best,
            np.minimum(np.bincount(visit, self.places[scans]), 1),
        )

    def heard_db(self, labels: SoftLabels) -> csr_array:
        """(scans, sources): the RSS above the noise floor, less each scan's gain."""
        dbm = self.readings.dbm - labels.gain_db[self.readings.rows]
        return self._table(np.fmax(dbm - self.fitted.model.constants.noise_floor_dbm, 0))

    def expected(self, labels: SoftLabels, sources: Indices) -> tuple[Singles, Singles, Singles]:
        """By (scans, sources): the map's m₀ and m₁, and the share of m₀ that a scan could hear."""
        m0, m1_db = ((labels.posterior @ table[:, sources]).toarray() for table in self.moments[:2])
        fade_db = self.fitted.model.constants.fade_db
        margin_db = m1_db / np.maximum(m0, 1e-6) - self.sensitivity_db
        weaker_db = np.minimum(self.gain_db + labels.gain_db, 0)[:, None].astype(np.float32)
        audible = expit((margin_db + weaker_db) / fade_db) / expit(margin_db / fade_db)
        return m0, m1_db, audible * self._measured(sources)

    def visits(self, labels: SoftLabels, sources: Indices, *, trusted: bool) -> Visits:
        """Eq. 30. For `trusted` sources, the map stands in where a radio could not hear them."""
        heard, heard_db = (t[:, sources].toarray() for t in (self.heard, self.heard_db(labels)))
        if trusted:
            m0, m1_db, audible = self.expected(labels, sources)
            unheard = (1 - heard) * (1 - audible)
            heard, heard_db = heard + unheard * m0, heard_db + unheard * m1_db
        mean = labels.mean
        posterior, tables = mean @ labels.posterior, np.array([mean @ heard, mean @ heard_db])
        if not trusted and np.isnan(self.readings.dbm).any():
            # A visit that did not measure a source takes the mean of those that overlap it.
            measured, overlap = mean @ self._measured(sources), posterior @ posterior.T
            nearby = np.array([overlap @ table for table in tables])
            tables = np.where(measured > 0, tables, nearby)
            tables /= np.where(measured > 0, measured, np.maximum(overlap @ measured, 1e-6))
        return Visits(sources, posterior, labels.best, np.diff(mean.indptr), labels.places, *tables)

    def _measured(self, sources: Indices) -> Singles:
        return np.asarray(1 - self._table(np.isnan(self.readings.dbm))[:, sources].toarray())

    def _table(self, values: ArrayLike) -> csr_array:
        return scan_table(self.readings, values, len(self.fitted.model.sources))


def scan_table(readings: Readings, values: ArrayLike, sources: int) -> csr_array:
    """(scans, sources), from a value for each reading."""
    cells = np.asarray(values, np.float32), readings.columns, readings.starts
    # A copy, since scipy sorts the columns in place.
    return csr_array(cells, (readings.size, sources), copy=True)


def matches(fitted: Fitted, readings: Readings, used: Flags) -> Matches:
    """With the other sources left out of the map and of the scans."""
    model = replace(fitted.model, source_weight=fitted.model.source_weight * used)
    return Extended(replace(fitted, model=model)).match(readings.keep(used[readings.columns]))


def moments(model: SignalModel) -> Moments:
    """Of Eq. 1, for a reading that is always its mean."""
    entries, shape = model.entries, (len(model.places), len(model.sources))
    above_db = entries.mean_dbm - np.float32(model.constants.noise_floor_dbm)
    cells = entries.point, entries.source
    return tuple(csr_array((entries.detection * above_db**k, cells), shape) for k in range(3))
