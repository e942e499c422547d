"""Cut SEC clusters into tiles of a few neighbouring points."""

from collections.abc import Iterator

import numpy as np

from locant.matching.readings import Indices
from locant.survey.scans import Floats

SLOTS = 4
OPENED = 12
# Up to so many points, all are compared with every scan.
SMALL_MAP = 96


def tiles_of(xy_m: Floats, cluster: Indices) -> list[Indices]:
    """For each cluster, the (tiles, slots) points.

    Tiles grow with the root of the map, so that neither choosing nor reading them grows faster.
    """
    points = np.arange(len(cluster))
    if len(points) <= SMALL_MAP:
        return [points[None]]
    slots = SLOTS * max(1, round(len(points) ** 0.5 / 40))
    clusters = np.split(points, np.flatnonzero(np.diff(cluster)) + 1)
    return [np.array(list(_halved(xy_m, each, slots))) for each in clusters]


def _halved(xy_m: Floats, points: Indices, slots: int) -> Iterator[Indices]:
    """Split across the longer side until the parts fit. Only one part is left short."""
    if len(points) <= slots:
        yield points[np.arange(slots) % len(points)]
        return
    spots_m = xy_m[points]
    points = points[spots_m[:, np.ptp(spots_m, axis=0).argmax()].argsort(kind="stable")]
    cut = -(-len(points) // slots) // 2 * slots
    yield from _halved(xy_m, points[:cut], slots)
    yield from _halved(xy_m, points[cut:], slots)
