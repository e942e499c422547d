"""One scan, or a stack of them, in the terms of the search index."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.model.arrays import Flags, Indices, Singles
from locant.model.scorer import powed
from locant.model.signal_model import SignalModel
from locant.survey.scans import Floats
from locant_common.readings import WEAKEST_DBM

# Rows of `Query.terms`. Row 0 is all ones.
POWED, POWED_SQUARE, RSS_DBM = 1, 2, 3
_STEPS_PER_DB = 16  # Finer than any radio, and than any mean that a collector sends.


class Query(NamedTuple):
    """Each field is (..., readings). A source that the survey never heard has no weight."""

    columns: Indices
    terms: Singles  # With a first axis of four more, by the names above.
    phasor: NDArray[np.complex64]  # The RSS as an angle (Eq. 17), times the weight.
    weight: Singles  # Of the heard sources.
    # The index's totals count each source that is in service. This is the weight to take out of
    # them, if any: that of the unmeasured sources, less that of retired ones that were heard.
    uncounted: Singles | None


class QueryTables(NamedTuple):
    """Looking a reading up is faster than computing with it.

    Readings are negative, and so are the indices: step 0 is 0 dBm, and the last is just below it.
    """

    terms: Singles
    phasors: NDArray[np.complex64]
    weight: Singles  # (sources + 1,). The last, column −1, stands for any foreign source.
    counted_weight: Singles  # The same, but 0 for a source that is out of service.
    any_retired: bool

    @classmethod
    def of(cls, model: SignalModel) -> Self:
        c = model.constants
        steps = np.roll(np.arange(WEAKEST_DBM * _STEPS_PER_DB, 1), 1)
        rss_dbm = np.maximum(steps / _STEPS_PER_DB, c.noise_floor_dbm)
        terms = [np.ones_like(rss_dbm), powed(rss_dbm, c), powed(rss_dbm, c) ** 2, rss_dbm]
        phasors = np.exp(-1j * c.radians_per_db * rss_dbm).astype(np.complex64)
        weight = np.append(model.source_weight, np.float32(0))
        in_service: Flags = np.array([*(source.in_service() for source in model.sources), True])
        return cls(
            np.array(terms, np.float32), phasors, weight, weight * in_service, not in_service.all()
        )

    def query(self, columns: Indices, dbm: Floats) -> Query:
        weight, uncounted = self.weight[columns], None
        unmeasured = np.isnan(dbm)
        if np.count_nonzero(unmeasured) or self.any_retired:
            weight[unmeasured] = 0
            uncounted = self.counted_weight[columns] - weight
            dbm = np.where(unmeasured, WEAKEST_DBM, dbm)
        steps = (dbm * _STEPS_PER_DB).astype(np.intp)
        phasor = self.phasors[steps] * weight
        return Query(columns, self.terms.take(steps, 1), phasor, weight, uncounted)
