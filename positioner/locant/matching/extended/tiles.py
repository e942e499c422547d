"""The smoothed map, cut into tiles, and the search for a scan's candidates in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from locant.matching.extended.signal import Signal, Singles, phasor_of, pick
from locant.matching.readings import Indices

# What is known of a source at a point.
LIFT, CHANCE, POWER, SURPRISE, PRECISION = range(5)
# In the search, the cost of a source that is expected and not heard, against 1 for a match.
SILENCE = 0.25
# How far the search forgives a gain: at 1, only the differences between readings would count.
GAIN_FORGIVEN = 0.6


@dataclass(frozen=True, slots=True)
class Tiles:
    """A tile is a SEC cluster, or a piece of a large one. Each has as many slots for points.

    A source has a run of values in each tile where it is heard, and run 0, which says "never
    heard", in the others. So memory follows what is heard, and a fix reads only what it heard.
    """

    source_weight: Singles  # (sources + 1,). The last, column −1, stands for any other source.
    run: NDArray[np.int32]  # (sources + 1, tiles)
    cells: Singles  # (5, runs × width), by the names above.
    phasors: NDArray[np.complex64]  # (runs, width): the lift as an angle, the chance as a length.
    tile_phasors: NDArray[np.complex64]  # (sources + 1, tiles): their means.
    point: Indices  # (slots,)
    # (4, slots): over all sources, the weighted chance, power and squared power; the log prior.
    totals: Singles
    silence: Singles  # (tiles, width): the search's cost of hearing nothing; infinite if empty.
    tile_silence: Singles
    searched: int  # How many tiles a search opens.
    candidates: int

    def search(self, signal: Signal) -> Indices:
        """The (..., candidates) slots that are likeliest, by tile and then by point."""
        scan = phasor_of(signal.lift) * signal.weight
        count, width = self.silence.shape
        if count == 1:
            phasors = self.phasors.take(self.run.take(signal.columns), axis=0)
            return _best(scan, signal, phasors, self.silence[0], self.candidates)
        phasors = self.tile_phasors.take(signal.columns, axis=0)
        tiles = _best(scan, signal, phasors, self.tile_silence, self.searched)
        phasors = self.phasors.take(self._runs(signal.columns, tiles), axis=0)
        phasors = phasors.reshape(*scan.shape, self.searched * width)
        silence = self.silence.take(tiles, axis=0).reshape(*scan.shape[:-1], -1)
        tile, lane = np.divmod(_best(scan, signal, phasors, silence, self.candidates), width)
        return np.asarray(pick(tiles, tile) * width + lane)

    def read(self, columns: Indices, slots: Indices) -> Singles:
        """The (5, ..., readings, slots) cells."""
        count, width = self.silence.shape
        if count == 1:
            runs, lanes = self.run.take(columns, axis=0), slots
        else:
            tiles, lanes = np.divmod(slots, width)
            runs = self._runs(columns, tiles)
        return self.cells.take(runs * width + lanes[..., None, :], axis=1)

    def _runs(self, columns: Indices, tiles: Indices) -> NDArray[np.int32]:
        return self.run.take((columns * len(self.silence))[..., None] + tiles[..., None, :])


def _best(
    scan: NDArray[np.complex64],
    signal: Signal,
    phasors: NDArray[np.complex64],
    silence: Singles,
    count: int,
) -> Indices:
    """One product rewards each reading that is near its expected value, whatever the gain."""
    agreement = np.vecmat(scan, phasors)
    cost = silence - GAIN_FORGIVEN * np.abs(agreement) - (1 - GAIN_FORGIVEN) * agreement.real
    if signal.excused is not None:
        cost -= SILENCE * np.vecmat(signal.excused, np.abs(phasors))
    return cost.argpartition(count - 1)[..., :count]
