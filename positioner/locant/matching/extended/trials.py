"""Cross-validation: scans of the survey, roughened, on maps that lack their points."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from locant.matching.extended.costs import Costs
from locant.matching.extended.evidence import Evidence
from locant.matching.extended.mapping import CANDIDATES, Mapper
from locant.matching.extended.signal import stacks
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices, Readings
from locant.survey.scans import Scans

FOLDS = 8
SCANS = 1200  # Enough for a 90th percentile within a few percent.
SCANS_PER_POINT = 12  # More would only repeat one another.
# A survey is one radio on one day. Later scans differ in gain, source by source, and miss more.
GAIN_DB = 3.0
SHIFT_DB = 2.5
MISSED = 0.3


class Trials(NamedTuple):
    truth: Indices  # Each scan's point.
    evidence: Evidence

    @classmethod
    def of(cls, radio_map: RadioMap, mapper: Mapper) -> Self | None:
        """None if the survey has nothing to hold out."""
        rng = np.random.default_rng(0)
        fold = _folds(radio_map, rng)
        folds = np.unique(fold)
        if len(folds) < 2:
            return None
        parts = list[tuple[Any, ...]]()
        tried = 0
        for left_out in folds:
            if tried >= SCANS:
                break
            tiles = mapper.tiles(np.flatnonzero(fold != left_out), full_search=False)
            points = np.flatnonzero(fold == left_out)
            wanted = min(max(len(points), SCANS // len(folds)), SCANS)
            rows = _scans_at(radio_map, points, min(wanted, SCANS_PER_POINT * len(points)), rng)
            tried += len(rows)
            for stack, columns, dbm in stacks(_roughened(radio_map.survey.take(rows), rng)):
                found = Evidence.of(tiles, columns, dbm)
                parts.append((radio_map.point[rows[stack]], *_widened(found), *found[2:]))
        fields = [np.concatenate(field) for field in zip(*parts, strict=True)]
        truth, points, *rest = (field[fields[-4] > 0] for field in fields)
        size = len(Costs._fields)
        return (
            cls(truth, Evidence(points, Costs(*rest[:size]), *rest[size:])) if len(truth) else None
        )


def _widened(evidence: Evidence) -> Iterator[Any]:
    """The points and costs, with weightless candidates added where a small map had too few."""
    margin = ((0, 0), (0, CANDIDATES - evidence.points.shape[1]))
    *others, log_prior = evidence.points, *evidence.costs
    yield from (np.pad(field, margin, "edge") if margin[1][1] else field for field in others)
    yield np.pad(log_prior, margin, constant_values=-np.inf) if margin[1][1] else log_prior


def _folds(radio_map: RadioMap, rng: np.random.Generator) -> Indices:
    """Each point's fold. What was recorded in one go is held out together."""
    labels, places = radio_map.survey.labels, radio_map.places
    group = np.arange(len(places))
    walks, walk = np.unique(labels.walk.astype(str), return_inverse=True)
    if len(walks) >= FOLDS:
        walked = labels.walk != ""
        group[radio_map.point[walked]] = len(places) + walk[walked]
    groups, group = np.unique(group, return_inverse=True)
    fold = rng.permutation(len(groups))[group] % FOLDS
    unplaced = np.isnan(places.xy_m[:, 0])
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
    return by_point[(scans.cumsum() - scans)[chosen] + rng.integers(scans[chosen])]


def _roughened(scans: Scans, rng: np.random.Generator) -> Readings:
    """Each scan by its own degree, from not at all to twice the usual."""
    rows, cells = scans.rows, len(scans.rss_dbm)
    degree = rng.uniform(0, 2, len(scans))
    gain_db = rng.normal(0, GAIN_DB, len(scans))
    dbm = scans.rss_dbm + degree[rows] * (gain_db[rows] + rng.normal(0, SHIFT_DB, cells))
    # A weak source is missed more often than a strong one.
    missed = rng.random(cells) < MISSED * degree[rows] * (-55 - dbm) / 40
    return Readings(scans.starts, scans.columns.astype(np.intp), dbm).keep(~missed)
