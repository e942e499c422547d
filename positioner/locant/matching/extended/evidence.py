"""What the map says of a scan: its candidates, and the sums that all their costs are made of."""

from typing import NamedTuple, Self

import numpy as np

from locant.matching.extended.signal import Signal, Singles, dot, summed
from locant.matching.extended.tiles import CHANCE, LIFT, POWER, WIDTH, Tiles
from locant.matching.readings import Indices
from locant.survey.scans import Floats

# The gain is shrunk toward 0 as if this many more readings had matched exactly.
GAIN_SHRINK = 1.0


class Sums(NamedTuple):
    """The rows of `Evidence.sums`. Sources count by their weights."""

    # Over the heard sources.
    misfit: Singles  # Of the readings, less the gain, under Student's t. Add `surprise`.
    shared_power: Singles  # The lesser of the scan's and the point's.
    heard_chance: Singles
    heard_power: Singles
    surprise: Singles
    # Over all measured sources, as in `Tiles.totals`.
    all_chance: Singles
    all_power: Singles
    all_square: Singles
    norms: Singles  # Times the scan's own root.
    crowding: Singles
    # Of the scan alone.
    scan_count: Singles
    scan_power: Singles
    scan_square: Singles
    # And the rest.
    dot: Singles
    gain_square: Singles  # dB²
    one: Singles


_ROW = Sums._fields.index
_HEARD = slice(_ROW("misfit"), _ROW("surprise") + 1)
_TOTALS = slice(_ROW("all_chance"), _ROW("crowding") + 1)
_MEASURED = slice(_ROW("all_chance"), _ROW("all_square") + 1)
_OWN = slice(_ROW("scan_count"), _ROW("scan_square") + 1)
_ALL_SQUARE, _NORMS, _SCAN_SQUARE = map(_ROW, ("all_square", "norms", "scan_square"))
_DOT, _GAIN_SQUARE, _ONE = map(_ROW, ("dot", "gain_square", "one"))


class Evidence(NamedTuple):
    points: Indices  # (..., candidates)
    sums: Singles  # (len(Sums), ..., candidates)
    heard: Singles  # The weight of the known sources that were heard: about their number.
    foreign: Singles  # The squared power of the sources that the survey never heard.

    @classmethod
    def of(cls, tiles: Tiles, columns: Indices, dbm: Floats) -> Self:
        signal = Signal.of(columns, dbm, tiles.source_weight)
        weight, terms = signal.weight, signal.terms
        lift, scan_power = terms[3], terms[1]
        opened = tiles.search(signal)
        points = tiles.point.take(opened, 0).reshape(*weight.shape[:-1], -1)
        cells = tiles.read(columns, opened)
        gap_db, chance, power = cells[LIFT], cells[CHANCE], cells[POWER]
        sums = np.empty((len(Sums._fields), *points.shape), np.float32)

        sums[_TOTALS] = tiles.totals.take(opened, 1).reshape(5, *points.shape)
        if signal.excused is not None:
            sums[_MEASURED] -= summed(signal.excused, np.array([chance, power, power * power]))
            sums[_NORMS] = np.sqrt(np.maximum(sums[_ALL_SQUARE], 0))

        # In place: the first two planes become the terms of the first two sums.
        np.subtract(lift[..., None], gap_db, gap_db)
        gain_db = summed(weight, gap_db * chance)
        gain_db /= summed(weight, chance) + GAIN_SHRINK
        gap_db -= gain_db[..., None, :]
        gap_db *= gap_db
        gap_db += cells[WIDTH]
        np.log(gap_db, gap_db)
        np.minimum(power, scan_power[..., None], out=cells[WIDTH])
        sums[_HEARD] = summed(weight, cells)

        own = dot(weight, terms[:3])
        sums[_OWN] = own[..., None]
        sums[_NORMS] *= np.sqrt(sums[_SCAN_SQUARE])
        sums[_DOT] = summed(weight * scan_power, power)
        np.multiply(gain_db, gain_db, sums[_GAIN_SQUARE])
        sums[_ONE] = 1

        foreign = dot(tiles.foreign[columns], terms[2])
        return cls(points, sums, own[0], foreign)
