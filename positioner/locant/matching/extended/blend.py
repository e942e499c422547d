"""From a scan's sums to its candidates' weights: a likelihood, and the three distances."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locant.matching.extended.evidence import Sums
from locant.matching.extended.signal import Singles
from locant.survey.scans import Floats

# Keeps a close match of a few readings, which may be luck, from taking all the weight.
BASE_COST = 1.5
COST_PER_READING = 0.2
GAIN_COST = 0.0025  # Per dB².
# Of a source that is expected and not heard: by its chance, and by its power.
MISSING_CHANCE = 0.1
MISSING_POWER = 0.06
# The power of each cost in a candidate's weight.
LIKELIHOOD = 14.0
SORENSEN = 1.3
EUCLIDEAN = 0.45  # Of its square.
COSINE = 1.8


@dataclass(frozen=True, slots=True)
class Blend:
    """A candidate's weight is a product of powers of its costs.

    Only their ratios count, so a scan that fits badly everywhere is spread widely. Each cost is
    linear in the sums, or a ratio of two that are, so one matrix gives them all.
    """

    factors: Singles  # (factors, len(Sums)). The first is the likelihood's cost.
    powers: Floats

    @classmethod
    def of(cls, likelihood: float = 1.0, distances: float = 1.0, silence: float = 1.0) -> Self:
        """From multiples of the usual parts."""
        row = Sums(*np.eye(len(Sums._fields), dtype=np.float32))
        tiny = 5e-4 * row.one
        heard = row.misfit + row.surprise + GAIN_COST * row.gain_square
        heard += BASE_COST * row.one + COST_PER_READING * row.scan_count
        silent = MISSING_CHANCE * (row.all_chance - row.heard_chance)
        silent += MISSING_POWER * (row.all_power - row.heard_power)
        both = row.scan_power + row.all_power + tiny
        factors, powers = zip(
            (heard + silence * silent, likelihood * LIKELIHOOD),
            (row.scan_square + row.all_square - 2 * row.dot + tiny, distances * EUCLIDEAN),
            # Sørensen's distance is Manhattan's as a share of both fingerprints' sum.
            (1.01 * both - 2 * row.shared_power, distances * SORENSEN),
            (both, -distances * SORENSEN),
            (1.001 * row.norms - row.dot + tiny, distances * COSINE),
            (row.norms + tiny, -distances * COSINE),
            (row.crowding, 1.0),
            strict=True,
        )
        return cls(np.array(factors, np.float32), -np.array(powers))

    def weigh(self, sums: Singles) -> Floats:
        """The (..., candidates) weights, which sum to 1."""
        costs = self.factors.dot(sums.reshape(len(sums), -1))
        weights: Floats = np.exp(self.powers.dot(np.log(costs))).reshape(sums.shape[1:])
        weights /= np.add.reduce(weights, -1)[..., None]
        return weights
