"""What a positioning method is."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from locant.matching.fix import Fix
from locant.matching.readings import Readings


class Matches(NamedTuple):
    """Each scan's fix, and the reference points that speak for it."""

    fixes: list[Fix]
    points: NDArray[np.intp]  # (scans, k)
    weights: NDArray[np.float64]  # (scans, k), in proportion to each point's likelihood.


class Method(Protocol):
    """Built from a `RadioMap` and `full_search`, by what `names.HOMES` points to."""

    def match(self, readings: Readings) -> Matches:
        """Match one or more scans, each of which heard a source that the survey heard."""
