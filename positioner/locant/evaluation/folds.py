"""Cross-validation that never splits what belongs together.

Scans of one point, walk or sitting are near copies of each other. With some of them on each side,
a method would be scored on its memory.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices
from locant.survey.scans import Labels, Scans
from locant_common.errors import LocantError

FOLDS = 5
# With fewer, a walk is likely to be the only one through its part of the site.
_MANY_WALKS = 2 * FOLDS


class Split(NamedTuple):
    survey: Scans
    test: Scans


class Folds(NamedTuple):
    survey: Scans
    fold: Indices  # Of each scan.
    by: str  # What is kept together, in words.

    def splits(self) -> Iterator[Split]:
        for fold in np.unique(self.fold):
            rest, test = self.survey.take(self.fold != fold), self.survey.take(self.fold == fold)
            # A room whose only point is held out cannot be named, so it is not asked for.
            askable = np.isin(test.labels.room, list(set(rest.labels.room)))
            rooms = np.where(askable, test.labels.room, "")
            yield Split(rest, replace(test, labels=replace(test.labels, room=rooms)))


def make_folds(survey: Scans) -> Folds:
    radio_map = RadioMap.of(survey)
    survey, point = radio_map.survey, radio_map.point
    labels = survey.labels
    placed = ~np.isnan(radio_map.places.xy_m[point, 0])
    fold, by = _dealt(point), dict[str, None]()

    walked = placed & (labels.walk != "")
    if (placed & ~walked).any():
        by["point"] = None
    walks = _groups(walked, labels.run, labels.walk)
    if len(walks) >= _MANY_WALKS:
        by["walk"] = None
        for rows, its_fold in zip(walks, _dealt(np.arange(len(walks))), strict=True):
            fold[rows] = its_fold
    else:
        for rows in walks:
            by["stretch of a walk"] = None
            fold[rows] = _blocks(labels, rows)

    for number, rows in enumerate(_groups(~placed, radio_map.cluster[point])):
        runs = _groups(np.isin(np.arange(len(survey)), rows), labels.run, labels.walk)
        by["run" if len(runs) > 1 else "block of time"] = None
        for turn, run in enumerate(runs):
            fold[run] = (number + (turn if len(runs) > 1 else _blocks(labels, run))) % FOLDS

    fold = fold[np.unique(point, return_index=True)[1]][point]  # A point is never split.
    if len(set(fold)) < 2:
        raise LocantError(
            "The survey is too small to cross-validate. Survey more places, or give a TEST file."
        )
    return Folds(survey, fold, " and ".join(by))


def _dealt(group: Indices) -> Indices:
    """Deal groups numbered from 0 out to the folds, at random but always alike."""
    return np.random.default_rng(0).permutation(int(group.max()) + 1)[group] % FOLDS


def _groups(chosen: np.ndarray, *keys: np.ndarray) -> list[Indices]:
    """The chosen rows, grouped by equal keys."""
    groups: dict[tuple[object, ...], list[int]] = {}
    for row in np.flatnonzero(chosen).tolist():
        groups.setdefault(tuple(key[row] for key in keys), []).append(row)
    return [np.array(rows) for rows in groups.values()]


def _blocks(labels: Labels, rows: Indices) -> Indices:
    """Cut rows into one stretch per fold: by time, or else by their order in the survey."""
    place_in_time = labels.time_s[rows].argsort(kind="stable").argsort()
    return place_in_time * FOLDS // len(rows)
