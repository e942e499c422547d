"""Running one scan and a batch of scans through the same code.

In this package, `...` in a shape is no axis for one scan, and one axis for a stack of them. A
single scan thus does not pay for a batch's bookkeeping.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locant.matching.readings import FOREIGN, Readings
from locant.model.arrays import Indices
from locant.survey.scans import Floats
from locant_common.readings import WEAKEST_DBM

# Readings times candidates, and scans. By measurement, such a stack stays in a processor's cache.
_STACK_CELLS = 144_000
_STACK_SCANS = 375


def stacks(readings: Readings, candidates: int) -> Iterator[tuple[Indices, Indices, Floats]]:
    """The row numbers, columns and dBm of scans of like length.

    Shorter ones are padded with a foreign source below the noise floor, which counts for nothing.
    """
    counts = np.diff(readings.starts)
    order = counts.argsort(kind="stable")
    widths = np.maximum(counts[order], 1)
    columns, dbm = np.append(readings.columns, FOREIGN), np.append(readings.dbm, WEAKEST_DBM)
    first = 0
    while first < len(order):
        ahead = widths[first : first + _STACK_SCANS]
        readings_in = ahead * np.arange(1, len(ahead) + 1)
        size = max(1, int(np.count_nonzero(readings_in * candidates <= _STACK_CELLS)))
        rows, lanes = order[first : first + size], np.arange(ahead[size - 1])
        cells = np.where(lanes < counts[rows, None], readings.starts[rows, None] + lanes, -1)
        yield rows, columns.take(cells), dbm.take(cells)
        first += size


def summed(weights: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """Sum (..., n, k) values by (..., n) weights. For one scan, `dot` is quickest by far."""
    if weights.ndim > 1:
        return np.asarray(weights[..., None, :] @ values)[..., 0, :]
    total: NDArray[Any] = weights.dot(values) if values.ndim == 2 else weights @ values
    return total


def plain(values: NDArray[Any]) -> Any:
    """One scan's value as a Python number, whose arithmetic is several times as quick."""
    return values if values.ndim else values.item()


def dot(weights: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """Sum (..., n) values, or several such, by (..., n) real weights."""
    total: NDArray[Any] = values.dot(weights) if weights.ndim == 1 else np.vecdot(weights, values)
    return total
