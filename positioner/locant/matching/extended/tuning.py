"""Choose a site's blend, and calibrate its fixes, on its own cross-validation."""

from itertools import product

import numpy as np

from locant.matching.extended.blend import Blend
from locant.matching.extended.calibration import Calibration, Match, odds_of
from locant.matching.extended.estimate import Estimate, Estimator
from locant.matching.extended.trials import Trials
from locant.matching.readings import Indices
from locant.survey.scans import Floats

# Factors on the default blend: of its sharpness, of the distances' part, and of silence.
SHARPNESS = (0.6, 1.0, 1.6)
DISTANCES = (0.4, 1.0, 2.5)
SILENCE = (0.4, 1.0, 3.0)
# A blend's say grows by e for each such share of the loss that it saves, over 100 points.
EVIDENCE = 0.03
COVERAGE = 0.9
TORN = 1.2


def calibrate(estimator: Estimator, trials: Trials | None, blend: Blend) -> Calibration:
    if trials is None:
        return Calibration()
    truth, evidence = trials
    weights = blend.weigh(evidence.sums)
    match = Match.of(evidence, blend, weights)
    estimate = estimator.estimate(evidence.points, weights, np.inf)
    default = Calibration()
    usual_misfit = max(float(np.quantile(match.misfit, 0.9)), default.usual_misfit)
    fitted = Calibration(usual_misfit=usual_misfit)

    error_m = _errors_m(estimator, estimate, truth)
    if (placed := error_m > 0.01).any():
        usual_m, large_m = np.quantile(error_m[placed], [0.5, COVERAGE]).tolist()
        fitted = fitted._replace(torn_m=TORN * large_m, least_spread_m=usual_m / 2, radius_scale=1)
        estimate = estimator.estimate(evidence.points, weights, fitted.torn_m)
        ratio = _errors_m(estimator, estimate, truth) / fitted.radius_m(estimate, match)
        fitted = fitted._replace(radius_scale=float(np.quantile(ratio[placed], COVERAGE)))

    testable = _testable(estimator, truth)
    log_odds = np.log(odds_of(np.broadcast_to(estimate.share, len(truth))))
    slope, offset = _logistic(log_odds[testable], _right(estimator, estimate, truth)[testable])
    return fitted._replace(confidence_slope=slope, confidence_scale=float(np.exp(offset)))


def best_blend(estimator: Estimator, trials: Trials | None) -> Blend:
    """An average of the blends tried, in which few points cannot move far from the default."""
    if trials is None:
        return Blend.of()
    truth, points = trials.truth, trials.evidence.points
    places = estimator.places
    factors = np.array(list(product(SHARPNESS, DISTANCES, SILENCE)))
    true_label = (places.level[points] == places.level[truth, None]) & (
        places.room[points] == places.room[truth, None]
    )
    by_label = np.isnan(places.xy_m[truth, 0])

    def blend(sharpness: float, distances: float, silence: float) -> Blend:
        return Blend.of(sharpness * (1.15 - 0.15 * distances), sharpness * distances, silence)

    def loss(tried: Blend) -> float:
        weights = tried.weigh(trials.evidence.sums)
        if by_label.mean() > 0.5:
            return float(np.mean((1 - np.vecdot(weights, true_label)) ** 2) + 0.02)
        error_m = _errors_m(estimator, estimator.estimate(points, weights, np.inf), truth)
        return float(np.nan_to_num(error_m).mean() + 0.01)

    losses = np.log([loss(blend(*each)) for each in factors])
    size = min(len(np.unique(truth)), 400) / 100
    say = np.exp((losses.min() - losses) * size**0.5 / EVIDENCE)
    return blend(*np.exp(say @ np.log(factors) / say.sum()).tolist())


def _errors_m(estimator: Estimator, estimate: Estimate, truth: Indices) -> Floats:
    """NaN where the truth or the estimate has no coordinates."""
    return np.asarray(np.abs(estimate.spot - estimator.places.xy_m[truth] @ [1, 1j]))


def _right(estimator: Estimator, estimate: Estimate, truth: Indices) -> np.ndarray:
    places = estimator.places
    room = (estimate.room == places.room[truth]) | ~estimator.named[estimate.room]
    return np.asarray((estimate.level == places.level[truth]) & room)


def _testable(estimator: Estimator, truth: Indices) -> np.ndarray:
    """A room or floor of one point cannot be found once that point is held out."""
    places = estimator.places
    label = places.level * len(places.rooms) + places.room
    return np.asarray(np.bincount(label)[label[truth]] > 1)


def _logistic(log_odds: Floats, right: np.ndarray) -> tuple[float, float]:
    """Slope and offset by Newton's method, pulled toward the defaults."""
    default = np.array([Calibration().confidence_slope, 0.0])
    pull = np.diag([30.0, 10.0])
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    fit = default
    for _ in range(30):
        chance = 1 / (1 + np.exp(-inputs @ fit))
        gradient = (right - chance) @ inputs - pull @ (fit - default)
        step = np.linalg.solve((inputs.T * chance * (1 - chance)) @ inputs + pull, gradient)
        fit = fit + step / max(1, 5 * np.abs(step).max())
    return max(float(fit[0]), 0.05), float(fit[1])
