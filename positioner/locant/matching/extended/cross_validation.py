"""Scans of the survey, augmented, on maps that lack their points (docs/model.md, Eq. 13)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from locant.matching.extended.calibration import GoodnessOfFit
from locant.matching.extended.estimate import Estimator
from locant.matching.extended.fast_scorer import FastScorer
from locant.matching.extended.stacks import stacks
from locant.matching.readings import Readings
from locant.model.arrays import Flags, Indices, numbered_rows
from locant.model.constants import Constants
from locant.model.fitting import Hyperparameters, fit
from locant.model.folds import assign_folds
from locant.model.radio_map import RadioMap
from locant.model.statistics import PointStatistics
from locant.survey.scans import Floats, Scans
from locant_common.readings import WEAKEST_DBM

_SCANS = 1200  # Enough for a 90th percentile within a few percent.
_SCANS_PER_POINT = 12  # More would only repeat one another.


class HeldOut(NamedTuple):
    """Some held-out scans, with their candidates on their fold's map."""

    truth: Indices  # Each scan's point in the whole survey.
    findable: Flags  # Whether any of the scan's room and level was left on the map.
    estimator: Estimator
    points: Indices
    weights: Floats
    fit: GoodnessOfFit


def cross_validate(
    radio_map: RadioMap,
    statistics: PointStatistics,
    chosen: Hyperparameters,
    among_coordinates: Flags,
    extra_db: Floats | None = None,
) -> Iterator[HeldOut]:
    """Nothing, if the survey has nothing to hold out.

    With `extra_db`, each scan also varies by so much, as if taken elsewhere in its room. A room
    that cannot be split then stays on the map, and a scan can serve many times.
    """
    c, rng = chosen.constants, np.random.default_rng(0)
    fold = assign_folds(radio_map, c.folds, c.fold_block_m).of_point
    folds, label = np.unique(fold), radio_map.places.level_and_room
    if len(folds) < 2:
        return
    findable = np.bincount(np.unique(label * c.folds + fold) // c.folds)[label] > 1
    stays, repeats = np.zeros(len(fold), bool), _SCANS_PER_POINT
    if extra_db is not None:
        stays[radio_map.point[extra_db > 0]] = True
        stays, repeats = stays & ~findable, _SCANS
    tried = 0
    for held_out in folds:
        if tried >= _SCANS:
            break
        model = fit(statistics.take(np.flatnonzero((fold != held_out) | stays)), chosen)
        scorer, estimator = FastScorer.of(model), Estimator.of(model.places, among_coordinates, c)
        points = np.flatnonzero(fold == held_out)
        wanted = min(max(len(points), _SCANS // len(folds)), _SCANS, repeats * len(points))
        rows = _scans_at(radio_map, points, wanted, rng)
        tried += len(rows)
        readings = _augmented(radio_map.survey.take(rows), rng, c)
        if extra_db is not None:
            shift_db = rng.normal(0, extra_db[rows][readings.rows])
            readings = readings._replace(dbm=np.clip(readings.dbm + shift_db, WEAKEST_DBM, 0))
        for stack, columns, dbm in stacks(readings, scorer.index.candidates):
            scored = scorer.score(columns, dbm)
            heard = scored.heard > 0
            truth = radio_map.point[rows[stack[heard]]]
            goodness = GoodnessOfFit._make(each[heard] for each in GoodnessOfFit.of(scored, scorer))
            candidates = scored.points[heard], scored.weights[heard]
            if len(truth):
                yield HeldOut(truth, (findable | stays)[truth], estimator, *candidates, goodness)
        del model, scorer  # Before the next are built.


def unsurveyed_spread_db(radio_map: RadioMap, c: Constants) -> Floats:
    """For each scan, the within-room spread that its room's survey does not show.

    It is greatest for a room that was surveyed from one spot.
    """
    survey, places = radio_map.survey, radio_map.places
    label = places.level_and_room[radio_map.point]
    named = places.is_named[places.room[radio_map.point]]
    heard = ~np.isnan(survey.rss_dbm) & named[survey.rows]
    of_reading, dbm = label[survey.rows[heard]], survey.rss_dbm[heard]
    pair = numbered_rows(of_reading, survey.columns[heard])
    squares_db2 = (dbm - (np.bincount(pair, dbm) / np.bincount(pair))[pair]) ** 2
    size = label.max() + 1
    readings = np.bincount(of_reading, minlength=size)
    variance_db2 = np.bincount(of_reading, squares_db2, size) / (readings + 1)
    unseen = np.maximum(1 - variance_db2[label] / c.walked_room_db**2, 0)
    return np.asarray(named * c.within_room_db * np.sqrt(unseen))


def _scans_at(
    radio_map: RadioMap, points: Indices, count: int, rng: np.random.Generator
) -> Indices:
    """Random scans, shared evenly among the points."""
    scans = np.bincount(radio_map.point)
    chosen = np.resize(rng.permutation(points), count)
    by_point = radio_map.point.argsort(kind="stable")
    return np.asarray(by_point[(scans.cumsum() - scans)[chosen] + rng.integers(scans[chosen])])


def _augmented(scans: Scans, rng: np.random.Generator, c: Constants) -> Readings:
    """A survey is one radio on one day. Each scan is altered from not at all to twice the usual."""
    rows, cells = scans.rows, len(scans.rss_dbm)
    degree = rng.uniform(0, 2, len(scans))[rows]
    gain_db = rng.normal(0, c.augment_gain_db, len(scans))[rows]
    dbm = scans.rss_dbm + degree * (gain_db + rng.normal(0, c.augment_shift_db, cells))
    weak_dbm, strong_dbm = c.augment_missed_dbm
    weakness = (strong_dbm - dbm) / (strong_dbm - weak_dbm)
    missed = rng.random(cells) < c.augment_missed * degree * weakness
    readings = Readings(scans.starts, scans.columns.astype(np.intp), np.clip(dbm, WEAKEST_DBM, 0))
    return readings.keep(~missed)
