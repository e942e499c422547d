"""Fit the signal model to a survey's statistics (docs/model.md, Eqs. 3 to 7)."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from locant.model.arrays import Indices, Singles, groups
from locant.model.constants import Constants
from locant.model.correlated_sources import source_weights
from locant.model.infill import infill_steps_m, point_prior, with_added_points
from locant.model.kriging import Neighbours, best_nugget_m
from locant.model.path_loss import PathLoss
from locant.model.places import Places
from locant.model.signal_model import Entries, Fingerprints, SignalModel
from locant.model.statistics import PointStatistics
from locant.survey.scans import Floats
from locant.survey.sources import Source

# A source that is heard less often than this is stored as never heard. It changes no fix.
_LEAST_DETECTION = 0.002


class Hyperparameters(NamedTuple):
    """What is chosen once for a survey, and then serves each fold of its cross-validation."""

    constants: Constants
    sources: tuple[Source, ...]
    source_weight: Singles
    nugget_m: float
    infill_steps_m: Floats  # Of each level.

    @classmethod
    def of(cls, statistics: PointStatistics, sources: Sequence[Source], c: Constants) -> Self:
        stacked_m = statistics.places.stacked_m()
        neighbours = Neighbours.of(stacked_m, stacked_m, c.neighbours)
        weights = source_weights(statistics.detection, neighbours)
        return cls(
            c,
            tuple(sources),
            weights if c.source_weights else np.sign(weights),
            best_nugget_m(neighbours, statistics.above_floor_db, c.nuggets_m),
            infill_steps_m(statistics.places, c),
        )


def fit(
    statistics: PointStatistics, chosen: Hyperparameters, previous: SignalModel | None = None
) -> SignalModel:
    """A level whose inputs are those of a level of `previous` is copied, not fitted again."""
    c, surveyed = chosen.constants, statistics.places
    places, added = with_added_points(surveyed, chosen.infill_steps_m, c)
    stacked_m = places.stacked_m()
    neighbours = Neighbours.of(stacked_m[~added], stacked_m, c.neighbours)
    scans_nearby = np.vecdot(neighbours.kernel_weights(), statistics.scans[neighbours.rows])
    path_loss = PathLoss.of(statistics, c)
    smoother = _Smoother(statistics, places, neighbours, scans_nearby, path_loss, chosen)
    fitted = _entries_by_digest(previous) if previous and previous.level_digests else {}
    digests, parts = list[bytes](), list[Entries]()
    for points in groups(places.level):
        digests.append(smoother.digest(points))
        if (entries := fitted.get(digests[-1])) is not None:
            parts.append(entries._replace(point=entries.point + np.int32(points[0])))
            continue
        # Its rooms without coordinates, and then the rest.
        for part in np.split(points, np.flatnonzero(np.diff(stacked_m[points, 2])) + 1):
            for first in range(0, len(part), c.trend_points):
                parts.append(smoother.entries(part[first : first + c.trend_points]))
    sources = tuple(
        replace(source, position_m=(at_m.real, at_m.imag) if at_m == at_m else None)
        for source, at_m in zip(chosen.sources, path_loss.sources_m.tolist(), strict=True)
    )
    return SignalModel(
        c,
        sources,
        chosen.source_weight,
        places,
        point_prior(places, added, c),
        scans_nearby.astype(np.float32),
        Entries.concat(parts),
        tuple(digests),
    )


def fingerprints_of(
    kriged: Singles, nearby: Singles, evidence: Singles, c: Constants
) -> Fingerprints:
    """Eq. 5, from the three moments as kriged, and as averaged over the points nearby."""
    detection, above_db, _ = np.maximum(kriged, 0)
    prior_db = c.unexpected_detection * (c.unexpected_dbm - c.noise_floor_dbm)
    mean_dbm = c.noise_floor_dbm + (above_db + prior_db) / (detection + c.unexpected_detection)
    scatter_db2 = np.maximum(nearby[2] - nearby[1] ** 2 / (nearby[0] + 1e-6), 0)
    prior_db2 = c.prior_variance_weight * c.prior_variance_db2
    variance_db2 = (scatter_db2 + prior_db2) / (nearby[0] + c.prior_variance_weight)
    return Fingerprints(mean_dbm, variance_db2, np.minimum(detection, 1) * (evidence > 0), evidence)


class _Smoother(NamedTuple):
    statistics: PointStatistics
    places: Places  # The surveyed points and the added ones.
    neighbours: Neighbours  # Of each of those.
    scans_nearby: Floats
    path_loss: PathLoss
    chosen: Hyperparameters

    def entries(self, points: Indices) -> Entries:
        """The model at some neighbouring points of one floor."""
        c, neighbours = self.chosen.constants, self.neighbours.take(points)
        rows, row_of = np.unique(neighbours.rows, return_inverse=True)
        sources, tables = self.statistics.dense(rows)

        def weighted(weights: Floats) -> Singles:
            operator = np.zeros((len(rows), len(points)), np.float32)
            np.add.at(operator, (row_of, np.arange(len(points))[:, None]), weights)
            return tables @ operator

        nearby = weighted(neighbours.kernel_weights())
        measured = 1 - nearby[3]
        nearby = nearby[:3] / np.maximum(measured, c.least_evidence)

        # Eq. 3: kriging works on what the trend leaves.
        trend = np.zeros_like(nearby)
        if c.trend and not np.isnan(self.places.xy_m[points[0], 0]):
            xy_m = np.concatenate([neighbours.surveyed_m[rows], self.places.xy_m[points]])
            both = self.path_loss.trend(sources, tables, xy_m @ np.array([1, 1j]), c)
            tables[:3] -= both[..., : len(rows)] * (1 - tables[3])
            trend = both[..., len(rows) :]

        # Eq. 4. A neighbour that did not measure a source counts with the mean of those that did.
        weights = neighbours.kriging_weights(self.chosen.nugget_m)
        surveyed = neighbours.distance_m[:, 0] == 0
        weights[surveyed] *= 1 - c.raw_share
        weights[surveyed, 0] += c.raw_share
        residual = weighted(weights)
        kriged = trend + residual[:3] + residual[3] * (nearby - trend)

        scans = self.scans_nearby[points].astype(np.float32)
        evidence = np.where(measured >= c.least_evidence, measured * scans, 0)
        found = fingerprints_of(kriged, nearby, evidence, c)
        stored = ((found.detection > _LEAST_DETECTION) | (evidence == 0)).T
        point, source = np.nonzero(stored)
        numbers = points[point].astype(np.int32), sources[source].astype(np.int32)
        return Entries(*numbers, *(values.T[stored] for values in found))

    def digest(self, points: Indices) -> bytes:
        """A hash of all that `entries` reads for one level's points."""
        level = self.statistics.take(np.unique(self.neighbours.rows[points]))
        sources_m = self.path_loss.sources_m[np.unique(level.detection.indices)]
        numbers = np.array([self.chosen.nugget_m, self.path_loss.sensitivity_db])
        rooms = np.where(self.places.has_coordinates[points], 0, self.places.room[points] + 1)
        arrays = [numbers, sources_m, self.places.xy_m[points], rooms, level.scans]
        arrays += [each for t in level.tables for each in (t.data, t.indices, t.indptr)]
        digest = hashlib.sha256(repr(self.chosen.constants).encode())
        for array in arrays:
            digest.update(np.asarray(array, complex).tobytes())
        return digest.digest()


def _entries_by_digest(model: SignalModel) -> dict[bytes, Entries]:
    """Each level's entries, with its points numbered from 0."""
    found = {}
    for digest, points in zip(model.level_digests, groups(model.places.level), strict=True):
        entries = model.entries.of_points(points[0], points[-1])
        found[digest] = entries._replace(point=entries.point - np.int32(points[0]))
    return found
