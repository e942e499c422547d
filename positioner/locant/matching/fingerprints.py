"""Mean fingerprints (Eq. 1) and the three distances to them (Eqs. 3 to 5).

Equation numbers are those of "DBSCAN and TD Integrated Wi-Fi Positioning Algorithm".
RSS is kept in dB above silence, so that a silent source is 0 and needs neither storage nor work.
"""

import numpy as np
from numpy.typing import NDArray

from locant.matching.table import ClusterTable
from locant.model.arrays import Indices
from locant.model.radio_map import RadioMap
from locant.survey.scans import Floats
from locant_common.readings import SILENT_DBM

EUCLIDEAN, MANHATTAN, COSINE = range(3)
# On this grid float32 holds a value exactly and float64 its sums of products, so a fix does not
# depend on the order of summing, and the distance between equal fingerprints is exactly 0.
_STEPS_PER_DB = 2.0**16


def above_silence_db(dbm: Floats) -> Floats:
    return np.rint((dbm - SILENT_DBM) * _STEPS_PER_DB) / _STEPS_PER_DB


class Fingerprints:
    """A source that either side did not measure is left out of a distance.

    What remains is scaled up to all the sources that the scan measured. Otherwise the points
    that were measured least would seem nearest to everything.
    """

    def __init__(self, radio_map: RadioMap) -> None:
        self.means_db = radio_map.mean(radio_map.survey.rss_dbm - SILENT_DBM)  # (points, sources)
        self.means_db.data = above_silence_db(self.means_db.data + SILENT_DBM)
        self.table = ClusterTable(self.means_db, radio_map.places.cluster)
        unmeasured = radio_map.unmeasured()
        self.gaps = ClusterTable(unmeasured, radio_map.places.cluster) if unmeasured.nnz else None
        self.sources = self.means_db.shape[1]
        self.squares: Floats = self.means_db.power(2).sum(axis=1)
        self._sums = np.array([
            self.squares,
            abs(self.means_db).sum(axis=1),
            self.means_db.sum(axis=1),
            self.sources - unmeasured.sum(axis=1),
        ])  # fmt: skip

    def distances(self, columns: Indices, scan_db: Floats, points: Indices) -> Floats:
        """(3, points) distances from one scan. NaN is unmeasured."""
        block = self.table.take(columns, points).astype(np.float64)
        square, size, total, count = self._sums.take(points, axis=1)
        missing = np.isnan(scan_db)
        if missing.any():
            out = block[missing]
            square -= (out * out).sum(axis=0)
            size -= np.abs(out).sum(axis=0)
            total -= out.sum(axis=0)
            count -= self.measured(columns[missing], points).sum(axis=0)
            columns, scan_db, block = columns[~missing], scan_db[~missing], block[~missing]
        scan: Floats = scan_db[:, None]
        if self.gaps:
            scan = scan * self.measured(columns, points)
        manhattan = size + (np.abs(scan - block) - np.abs(block)).sum(axis=0)
        sums = (scan * scan).sum(axis=0), square, scan_db @ block, scan.sum(axis=0), total
        return _three(*sums, manhattan, count, self.sources - missing.sum())

    def between(self, points: Indices) -> Floats:
        """For three sets of k points, the (3, k, k) distances within each, by its own measure."""
        flat = points.ravel()
        sources = self.table.sources_near(flat)
        if self.gaps:
            sources = np.union1d(sources, self.gaps.sources_near(flat))

        def by_set(block: NDArray[np.generic]) -> Floats:
            return block.T.reshape(*points.shape, -1).astype(np.float64, order="C")

        means_db = by_set(self.table.take(sources, flat))
        measured = by_set(self.measured(sources, flat))
        across = measured.transpose(0, 2, 1)
        square, total = (means_db * means_db) @ across, means_db @ across
        count = measured @ across + (self.sources - len(sources))
        differences_db = np.abs(means_db[MANHATTAN, :, None] - means_db[MANHATTAN])
        if self.gaps:
            differences_db *= measured[MANHATTAN, :, None] * measured[MANHATTAN]
        dot = means_db @ means_db.transpose(0, 2, 1)
        sums = square, square.transpose(0, 2, 1), dot, total, total.transpose(0, 2, 1)
        return _three(*sums, differences_db.sum(axis=2), count, self.sources)[range(3), range(3)]

    def measured(self, sources: Indices, points: Indices) -> NDArray[np.bool_]:
        if self.gaps:
            return np.asarray(self.gaps.take(sources, points) == 0)
        return np.ones((len(sources), len(points)), bool)


def _three(
    square_a: Floats,
    square_b: Floats,
    dot: Floats,
    sum_a: Floats,
    sum_b: Floats,
    manhattan: Floats,
    count: Floats,
    scale_to: int,
) -> Floats:
    """The distances from sums over the `count` sources that both a and b measured."""
    shared = count > 0
    count = np.maximum(count, 1)
    scale = scale_to / count
    euclidean = np.sqrt(np.maximum(square_a + square_b - 2 * dot, 0) * scale)
    # The paper's cosine is between vectors of dBm, not of dB above silence.
    silence = SILENT_DBM**2 * count
    norms = (square_a + 2 * SILENT_DBM * sum_a + silence) * (
        square_b + 2 * SILENT_DBM * sum_b + silence
    )
    cosine = 1 - (dot + SILENT_DBM * (sum_a + sum_b) + silence) / np.sqrt(np.maximum(norms, 1e-9))
    distances = np.array([euclidean, manhattan * scale, cosine])
    if not shared.all():  # Nothing speaks for such a point: put it just behind the farthest.
        distances[:, ~shared] = 1.001 * distances[:, shared].max(axis=1, initial=1e-6)[:, None]
    return distances


def normalised(distances: Floats, axis: int | tuple[int, ...] = -1) -> Floats:
    """Eq. 12, onto [1, 10]."""
    above = distances - distances.min(axis=axis, keepdims=True)
    span = above.max(axis=axis, keepdims=True)
    return np.asarray(9 * above / np.where(span > 0, span, 1) + 1)
