"""Cut SEC clusters into tiles of a few neighbouring points."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from locant.matching.readings import Indices
from locant.survey.scans import Floats

SLOTS = 4  # A tile has a multiple of this: 4 up to 1,400 points, 8 up to 11,000.
CANDIDATES = 48
FEWEST_OPENED = 6
MOST_CANDIDATES = 192
# A scan of few readings fits widely and is cheap to compare, so it gets this many comparisons.
COMPARISONS = 640
# Bounds the search's (sources, tiles) tables to 150 MB.
_MOST_PAIRS = 12e6


class Tiling(NamedTuple):
    points: Indices  # (tiles, slots)
    opened: int  # By a search.

    @classmethod
    def of(cls, xy_m: Floats, cluster: Indices, sources: int, readings: float) -> Self:
        """Tiles grow with the map, which shares its size between choosing and reading them."""
        size = len(cluster)
        slots = SLOTS * max(round(size**0.25 / 4.1), ceil(size * sources / _MOST_PAIRS / SLOTS))
        order = cluster.argsort(kind="stable")
        clusters = np.split(order, np.flatnonzero(np.diff(cluster[order])) + 1)
        points = np.array([tile for each in clusters for tile in _halved(xy_m, each, slots)])
        candidates = int(np.clip(COMPARISONS / readings, CANDIDATES, MOST_CANDIDATES))
        opened = max(candidates // slots, FEWEST_OPENED)
        return cls(points, min(opened, len(points)))


def _halved(xy_m: Floats, points: Indices, slots: int) -> Iterator[Indices]:
    """Split across the longer side until the parts fit. Only one part is left short."""
    if len(points) <= slots:
        yield points[np.arange(slots) % len(points)]
        return
    spots_m = xy_m[points]
    points = points[spots_m[:, np.ptp(spots_m, axis=0).argmax()].argsort(kind="stable")]
    cut = ceil(len(points) / slots) // 2 * slots
    yield from _halved(xy_m, points[:cut], slots)
    yield from _halved(xy_m, points[cut:], slots)
