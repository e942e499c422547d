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

Singles = NDArray[np.float32]

# A lift is dB above this, a little below the weakest reading of an ordinary radio.
FLOOR_DBM = -105.0
# A power is 1 at this lift, which is −30 dBm. Squaring the lift makes strong signals count.
FULL_LIFT_DB = 75.0
# Two readings' phasors agree fully when equal, and not at all when 16 dB apart.
RADIANS_PER_DB = 0.1
# A stack of this many readings keeps its work within a processor's cache.
_STACK_READINGS = 2048


def lift_of(dbm: Floats) -> Singles:
    """NaN becomes 0."""
    return np.fmax(dbm - FLOOR_DBM, 0, dtype=np.float32)


def power_of(lift: Singles) -> Singles:
    return lift * lift * FULL_LIFT_DB**-2


def phasor_of(lift: Singles) -> NDArray[np.complex64]:
    """The reading as an angle. Another radio's gain turns all of a scan's angles alike."""
    angle = lift * RADIANS_PER_DB
    phasor = np.empty(lift.shape, np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)  # Far faster than a complex exp.
    return phasor


class Signal(NamedTuple):
    """Each field is (..., readings). A source that the survey never heard has no weight."""

    columns: Indices
    lift: Singles
    power: Singles
    weight: Singles  # Of the heard sources.
    excused: Singles | None  # The weight of the unmeasured ones, if there are any.

    @classmethod
    def of(cls, columns: Indices, dbm: Floats, source_weight: Singles) -> Self:
        lift, weight, excused = lift_of(dbm), source_weight.take(columns), None
        unmeasured = np.isnan(dbm)
        if np.count_nonzero(unmeasured):
            excused = weight * unmeasured
            weight -= excused
        return cls(columns, lift, power_of(lift), weight, excused)


def stacks(readings: Readings) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Row numbers, columns and dBm of scans of like length, padded with nothing from nowhere."""
    counts = np.diff(readings.starts)
    order = counts.argsort(kind="stable")
    widths = np.maximum(counts[order], 1)
    columns, dbm = np.append(readings.columns, -1), np.append(readings.dbm, FLOOR_DBM)
    first = 0
    while first < len(order):
        ahead = widths[first : first + _STACK_READINGS // 8]
        size = max(1, np.count_nonzero(ahead * np.arange(1, len(ahead) + 1) <= _STACK_READINGS))
        rows, lanes = order[first : first + size], np.arange(ahead[size - 1])
        cells = np.where(lanes < counts[rows, None], readings.starts[rows, None] + lanes, -1)
        yield rows, columns.take(cells), dbm.take(cells)
        first += size


def pick(values: NDArray[Any], index: Indices) -> NDArray[Any]:
    """`take_along_axis` on the last axis, at a fraction of its cost."""
    if values.ndim > 1:
        width = values.shape[-1]
        index = index + np.arange(0, values.size, width).reshape(-1, *[1] * (index.ndim - 1))
    return values.take(index)
