"""One scan, or a stack of them, in the terms that the map is kept in.

Here and in the modules that use it, `...` is no axis for one scan and one axis for a stack.
A single scan thus runs the same code as a batch, without paying for the batch's bookkeeping.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.matching.readings import Indices, Readings
from locant.survey.scans import Floats
from locant_common.readings import WEAKEST_DBM

Singles = NDArray[np.float32]

# A lift is dB above this, a little below the weakest reading of an ordinary radio.
FLOOR_DBM = -105.0
# A power is 1 at this lift, which is −30 dBm. Squaring the lift makes strong signals count.
FULL_LIFT_DB = 75.0
# Two readings' phasors agree fully when equal, and not at all when 16 dB apart.
RADIANS_PER_DB = 0.1
# A stack of this many readings times candidates keeps its work within a processor's cache.
_STACK_CELLS = 144_000
_STACK_SCANS = 375


def lift_of(dbm: Floats) -> Singles:
    """NaN becomes 0."""
    return np.fmax(dbm - FLOOR_DBM, 0, dtype=np.float32)


# Looking a reading up is faster than computing with it. Readings are negative, and so are the
# indices: step 0 is 0 dBm, and the last is just below it.
_STEPS_PER_DB = 16
_LIFTS = lift_of(np.roll(np.arange(WEAKEST_DBM * _STEPS_PER_DB, 1), 1) / _STEPS_PER_DB)
_POWERS = (_LIFTS / FULL_LIFT_DB) ** 2
_TERMS = np.array([np.ones_like(_LIFTS), _POWERS, _POWERS**2, _LIFTS])
_PHASORS = np.exp(-1j * RADIANS_PER_DB * _LIFTS)


class Signal(NamedTuple):
    """Each field is (..., readings). A source that the survey never heard has no weight."""

    columns: Indices
    terms: Singles  # (4, ..., readings): 1, the power, its square, and the lift.
    phasor: NDArray[np.complex64]  # The lift as an angle. A radio's gain turns all of them alike.
    weight: Singles  # Of the heard sources.
    excused: Singles | None  # The weight of the unmeasured ones, if there are any.

    @classmethod
    def of(cls, columns: Indices, dbm: Floats, source_weight: Singles) -> Self:
        weight, excused = source_weight[columns], None
        unmeasured = np.isnan(dbm)
        if np.count_nonzero(unmeasured):
            excused = weight * unmeasured
            weight -= excused
            dbm = np.where(unmeasured, FLOOR_DBM, dbm)
        steps = (dbm * _STEPS_PER_DB).astype(np.intp)
        return cls(columns, _TERMS.take(steps, 1), _PHASORS[steps], weight, excused)


def stacks(readings: Readings, candidates: int) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Row numbers, columns and dBm of scans of like length, padded with nothing from nowhere."""
    counts = np.diff(readings.starts)
    order = counts.argsort(kind="stable")
    widths = np.maximum(counts[order], 1)
    columns, dbm = np.append(readings.columns, -1), np.append(readings.dbm, FLOOR_DBM)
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


def dot(weights: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """Sum (..., n) values, or several such, by (..., n) real weights."""
    total: NDArray[Any] = values.dot(weights) if weights.ndim == 1 else np.vecdot(weights, values)
    return total
