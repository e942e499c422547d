"""Sources that come and go together share one weight (docs/model.md, Eq. 7).

They are the networks of one radio, or a band that only some of the survey's phones had.
"""

import numpy as np
from scipy.sparse import csr_array

from locant.model.arrays import Singles
from locant.model.kriging import Neighbours

_COMPARED_NEIGHBOURS = 6  # The ring around a point of an even survey.
_RIDGE = 0.5  # Keeps two sources that each differ at one point from counting as one.


def source_weights(detection: csr_array, neighbours: Neighbours) -> Singles:
    """One for each source, 1 on average; 0 if it was never heard."""
    contrast = np.isfinite(neighbours.distance_m[:, : _COMPARED_NEIGHBOURS + 1]).astype(float)
    contrast[:, 0] = 1 - contrast.sum(axis=1)
    # The mean detection at a point's neighbours, less its own.
    residual = neighbours.operator(contrast / np.maximum(-contrast[:, :1], 1)) @ detection
    products = (residual.T @ residual).tocoo()
    norm = np.sqrt(products.diagonal() + _RIDGE)
    correlation = np.maximum(products.data, 0) / (norm[products.row] * norm[products.col])
    correlation[products.row == products.col] = 0
    weights = 1 / (1 + np.bincount(products.row, correlation**2, detection.shape[1]))
    heard = detection.sum(axis=0)
    return np.asarray(weights * (heard > 0) / np.average(weights, weights=heard), np.float32)
