"""The part of a signal model that comes from placed sources, and not from a survey."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from locant.model.arrays import Indices
from locant.model.constants import Constants
from locant.model.signal_model import Entries, Fingerprints
from locant.survey.scans import Floats

_LEAST_DETECTION = 0.02  # A source that is expected less often is stored as never heard.


@dataclass(frozen=True, slots=True)
class Propagated:
    """The grid depends on the placements and the drawn rooms alone, so a recording keeps it."""

    digest: bytes  # Of those.
    spacing_m: float  # Of the placed sources.
    grid_size: int
    used: Indices  # The grid's points that the survey has not taken over,
    points: Indices  # and their numbers in the model.
    columns: Indices  # The placed sources' numbers in the model.

    def share(self, weights: Floats) -> float:
        """This part's, of a weight for each of the model's points."""
        return float(min(weights[self.points].sum() / (weights.sum() or 1), 1))


def entries_of(found: Fingerprints, points: Indices, sources: Indices) -> Entries:
    """Dense arrays as entries, in no order."""
    stored = (found.detection > _LEAST_DETECTION) | (found.evidence == 0)
    row, column = np.nonzero(stored)
    numbers = points[row].astype(np.int32), sources[column].astype(np.int32)
    return Entries(*numbers, *(values[stored].astype(np.float32) for values in found))


def merged(parts: Sequence[Entries]) -> Entries:
    """In order of point, as a model has them."""
    entries = Entries.concat(parts)
    return entries.take(np.lexsort((entries.source, entries.point)))


def blended(c: Constants, values: Iterable[tuple[str, float]], share: float) -> Constants:
    """The constants, with some moved this share of the way toward other values."""
    moved = {}
    for name, value in values:
        own = getattr(c, name)
        moved[name] = type(own)((1 - share) * own + share * value)  # A count stays whole.
    return replace(c, **moved)
