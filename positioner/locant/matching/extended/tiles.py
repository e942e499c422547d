"""The smoothed map, cut into tiles, and the search for the tiles that a scan needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from locant.matching.extended.signal import Signal, Singles, summed
from locant.matching.readings import Indices

# What is known of a source at a point: its mean lift when heard, the squared width of Student's t
# about that, its chance of being heard, its mean power, and the cost of hearing it at all.
LIFT, WIDTH, CHANCE, POWER, SURPRISE = range(5)
# In the search, the cost of expecting a source, against 1 for hearing it as expected.
SILENCE = 0.06
# The search leans to no gain as if this many more readings had matched exactly.
NO_GAIN = 1.0
_GATHERED = 40_000  # Phasors at a time.

Phasors = NDArray[np.complex64]


@dataclass(frozen=True, slots=True)
class Tiles:
    """A tile is a few neighbouring points of one SEC cluster, repeated to fill its slots.

    A source has a run of values in each tile where it is heard, and run 0, which says "never
    heard", in the others. So memory follows what is heard, and a fix reads only what it heard.
    """

    source_weight: Singles  # (sources + 1,). The last, column −1, stands for any other source.
    foreign: Singles  # 1 where that weight is 0.
    run: NDArray[np.int32]  # (sources + 1, tiles)
    cells: Singles  # (5, runs, slots), by the names above.
    point: Indices  # (tiles, slots)
    # (5, tiles, slots): over all sources, the weighted chance, power and squared power, and the
    # last one's root; then how crowded the slot's surroundings are.
    totals: Singles
    # (sources + 1, tiles): the mean of the lifts as angles, with the chances as lengths.
    phasors: Phasors
    silence: Singles  # (tiles,): the search's cost of hearing nothing.
    opened: int  # How many tiles a search opens.
    # The tiles with coordinates, if others have none. They get half of those opened, or a room's
    # many scans would crowd them out.
    placed: Indices | None

    @property
    def candidates(self) -> int:
        return self.opened * int(self.point.shape[1])

    def search(self, signal: Signal) -> Indices:
        """The (..., opened) likeliest tiles.

        One product rewards each reading that is near its expected value. A radio's gain only
        turns the product, so its length is what counts.
        """
        agreement = self._agreement(signal.columns, signal.phasor * signal.weight)
        agreement += NO_GAIN
        cost: Singles = self.silence - np.abs(agreement)
        if signal.excused is not None:
            cost -= SILENCE * summed(signal.excused, np.abs(self.phasors.take(signal.columns, 0)))
        if self.placed is not None:
            best = cost.take(self.placed, -1).argsort()[..., : self.opened // 2]
            np.put_along_axis(cost, self.placed[best], -np.inf, -1)
        return cost.argpartition(self.opened - 1)[..., : self.opened]

    def _agreement(self, columns: Indices, phasor: Phasors) -> Phasors:
        """A few scans at a time, so that what is gathered stays in the processor's cache."""
        step = 1 + _GATHERED // (1 + columns.shape[-1] * len(self.point))
        if columns.ndim == 1 or len(columns) <= step:
            return summed(phasor, self.phasors.take(columns, 0))
        parts = (slice(first, first + step) for first in range(0, len(columns), step))
        return np.concatenate([self._agreement(columns[part], phasor[part]) for part in parts])

    def read(self, columns: Indices, tiles: Indices) -> Singles:
        """The (5, ..., readings, candidates) cells."""
        runs = self.run.take((columns * len(self.point))[..., None] + tiles[..., None, :])
        cells = self.cells.take(runs, 1)
        return cells.reshape(5, *columns.shape, self.candidates)
