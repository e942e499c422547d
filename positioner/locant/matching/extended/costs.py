"""How unlike a scan each candidate is: a likelihood, and the three distances."""

from typing import NamedTuple

import numpy as np

from locant.matching.extended.signal import Signal, Singles
from locant.matching.extended.tiles import CHANCE, LIFT, POWER, PRECISION, SURPRISE, Tiles
from locant.matching.readings import Indices

# The gain is shrunk toward 0 as if this many more readings had matched exactly.
GAIN_SHRINK = 1.0
GAIN_COST = 0.004  # Per dB².
# Keeps a close match of a few readings, which may be luck, from taking all the weight.
BASE_COST = 1.3
BASE_COST_PER_READING = 0.1
# Of a source that is expected and not heard: by its chance, and by its power.
MISSING_CHANCE = 0.1
MISSING_POWER = 0.06


class Costs(NamedTuple):
    """Each is (..., candidates), and above 0."""

    heard: Singles  # The negative log-likelihood of what was heard,
    silent: Singles  # and of what was not.
    euclidean: Singles  # Squared.
    sorensen: Singles  # Manhattan, as a share of both fingerprints' sum.
    cosine: Singles
    log_prior: Singles


def costs_of(tiles: Tiles, signal: Signal, slots: Indices) -> Costs:
    cells, weight = tiles.read(signal.columns, slots), signal.weight
    chance, power = cells[CHANCE], cells[POWER]
    all_chance, all_power, all_square, log_prior = tiles.totals.take(slots, axis=1)
    if (excused := signal.excused) is not None:
        all_chance -= np.vecmat(excused, chance)
        all_power -= np.vecmat(excused, power)
        all_square -= np.vecmat(excused, power * power)
    heard_chance, heard_power, surprise = np.vecmat(weight, cells[CHANCE : SURPRISE + 1])

    gap_db = signal.lift[..., None] - cells[LIFT]
    gain_db = np.vecmat(weight, gap_db * chance) / (heard_chance + GAIN_SHRINK)
    gap_db -= gain_db[..., None, :]
    gap_db *= gap_db
    gap_db *= cells[PRECISION]
    gap_db += 1
    misfit = np.vecmat(weight, np.log(gap_db, out=gap_db))  # Student's t.
    heard = misfit + surprise + GAIN_COST * gain_db * gain_db + BASE_COST
    silent = MISSING_CHANCE * (all_chance - heard_chance) + MISSING_POWER * (
        all_power - heard_power
    )

    weighted = weight * signal.power
    scan_sum = np.vecdot(weight, signal.power)[..., None] + _TINY
    scan_square = np.vecdot(weighted, signal.power)[..., None] + _TINY
    dot = np.vecmat(weighted, power)
    shared = np.vecmat(weight, np.minimum(power, signal.power[..., None], out=power))
    euclidean = all_square + scan_square - 2 * dot
    sorensen = 1.01 - 2 * shared / (scan_sum + all_power)
    cosine = 1.003 - dot / np.sqrt(scan_square * all_square)
    return Costs(heard, silent, euclidean, sorensen, cosine, log_prior)


_TINY = 1e-3
