"""Cross-validation: scans of the survey, roughened, on maps that lack their points."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.matching.extended.estimate import Spots
from locant.matching.extended.evidence import Evidence
from locant.matching.extended.mapping import Mapper
from locant.matching.extended.signal import stacks
from locant.matching.extended.strays import isolated
from locant.matching.places import Places
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices, Readings
from locant.survey.scans import Floats, Scans
from locant_common.readings import WEAKEST_DBM

FOLDS = 8
SCANS = 1200  # Enough for a 90th percentile within a few percent.
SCANS_PER_POINT = 12  # More would only repeat one another.
# A survey is one radio on one day. Later scans differ in gain, source by source, and miss more.
GAIN_DB = 3.0
SHIFT_DB = 3.0
MISSED = 0.3
# Closer points were recorded moments apart, often from one cached scan, and give each other away.
BLOCK_M = 2.5


class Trials(NamedTuple):
    truth: Indices  # Each scan's point.
    evidence: Evidence
    findable: NDArray[np.bool_]  # Whether any of the scan's room and floor was left on the map.
    isolated: NDArray[np.bool_]  # Whether its point is so far from the rest that none can find it.

    def errors_m(self, places: Places, spots: Spots) -> Floats:
        """NaN where the truth or the estimate has no coordinates, or the truth is isolated."""
        return np.where(self.isolated, np.nan, np.abs(spots - places.xy_m[self.truth] @ [1, 1j]))

    @classmethod
    def of(
        cls, radio_map: RadioMap, mapper: Mapper, unseen_db: Floats | None = None
    ) -> Self | None:
        """None if the survey has nothing to hold out.

        With `unseen_db`, each scan also strays by so much, as if taken elsewhere in its room.
        A room that cannot be split then stays on the map, and a scan can serve many times.
        """
        rng = np.random.default_rng(0)
        fold = _folds(radio_map, rng)
        folds = np.unique(fold)
        if len(folds) < 2:
            return None
        places = radio_map.places
        label = places.level * len(places.rooms) + places.room
        findable = np.bincount(np.unique(label * FOLDS + fold) // FOLDS)[label] > 1
        stays, repeats = np.zeros(len(places), bool), SCANS_PER_POINT
        if unseen_db is not None:
            stays[radio_map.point[unseen_db > 0]] = True
            stays, repeats = stays & ~findable, SCANS
        truth, found = list[Indices](), list[Evidence]()
        tried = 0
        for left_out in folds:
            if tried >= SCANS:
                break
            tiles = mapper.tiles(np.flatnonzero((fold != left_out) | stays), full_search=False)
            points = np.flatnonzero(fold == left_out)
            wanted = min(max(len(points), SCANS // len(folds)), SCANS)
            rows = _scans_at(radio_map, points, min(wanted, repeats * len(points)), rng)
            tried += len(rows)
            readings = _roughened(radio_map.survey.take(rows), rng)
            if unseen_db is not None:
                shift_db = rng.normal(0, unseen_db[rows][readings.rows])
                readings = readings._replace(dbm=np.clip(readings.dbm + shift_db, WEAKEST_DBM, 0))
            for stack, columns, dbm in stacks(readings, tiles.candidates):
                truth.append(radio_map.point[rows[stack]])
                found.append(Evidence.of(tiles, columns, dbm))
            del tiles  # Before the next is built.
        usable = np.concatenate([each.heard for each in found]) > 0
        if not usable.any():
            return None
        fields = (
            np.concatenate(field, axis).compress(usable, axis)
            for field, axis in zip(zip(*found, strict=True), (0, 1, 0, 0), strict=True)
        )
        points = np.concatenate(truth)[usable]
        return cls(points, Evidence(*fields), (findable | stays)[points], isolated(places)[points])


def _folds(radio_map: RadioMap, rng: np.random.Generator) -> Indices:
    """Each point's fold. What was recorded in one go is held out together."""
    labels, places = radio_map.survey.labels, radio_map.places
    unplaced = np.isnan(places.xy_m[:, 0])
    cell = np.column_stack([places.level, np.nan_to_num(places.xy_m) // BLOCK_M])
    group = np.unique(cell, axis=0, return_inverse=True)[1].ravel()
    walks, walk = np.unique(labels.walk.astype(str), return_inverse=True)
    if len(walks) >= FOLDS:
        walked = labels.walk != ""
        group[radio_map.point[walked]] = len(places) + walk[walked]
    groups, group = np.unique(group, return_inverse=True)
    fold = rng.permutation(len(groups))[group] % FOLDS
    for cluster in np.unique(radio_map.cluster[unplaced]):  # A room, by blocks of time.
        points = np.flatnonzero(radio_map.cluster == cluster)
        fold[points] = (cluster + np.arange(len(points)) * 4 // len(points) * 2) % FOLDS
    return fold


def _scans_at(
    radio_map: RadioMap, points: Indices, count: int, rng: np.random.Generator
) -> Indices:
    """Random scans, shared evenly among the points."""
    scans = np.bincount(radio_map.point)
    chosen = np.resize(rng.permutation(points), count)
    by_point = radio_map.point.argsort(kind="stable")
    return np.asarray(by_point[(scans.cumsum() - scans)[chosen] + rng.integers(scans[chosen])])


def _roughened(scans: Scans, rng: np.random.Generator) -> Readings:
    """Each scan by its own degree, from not at all to twice the usual."""
    rows, cells = scans.rows, len(scans.rss_dbm)
    degree = rng.uniform(0, 2, len(scans))
    gain_db = rng.normal(0, GAIN_DB, len(scans))
    dbm = scans.rss_dbm + degree[rows] * (gain_db[rows] + rng.normal(0, SHIFT_DB, cells))
    # A weak source is missed more often than a strong one.
    missed = rng.random(cells) < MISSED * degree[rows] * (-55 - dbm) / 40
    return Readings(scans.starts, scans.columns.astype(np.intp), dbm).keep(~missed)
