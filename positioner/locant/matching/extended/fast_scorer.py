"""`model/scorer.py` for a scan's candidates only, from the heard sources only.

Each cost of Eqs. 9 and 10 is linear in a few sums, or is a ratio of two that are. What silent
sources add is the index's total over all sources, less the heard ones' part.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from locant.matching.extended.index import (
    DETECTION,
    EXPECTED_POWED,
    MEAN,
    MEASURED,
    WIDTH,
    SearchIndex,
)
from locant.matching.extended.query import POWED, POWED_SQUARE, RSS_DBM, QueryTables
from locant.matching.extended.stacks import dot, summed
from locant.model.arrays import Indices, Singles
from locant.model.constants import Constants
from locant.model.signal_model import SignalModel
from locant.survey.scans import Floats


class Sums(NamedTuple):
    """The rows of `Scored.sums`, weighted by source. a is the scan's powed RSS, b the point's."""

    # Over the heard sources, in the order of the index's planes.
    log_width: Singles  # log(width + residual²)
    lesser_powed: Singles  # min(a, b)
    heard_detection: Singles
    heard_b: Singles
    offset: Singles
    # Over the heard and the silent sources, in the order of the index's totals.
    detection: Singles
    b: Singles
    b_square: Singles
    # Over the heard sources, in the order of the query's terms.
    readings: Singles
    a: Singles
    a_square: Singles
    # And the rest.
    a_dot_b: Singles
    norms: Singles  # |a| |b|
    gain_db: Singles
    gain_db2: Singles
    one: Singles


_ROW: Any = Sums._make(range(len(Sums._fields)))
_PLANES = slice(_ROW.log_width, _ROW.detection)
_TOTALS = slice(_ROW.detection, _ROW.readings)
_TERMS = slice(_ROW.readings, _ROW.a_dot_b)


class Scored(NamedTuple):
    """A scan's candidates. Arrays are (..., candidates) unless they say otherwise."""

    points: Indices
    weights: Floats  # Eq. 11. They sum to 1.
    sums: Singles  # (len(Sums), ..., candidates)
    heard: Singles  # (...): the weight of the known sources that were heard; about their number.
    foreign_square: Singles  # (...): the sum of a² over the sources that the survey never heard.


@dataclass(frozen=True, slots=True)
class FastScorer:
    tables: QueryTables
    index: SearchIndex
    is_foreign: Singles  # 1 for each source without weight.
    costs: Singles  # (costs, len(Sums)). The first is the likelihood's.
    exponents: Floats  # Of each of those in a weight.

    @classmethod
    def of(cls, model: SignalModel, full_search: bool = False) -> Self:
        tables = QueryTables.of(model)
        index = SearchIndex.compile(model, tables.counted_weight, full_search)
        return cls(tables, index, (tables.weight == 0).astype(np.float32), *_costs(model.constants))

    def score(self, columns: Indices, dbm: Floats) -> Scored:
        index, query = self.index, self.tables.query(columns, dbm)
        c, weight, terms = index.constants, query.weight, query.terms
        opened = index.search(query)
        shape = *weight.shape[:-1], -1
        points = index.point.take(opened, 0).reshape(shape)
        log_weights = index.log_prior.take(opened, 0).reshape(shape)
        cells = index.read(columns, opened)
        residual_db, detection, b = cells[MEAN], cells[DETECTION], cells[EXPECTED_POWED]
        sums = np.empty((len(Sums._fields), *points.shape), np.float32)

        sums[_TOTALS] = index.totals.take(opened, 1).reshape(3, *shape)
        if query.uncounted is not None:
            sums[_TOTALS] -= summed(query.uncounted, np.array([detection, b, b * b]))
            np.maximum(sums[_TOTALS], 0, out=sums[_TOTALS])

        own = dot(weight, terms[:RSS_DBM])
        if len(cells) > MEASURED:
            sums[_TERMS] = summed(weight * terms[:RSS_DBM], cells[MEASURED])
            prior = c.unmeasured_prior_readings
            scale = (own[0, ..., None] + prior) / (sums[_ROW.readings] + prior)
            log_weights -= (c.likelihood_exponent + c.euclidean_exponent) * np.log(scale)
        else:
            sums[_TERMS] = own[..., None]

        # Eq. 8.
        np.subtract(terms[RSS_DBM, ..., None], residual_db, residual_db)
        gain_db = summed(weight, residual_db * detection)
        gain_db /= summed(weight, detection) + c.gain_prior_readings
        sums[_ROW.gain_db] = gain_db
        np.multiply(gain_db, gain_db, sums[_ROW.gain_db2])

        # In place: the first two planes become the terms of the first two sums.
        residual_db -= gain_db[..., None, :]
        residual_db *= residual_db
        residual_db += cells[WIDTH]
        np.log(residual_db, residual_db)
        np.minimum(b, terms[POWED, ..., None], out=cells[WIDTH])
        sums[_PLANES] = summed(weight, cells[:MEASURED])
        sums[_ROW.a_dot_b] = summed(weight * terms[POWED], b)
        np.sqrt(sums[_ROW.a_square] * sums[_ROW.b_square], sums[_ROW.norms])
        sums[_ROW.one] = 1

        # Eq. 11.
        log_costs = np.log(self.costs.dot(sums.reshape(len(sums), -1)))
        log_weights -= self.exponents.dot(log_costs).reshape(shape)
        weights = np.exp(log_weights)
        weights /= np.add.reduce(weights, -1)[..., None]
        foreign_square = dot(self.is_foreign[columns], terms[POWED_SQUARE])
        return Scored(points, weights, sums, own[0], foreign_square)

    def gains_db(self, scored: Scored) -> Singles:
        """The full gain at each candidate."""
        sums = scored.sums
        return np.asarray(self.full_gain_db(sums[_ROW.gain_db], sums[_ROW.readings]))

    def full_gain_db(self, gain_db: Any, readings: Any) -> Any:
        """Eq. 8's gain, with the pull of its prior undone."""
        return gain_db * (1 + self.index.constants.gain_prior_readings / (readings + 1e-6))


def _costs(c: Constants) -> tuple[Singles, Floats]:
    s = Sums(*np.eye(len(Sums._fields), dtype=np.float32))
    likelihood = c.base_cost * s.one + c.gain_cost_per_db2 * s.gain_db2
    likelihood += s.log_width + s.offset + c.reading_cost * s.readings
    likelihood += c.silence_cost * (s.detection - s.heard_detection)
    likelihood += c.silence_cost_powed * (s.b - s.heard_b)
    tiny = c.euclidean_offset * s.one
    both = s.a + s.b + tiny
    costs, exponents = zip(
        (likelihood, c.likelihood_exponent),
        (s.a_square + s.b_square - 2 * s.a_dot_b + tiny, c.euclidean_exponent),
        # Sørensen's distance, as |a − b| = a + b − 2 min(a, b), and its denominator.
        ((1 + c.sorensen_offset) * both - 2 * s.lesser_powed, c.sorensen_exponent),
        (both, -c.sorensen_exponent),
        # The cosine distance, and its denominator.
        ((1 + c.cosine_offset) * s.norms - s.a_dot_b + tiny, c.cosine_exponent),
        (s.norms + tiny, -c.cosine_exponent),
        strict=True,
    )
    return np.array(costs, np.float32), np.array(exponents)
