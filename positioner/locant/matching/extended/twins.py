"""Sources that come and go together count as one between them.

They are the networks of one radio, or a band that only some of the survey's phones had.
"""

import numpy as np
from scipy.sparse import csr_array

from locant.matching.extended.signal import Singles
from locant.matching.extended.smoothing import Neighbours


def source_weights(heard: csr_array, neighbours: Neighbours) -> Singles:
    """One per source, 1 on average; 0 if it was never heard, and for column −1 at the end."""
    near = np.isfinite(neighbours.apart_m[:, :7]).astype(float)
    near[:, 0] = 1 - near.sum(axis=1)
    against = neighbours.operator(np.arange(len(near)), near / np.maximum(-near[:, :1], 1))
    flicker = against @ heard  # Where a point differs from its six neighbours.
    together = (flicker.T @ flicker).tocoo()
    size = np.sqrt(together.diagonal() + 0.5)
    correlation = np.maximum(together.data, 0) / (size[together.row] * size[together.col])
    correlation[together.row == together.col] = 0
    weights = 1 / (1 + np.bincount(together.row, correlation**2, heard.shape[1]))
    often = heard.sum(axis=0)
    weights *= (often > 0) / np.average(weights, weights=often)
    return np.append(weights, 0).astype(np.float32)
