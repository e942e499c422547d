"""What the map says of a scan, before anything that is tuned to the site."""

from typing import NamedTuple, Self

import numpy as np

from locant.matching.extended.costs import BASE_COST, Costs, costs_of
from locant.matching.extended.signal import Signal, Singles
from locant.matching.extended.tiles import Tiles
from locant.matching.readings import Indices
from locant.survey.scans import Floats


class Evidence(NamedTuple):
    points: Indices  # (..., candidates)
    costs: Costs
    heard: Singles  # The weight of the known sources that were heard: about their number.
    misfit: Singles  # The best candidate's cost per such source.
    familiar: Singles  # The share of the scan's squared power that is from known sources.
    loudness: Singles  # That squared power.

    @classmethod
    def of(cls, tiles: Tiles, columns: Indices, dbm: Floats) -> Self:
        signal = Signal.of(columns, dbm, tiles.source_weight)
        slots = tiles.search(signal)
        costs = costs_of(tiles, signal, slots)
        heard = np.add.reduce(signal.weight, axis=-1)
        misfit = (np.minimum.reduce(costs.heard, axis=-1) - BASE_COST + 0.5) / (heard + 2)
        square = signal.power * signal.power
        loudness = np.vecdot(np.sign(signal.weight), square)
        familiar = loudness / (np.add.reduce(square, axis=-1) + 1e-9)
        return cls(tiles.point.take(slots), costs, heard, misfit, familiar, loudness)
