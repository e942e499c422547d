"""Array types, and grouping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Singles = NDArray[np.float32]
Positions = NDArray[np.complex128]  # x + iy, in metres.


def numbered_rows(*keys: NDArray[Any]) -> Indices:
    """Number the distinct combinations of some parallel arrays, in sorted order."""
    order = np.lexsort(keys[::-1])
    is_new = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    numbers = np.zeros(len(order), np.intp)
    numbers[order[1:]] = is_new.cumsum()
    return numbers


def groups(numbers: Indices) -> list[Indices]:
    """The indices that hold each distinct number, in rising order of both."""
    order = numbers.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1) if len(order) else []
