"""Cut the SEC clusters into leaves of a few neighbouring points, as a k-d tree does."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from locant.model.arrays import Indices, groups
from locant.model.places import Places
from locant.survey.scans import Floats

EMPTY = -1  # A slot of a leaf that holds no point.

_SLOTS_STEP = 4  # A leaf has a multiple of this many slots, which suits vector instructions.
# Leaves grow with the fourth root of the points, which by measurement balances choosing them
# against reading them: 4 slots up to 1,400 points, and 8 up to 11,000.
_ROOT_PER_STEP = 4.1
_MOST_PAIRS = 12e6  # Of a source and a leaf. It bounds the search's tables to 150 MB.


def leaves(places: Places, sources: int) -> Indices:
    """The (leaves, slots) points. Only one leaf of each cluster has empty slots."""
    size, xy_m = len(places), places.stacked_m()[:, :2]
    steps = max(
        round(size**0.25 / _ROOT_PER_STEP), ceil(size * sources / _MOST_PAIRS / _SLOTS_STEP)
    )
    slots = _SLOTS_STEP * steps
    parts = [part for cluster in groups(places.cluster) for part in _halved(xy_m, cluster, slots)]
    points = np.full((len(parts), slots), EMPTY)
    points[np.arange(slots) < np.array([*map(len, parts)])[:, None]] = np.concatenate(parts)
    return points


def _halved(xy_m: Floats, points: Indices, slots: int) -> Iterator[Indices]:
    """Split across the longer side until the parts fit."""
    if len(points) <= slots:
        yield points
        return
    part_m = xy_m[points]
    longer = (part_m.max(axis=0) - part_m.min(axis=0)).argmax()
    points = points[part_m[:, longer].argsort(kind="stable")]
    cut = ceil(len(points) / slots) // 2 * slots
    yield from _halved(xy_m, points[:cut], slots)
    yield from _halved(xy_m, points[cut:], slots)
