"""A value for each source at each point, stored only in the clusters where the source has any."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from locant.model.arrays import Indices


class ClusterTable:
    """Nearly as small as a sparse matrix, and read with one gather.

    Each source has one run of values per cluster. All the empty runs share one run of zeros.
    """

    def __init__(self, values: csr_array, cluster: Indices) -> None:
        """From (points, sources) values, and the points' cluster numbers in rising order."""
        sizes = np.bincount(cluster)
        self._cluster = cluster
        self._rank = np.arange(len(cluster)) - (sizes.cumsum() - sizes)[cluster]
        point = np.repeat(np.arange(len(cluster)), np.diff(values.indptr))
        used = np.zeros((values.shape[1], len(sizes)), bool)
        used[values.indices, cluster[point]] = True
        run_sizes = sizes[np.nonzero(used)[1]]
        self._runs = sizes.max() + run_sizes.cumsum() - run_sizes
        self._offset = np.zeros(used.shape, np.intp)
        self._offset[used] = self._runs
        self._values = np.zeros(sizes.max() + run_sizes.sum(), np.float32)
        self._values[self._offset[values.indices, cluster[point]] + self._rank[point]] = values.data

    def take(self, sources: Indices, points: Indices) -> NDArray[np.float32]:
        """The (sources, points) block."""
        cells = self._offset.take(sources, axis=0).take(self._cluster[points], axis=1)
        cells += self._rank[points]
        return self._values.take(cells)

    def sources_near(self, points: Indices) -> Indices:
        """The sources that have a value in any of these points' clusters."""
        clusters = sorted(set(self._cluster[points].tolist()))
        return np.flatnonzero(self._offset[:, clusters].any(axis=1))

    def per_cluster(self, reduce: np.ufunc) -> NDArray[np.float32]:
        """(sources, clusters) reductions, such as `np.maximum`."""
        result = np.zeros(self._offset.shape, np.float32)
        result[self._offset > 0] = reduce.reduceat(self._values, self._runs)
        return result
