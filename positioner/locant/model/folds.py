"""Folds for cross-validation that never split what belongs together.

Scans of one point, walk or run are near copies of each other. With some of them on each side, a
method would be scored on its memory.
"""

from typing import NamedTuple

import numpy as np

from locant.model.arrays import Indices, groups, numbered_rows
from locant.model.radio_map import RadioMap
from locant.survey.scans import Labels

# With fewer, a walk is likely to be the only one through its part of the site.
MANY_WALKS = 10


class Folds(NamedTuple):
    of_point: Indices
    by: str  # What is kept together, in words.


def assign_folds(radio_map: RadioMap, count: int, block_m: float = 0) -> Folds:
    """With `block_m`, the points in a square of that size stay together, unless walks do."""
    labels, places, point = radio_map.survey.labels, radio_map.places, radio_map.point
    placed = places.has_coordinates[point]
    walk = numbered_rows(labels.run, labels.walk)
    walked = np.flatnonzero(placed & (labels.walk != ""))
    walks = [walked[each] for each in groups(walk[walked])]

    unit = np.arange(len(places))  # What is never split.
    if block_m and len(walks) < MANY_WALKS:
        alone = np.where(places.has_coordinates, -1, unit)
        unit = numbered_rows(places.level, alone, *(np.nan_to_num(places.xy_m) // block_m).T)
    fold, by = _dealt(unit, count)[point], dict[str, None]()
    if len(walked) < np.count_nonzero(placed):
        by["point"] = None
    if len(walks) >= MANY_WALKS:
        by["walk"] = None
        for rows, its_fold in zip(walks, _dealt(np.arange(len(walks)), count), strict=True):
            fold[rows] = its_fold
    else:
        for rows in walks:
            by["stretch of a walk"] = None
            fold[rows] = _stretches(labels, rows, count)

    unplaced = np.flatnonzero(~placed)
    for number, in_room in enumerate(groups(places.cluster[point[unplaced]])):
        runs = [unplaced[in_room[each]] for each in groups(walk[unplaced[in_room]])]
        by["run" if len(runs) > 1 else "block of time"] = None
        for turn, rows in enumerate(runs):
            fold[rows] = (
                number + (turn if len(runs) > 1 else _stretches(labels, rows, count))
            ) % count

    first_scan = np.unique(unit[point], return_index=True)[1]
    return Folds(fold[first_scan][unit], " and ".join(by))


def _dealt(group: Indices, count: int) -> Indices:
    """Deal groups numbered from 0 out to the folds, at random but always alike."""
    return np.random.default_rng(0).permutation(int(group.max()) + 1)[group] % count


def _stretches(labels: Labels, rows: Indices, count: int) -> Indices:
    """Cut rows into one stretch for each fold: by time, or else by their order in the survey."""
    return labels.time_s[rows].argsort(kind="stable").argsort() * count // len(rows)
