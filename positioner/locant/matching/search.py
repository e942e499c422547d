"""The online search: open only the clusters that could hold one of a scan's nearest points."""

import numpy as np

from locant.matching.fingerprints import COSINE, Fingerprints, above_silence_db
from locant.model.arrays import Indices
from locant.model.radio_map import RadioMap
from locant.survey.scans import Floats

# Eq. 12 needs the greatest distance too. It is nearly always to one of the strongest points.
_STRONGEST = 32


class ClusterSearch:
    """A cluster's fingerprints lie in a box, and no point is nearer to a scan than its box is.

    So the nearest points by Euclidean and by Manhattan distance are found exactly. The cosine
    has no such bound, and is taken over the same points.
    """

    def __init__(self, radio_map: RadioMap, full_search: bool) -> None:
        self.fingerprints = fingerprints = Fingerprints(radio_map)
        self._full_search = full_search
        self._cluster = radio_map.places.cluster
        self._sizes = np.bincount(radio_map.places.cluster)
        self._low = fingerprints.table.per_cluster(np.minimum)
        self._high = fingerprints.table.per_cluster(np.maximum)
        if fingerprints.gaps:
            unbounded = fingerprints.gaps.per_cluster(np.maximum) > 0
            self._low[unbounded], self._high[unbounded] = -np.inf, np.inf
        self._from_silence = _sums(_outside(0, self._low, self._high))
        by_strength = np.argsort(-fingerprints.squares, kind="stable")
        leaders = np.unique(self._cluster[by_strength], return_index=True)[1]
        self._strongest = by_strength[np.sort(leaders)[:_STRONGEST]]

    def distances(self, columns: Indices, dbm: Floats, k: int) -> tuple[Indices, Floats]:
        """Points in rising order, among them a scan's k nearest, and their (3, n) distances."""
        scan_db = above_silence_db(dbm)
        if self._full_search or len(self._cluster) <= k:
            points = np.arange(len(self._cluster))
        else:
            points = self._shortlist(columns, scan_db, k)
        return points, self.fingerprints.distances(columns, scan_db, points)

    def _shortlist(self, columns: Indices, scan_db: Floats, k: int) -> Indices:
        low, high = self._low[columns], self._high[columns]
        outside = np.fmax(
            _outside(scan_db[:, None], low, high), 0
        )  # Unmeasured is nowhere outside.
        bounds = self._from_silence - _sums(_outside(0, low, high)) + _sums(outside)
        bounds[0] = np.sqrt(np.maximum(bounds[0], 0))
        # Any k points limit how far the kth nearest can be; the likeliest clusters limit it most.
        order = bounds[0].argsort()
        first = np.zeros(len(order), bool)
        first[order[: self._sizes[order].cumsum().searchsorted(2 * k) + 1]] = True
        tried = self.fingerprints.distances(columns, scan_db, np.flatnonzero(first[self._cluster]))
        limits = np.partition(tried[:COSINE], k - 1, axis=1)[:, k - 1 : k]
        wanted = (first | (bounds <= limits).any(axis=0))[self._cluster]
        wanted[self._strongest] = True
        return np.flatnonzero(wanted)


def _outside(scan_db: Floats | float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(np.maximum(low - scan_db, scan_db - high), 0))


def _sums(gaps: np.ndarray) -> Floats:
    """Sums of squares, and plain sums, per cluster."""
    return np.array([np.einsum("sc,sc->c", gaps, gaps, dtype=float), gaps.sum(axis=0, dtype=float)])


def smallest(values: Floats, k: int) -> Indices:
    """The indices of the k smallest along the last axis, in order; of equals, the first."""
    return np.argsort(values, axis=-1, kind="stable")[..., :k]
