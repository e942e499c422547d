"""What placed sources should sound like, corrected by recorded scans (docs/model.md, Eq. 27)."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from locant.model.arrays import Indices
from locant.model.constants import Constants
from locant.model.placed_sources import PlacedSources
from locant.model.signal_model import Fingerprints
from locant.model.spots import Spots
from locant.model.statistics import PointStatistics
from locant.survey.levels import Level
from locant.survey.scans import Floats
from locant.survey.sources import Kind


class Observations(NamedTuple):
    """Readings of the placed sources at some spots. Each table is (spots, sources).

    They are weighted sums, in which all the scans of one recorded spot together weigh 1.
    """

    spots: Spots
    measured: Floats
    heard: Floats
    sum_dbm: Floats  # Over the heard readings.

    @classmethod
    def none(cls, sources: int) -> Self:
        return cls(Spots.concat([]), *np.zeros((3, 0, sources)))

    @classmethod
    def of(cls, statistics: PointStatistics, columns: Indices, size_m: float, c: Constants) -> Self:
        """A survey, pooled in squares. `columns` are the placed sources' in it; −1 if unheard."""
        spots = Spots.of_places(statistics.places)
        cell = spots.cells(size_m)
        pool = csr_array((1 / np.bincount(cell)[cell], (cell, np.arange(len(cell)))))
        heard, above_db, _, unmeasured = (
            (pool @ table[:, columns]).toarray() for table in statistics.tables
        )
        tables = np.array([1 - unmeasured, heard, above_db + heard * c.noise_floor_dbm])
        pooled = spots.take(np.unique(cell, return_index=True)[1])
        pooled.at_m[:] = pool @ spots.at_m
        # A source that the survey never heard may have been put up since.
        return cls(pooled, *tables * (columns >= 0))


class Propagation(NamedTuple):
    """Log-distance path loss from each source, and what the observations add to it."""

    constants: Constants
    sources: PlacedSources
    kind: Kind
    observed: Observations
    offset_db: Floats  # Of each source.
    stretch: float  # The loss is greater than the default's by this share.

    @classmethod
    def fit(cls, sources: PlacedSources, kind: Kind, observed: Observations, c: Constants) -> Self:
        """The level, then the slope, then each source's offset, each by ridge regression."""
        # From a room without coordinates, the distance to a position is not known, nor the reverse.
        spots, known = observed.spots, sources.spots.has_coordinates
        usable = np.where(known, spots.has_coordinates[:, None], (spots.room != "")[:, None])
        observed = Observations(spots, *(table * usable for table in observed[1:]))
        default = cls(c, sources, kind, observed, np.zeros(len(known)), 0.0)
        heard, mean_dbm = observed.heard, default._path_loss(spots)[0]
        residual_db = observed.sum_dbm - heard * mean_dbm
        level_db = residual_db.sum() / (heard.sum() + c.level_prior_readings)
        residual_db -= heard * level_db
        centre_dbm = (heard * mean_dbm).sum() / (heard.sum() + 1e-9)
        centred_db = mean_dbm - centre_dbm
        stretch = (residual_db * centred_db).sum() / (
            (heard * centred_db**2).sum() + c.stretch_prior_db2
        )
        residual_db -= heard * stretch * centred_db
        own_db = residual_db.sum(axis=0) / (heard.sum(axis=0) + c.offset_prior_readings)
        offset_db = level_db - stretch * centre_dbm + own_db
        return default._replace(offset_db=offset_db, stretch=float(stretch))

    def fingerprints(self, points: Spots) -> Fingerprints:
        """Eq. 27, as (points, sources) arrays."""
        c, (spots, measured, heard, sum_dbm) = self.constants, self.observed
        reach_m = c.correction_reach * self.sources.spacing_m
        near = np.exp(-0.5 * (abs(points.at_m[:, None] - spots.at_m) / reach_m) ** 2)
        near = np.where(np.isnan(near), points.same_room(spots), near * points.same_level(spots))
        mean_dbm, detection = self._path_loss(points)
        expected_dbm, expected_detection = self._path_loss(spots)
        prior = c.correction_prior_readings
        mean_dbm += near @ (sum_dbm - heard * expected_dbm) / (near @ heard + prior)
        detection += near @ (heard - measured * expected_detection) / (near @ measured + prior)
        evidence = c.propagation_evidence + near @ measured
        values = (
            mean_dbm,
            np.full(mean_dbm.shape, c.shadowing_db**2),
            detection.clip(0, 1),
            evidence,
        )
        return Fingerprints._make(each.astype(np.float32) for each in values)

    def _path_loss(self, points: Spots) -> tuple[Floats, Floats]:
        """The mean RSS when heard, and the detection probability."""
        c, sources = self.constants, self.sources.spots
        distance_m = abs(points.at_m[:, None] - sources.at_m)
        by_room_m = np.where(points.same_room(sources), c.own_room_m, c.other_room_m)
        distance_m = np.where(np.isnan(distance_m), by_room_m, distance_m)
        floors = np.zeros(distance_m.shape)
        for level in points.levels:
            levels = zip(sources.building, sources.floor, strict=True)
            floors[points.is_on(level)] = [_floors_between(level, other, c) for other in levels]
        slant_m2 = distance_m**2 + c.placed_height_m**2 + (c.storey_m * floors) ** 2
        loss_db = 5 * c.path_loss_exponent * np.log10(slant_m2)
        loss_db += c.wall_db_per_m * distance_m + c.floor_db * floors
        at_1_m_dbm = c.collector_dbm if self.kind == "collector" else c.access_point_dbm
        margin_db = at_1_m_dbm - loss_db - c.half_heard_dbm
        detection = c.most_detection * (0.5 + 0.5 * np.tanh(margin_db / (2 * c.hearing_fade_db)))
        # Only the readings above a radio's sensitivity are heard, so their mean levels off.
        above = (at_1_m_dbm - loss_db - c.weakest_mean_dbm) / c.hearing_fade_db
        mean_dbm = c.weakest_mean_dbm + c.hearing_fade_db * np.logaddexp(0, above)
        return (1 + self.stretch) * mean_dbm + self.offset_db, detection


def _floors_between(first: Level, second: Level, c: Constants) -> float:
    """Floors that are not numbered are taken to be next to each other."""
    if first[0] != second[0]:
        return c.floors_between_buildings
    try:
        return max(abs(int(first[1]) - int(second[1])), first != second)
    except ValueError:
        return first != second
