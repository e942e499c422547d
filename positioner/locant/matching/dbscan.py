"""DBSCAN for the few candidate points of one scan."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NOISE = -1


def dbscan(distances: NDArray[Any], eps: float, min_points: int) -> NDArray[np.intp]:
    """Label n points from their (n, n) distances, or a stack of such problems at once.

    A cluster's label is the index of its first core point. A border point joins the first
    cluster that reaches it. The cost is cubic in n, and far below a graph search's for n < 100.
    """
    size = distances.shape[-1]
    near = distances <= eps
    core = near.sum(axis=-1) >= min_points
    to_core = (near & core[..., None, :]).astype(np.float32)
    reach = to_core * core[..., None]
    for _ in range((size - 1).bit_length()):  # Each squaring doubles the paths' length.
        reach = np.minimum(reach @ reach, 1)
    reached = to_core @ reach > 0
    return np.where(reached.any(axis=-1), reached.argmax(axis=-1), NOISE)


def count_clusters(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.asarray((labels == np.arange(labels.shape[-1])).sum(axis=-1))
