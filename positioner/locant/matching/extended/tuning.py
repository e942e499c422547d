"""Choose a site's blend by its own cross-validation."""

from itertools import product

import numpy as np

from locant.matching.extended.blend import Blend
from locant.matching.extended.estimate import Estimator
from locant.matching.extended.trials import Trials

# Factors on the usual blend: of its sharpness, of the distances' part, and of silence.
FACTORS = np.array(list(product((0.6, 1.0, 1.6), (0.4, 1.0, 2.5), (0.4, 1.0, 3.0))))
# A blend's say grows by e for each such share of the loss that it saves, over 100 points.
SAVING = 0.03
# Real scans are nearer to a surveyed point than held-out ones are, and deserve sharper weights.
NEARER = 1.2


def best_blend(estimator: Estimator, trials: Trials | None) -> Blend:
    """An average of the blends tried, in which few points cannot move far from the usual one."""
    if trials is None:
        return Blend.of()
    places, truth, points = estimator.places, trials.truth, trials.evidence.points
    by_room = np.isnan(places.xy_m[truth, 0]).mean() > 0.5
    true_room = places.room[points] == places.room[truth, None]

    def loss(blend: Blend) -> float:
        """With a floor, so that a survey without errors prefers no blend."""
        weights = blend.weigh(trials.evidence.sums)
        if by_room:
            return float(np.mean((1 - np.vecdot(weights, true_room)) ** 2)) + 0.02
        spot = estimator.estimate(points, weights, np.inf).spot
        return float(np.nan_to_num(trials.errors_m(places, spot)).mean()) + 0.01

    losses = np.log([loss(_blend(*each)) for each in FACTORS])
    hundreds = min(len(np.unique(truth)), 400) / 100
    say = np.exp((losses.min() - losses) * hundreds**0.5 / SAVING)
    sharpness, distances, silence = np.exp(say @ np.log(FACTORS) / say.sum()).tolist()
    return _blend(NEARER * sharpness, distances, silence)


def _blend(sharpness: float, distances: float, silence: float) -> Blend:
    return Blend.of(sharpness * (1.15 - 0.15 * distances), sharpness * distances, silence)
