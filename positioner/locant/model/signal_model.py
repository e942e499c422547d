"""What each source is like at each reference point (docs/model.md, Eq. 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.model.arrays import Flags, Indices, Singles
from locant.model.constants import Constants
from locant.model.places import Places
from locant.survey.scans import Floats
from locant.survey.sources import Source


class Entries(NamedTuple):
    """A table with one row for each pair of a point and a source, in order of point."""

    point: NDArray[np.int32]
    source: NDArray[np.int32]
    mean_dbm: Singles  # When the source is heard.
    variance_db2: Singles
    detection: Singles  # The probability of hearing it.
    evidence: Singles  # How many scans measured it at the points around; 0 is unmeasured.

    def take(self, rows: slice | Indices | Flags) -> "Entries":
        return Entries._make(column[rows] for column in self)

    def of_points(self, first: Any, last: Any) -> "Entries":
        return self.take(slice(*self.point.searchsorted(np.array([first, last + 1], np.int32))))

    @classmethod
    def concat(cls, parts: Sequence["Entries"]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Fingerprints(NamedTuple):
    """The model's values as arrays of one shape, such as (points, sources)."""

    mean_dbm: Singles
    variance_db2: Singles
    detection: Singles
    evidence: Singles

    @classmethod
    def never_heard(cls, shape: tuple[int, ...], constants: Constants) -> Self:
        values = constants.unexpected_dbm, constants.prior_variance_db2, 0, 1
        return cls._make(np.full(shape, value, np.float32) for value in values)


@dataclass(frozen=True, slots=True)
class SignalModel:
    """A pair without an entry is a source that was listened for at that point and never heard.

    So memory follows what is heard, and any source or area can be replaced without the rest.
    """

    constants: Constants
    sources: tuple[Source, ...]
    source_weight: Singles  # Eq. 7. It is 0 for a source that the survey never heard.
    places: Places  # In order of level.
    prior: Floats  # Of each point (Eq. 6).
    scans_nearby: Singles  # Each point's evidence for the sources that have no entry there.
    entries: Entries
    # For each level, a hash of all that its entries were fitted from.
    level_digests: tuple[bytes, ...] = ()

    def fingerprints(self, points: Indices | slice = slice(None)) -> Fingerprints:
        """Dense (points, sources) arrays for some points. Mind their size."""
        chosen = np.arange(len(self.places), dtype=np.int32)[points]
        dense = Fingerprints.never_heard((len(chosen), len(self.sources)), self.constants)
        dense.evidence[:] = self.scans_nearby[chosen, None]
        for row, point in enumerate(chosen):
            entries = self.entries.of_points(point, point)
            for values, column in zip(dense, entries[2:], strict=True):
                values[row, entries.source] = column
        return dense
