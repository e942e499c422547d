"""The search index: the signal model, laid out so that a scan reads only what it needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from locant.matching.extended.partition import EMPTY, leaves
from locant.matching.extended.query import Query
from locant.matching.extended.stacks import summed
from locant.model.arrays import Indices, Singles
from locant.model.constants import Constants
from locant.model.scorer import expected_powed, hearing_cost, width_db2
from locant.model.signal_model import Fingerprints, SignalModel
from locant.survey.scans import Floats

# The planes of `SearchIndex.cells`. The last is there only if the model has unmeasured entries.
# A heard source's cost in Eq. 9 is log(WIDTH + residual²) + OFFSET.
MEAN, WIDTH, DETECTION, EXPECTED_POWED, OFFSET, MEASURED = range(6)

_FEWEST_OPENED = 6  # Leaves. By measurement, fewer lose accuracy on a map of large leaves.
_GATHERED = 40_000  # Phasors at a time: by measurement, so many stay in a processor's cache.
# By measurement, a matrix product over all sources is quicker than a gather up to so many.
_DENSE_SOURCES_PER_READING = 6
_ENTRIES_AT_A_TIME = 100_000  # Bounds the memory for compiling, beyond the index itself.
_UNMEASURED_WIDTH_DB2 = 1e12  # So wide that no reading costs anything.

Phasors = NDArray[np.complex64]


@dataclass(frozen=True, slots=True)
class SearchIndex:
    """A leaf is a few neighbouring points of one SEC cluster.

    A source has a block of values in each leaf where the model has entries for it, and block 0,
    which says "never heard", in the others.
    """

    constants: Constants
    point: Indices  # (leaves, slots). An empty slot repeats the first, with no prior.
    log_prior: Floats  # Of each of the slots.
    block: NDArray[np.int32]  # (sources + 1, leaves). The last row is for foreign sources.
    cells: Singles  # (planes, blocks, slots)
    # (3, leaves, slots): over the sources in service, the weighted sums of the detection
    # probability, the expected powed RSS, and its square.
    totals: Singles
    phasors: Phasors  # (sources + 1, leaves): the mean RSS as an angle (Eq. 17).
    silence_cost: Singles  # (leaves,): the search's cost of hearing nothing.
    measured_share: Singles | None  # (sources + 1, leaves), unless it is 1 throughout.
    opened: int  # How many leaves a search opens.
    # The leaves with coordinates, if others have none. They get half of those opened, or a room's
    # many scans would crowd them out.
    placed: Indices | None

    @classmethod
    def compile(cls, model: SignalModel, counted_weight: Singles, full_search: bool) -> Self:
        c, point = model.constants, leaves(model.places, len(model.sources))
        (count, slots), filled = point.shape, point != EMPTY
        size = filled.sum(axis=1, dtype=np.float32)
        slot_of = np.zeros(len(model.places), np.int32)
        slot_of[point[filled]] = np.flatnonzero(filled)
        block, cells, totals = _laid_out(model, slot_of, point.shape, counted_weight)

        length, angle = (
            cells[DETECTION] ** c.search_detection_exponent,
            c.radians_per_db * cells[MEAN],
        )
        phasors = (np.vecdot(length, np.cos(angle)) + 1j * np.vecdot(length, np.sin(angle)))[block]
        phasors /= size
        measured_share = None
        if len(cells) > MEASURED:
            measured_share = 1 - (1 - cells[MEASURED]).sum(axis=1)[block] / size

        readings = model.entries.detection.sum() / len(model.places)
        candidates = int(np.clip(c.comparisons / max(readings, 1), *c.candidates))
        placed = np.flatnonzero(model.places.has_coordinates[point[:, 0]])
        return cls(
            c,
            np.where(filled, point, point[:, :1]),
            np.where(filled, np.log(model.prior[point]), -np.inf),
            block,
            cells,
            totals,
            phasors,
            c.search_silence_cost * totals[0].sum(axis=1) / size,
            measured_share,
            count if full_search else min(max(candidates // slots, _FEWEST_OPENED), count),
            placed if 0 < len(placed) < count else None,
        )

    @property
    def candidates(self) -> int:
        return self.opened * int(self.point.shape[1])

    def search(self, query: Query) -> Indices:
        """The (..., opened) likeliest leaves (Eq. 17).

        One product rewards each reading that is near its expected value. A radio's gain only
        turns the product, so its length is what counts.
        """
        c, columns = self.constants, query.columns
        agreement = self._agreement(columns, query.phasor)
        agreement += c.gain_prior_readings
        cost: Singles = self.silence_cost - np.abs(agreement)
        if query.uncounted is not None:
            expected = np.abs(self.phasors.take(columns, 0))
            cost -= c.search_silence_cost * summed(query.uncounted, expected)
        if self.measured_share is not None:  # Scaled up to all the heard sources, as in Eq. 11.
            prior = c.unmeasured_prior_readings
            cost *= query.weight.sum(axis=-1, keepdims=True) + prior
            cost /= summed(query.weight, self.measured_share.take(columns, 0)) + prior
        if self.placed is not None:
            best = cost.take(self.placed, -1).argsort()[..., : self.opened // 2]
            np.put_along_axis(cost, self.placed[best], -np.inf, -1)
        return cost.argpartition(self.opened - 1)[..., : self.opened]

    def _agreement(self, columns: Indices, phasor: Phasors) -> Phasors:
        """The sum over a scan's readings of their phasors times each leaf's."""
        if columns.ndim == 1:
            return summed(phasor, self.phasors.take(columns, 0))
        scans, readings = columns.shape
        if len(self.phasors) < _DENSE_SOURCES_PER_READING * readings:
            dense = np.zeros((scans, len(self.phasors)), np.complex64)
            np.put_along_axis(dense, columns, phasor, 1)  # Only foreign sources repeat, with 0.
            return dense @ self.phasors
        step = 1 + _GATHERED // (1 + readings * len(self.point))
        parts = (slice(first, first + step) for first in range(0, scans, step))
        return np.concatenate([summed(phasor[p], self.phasors.take(columns[p], 0)) for p in parts])

    def read(self, columns: Indices, opened: Indices) -> Singles:
        """The (planes, ..., readings, candidates) cells."""
        blocks = self.block.take((columns * len(self.point))[..., None] + opened[..., None, :])
        return self.cells.take(blocks, 1, mode="clip").reshape(
            len(self.cells), *columns.shape, self.candidates
        )


def _laid_out(
    model: SignalModel, slot_of: NDArray[np.int32], shape: tuple[int, ...], counted_weight: Singles
) -> tuple[NDArray[np.int32], Singles, Singles]:
    """The index's `block`, `cells` and `totals`, given each point's slot among (leaves, slots)."""
    c, entries, (count, slots) = model.constants, model.entries, shape
    block = np.zeros((len(model.sources) + 1, count), np.int32)
    block[entries.source, slot_of[entries.point] // slots] = 1
    used = np.flatnonzero(block)
    block.ravel()[used] = np.arange(1, len(used) + 1)
    planes = MEASURED + (not entries.evidence.all())
    cells = np.empty((planes, len(used) + 1, slots), np.float32)
    cells[:] = _planes(Fingerprints.never_heard((1, 1), c), c)[:planes]
    totals = np.zeros((3, count * slots), np.float32)
    for first in range(0, len(entries.point), _ENTRIES_AT_A_TIME):
        part = entries.take(slice(first, first + _ENTRIES_AT_A_TIME))
        point, source = part.point, part.source
        leaf, slot = np.divmod(slot_of[point], slots)
        found = _planes(Fingerprints(*part[2:]), c)
        cell = block[source, leaf].astype(np.intp) * slots + slot
        for plane, column in zip(cells, found, strict=False):
            plane.ravel()[cell] = column
        terms = found[DETECTION], found[EXPECTED_POWED], found[EXPECTED_POWED] ** 2
        for total, term in zip(totals, terms, strict=True):
            total += np.bincount(slot_of[point], counted_weight[source] * term, len(total))
    return block, cells, totals.reshape(3, *shape)


def _planes(values: Fingerprints, c: Constants) -> Singles:
    measured = values.evidence > 0
    width = np.where(measured, width_db2(values, c), _UNMEASURED_WIDTH_DB2)
    offset = hearing_cost(values, c) * measured - np.log(width)
    planes = [values.mean_dbm, width, values.detection, expected_powed(values, c), offset, measured]
    return np.array(planes, np.float32)
