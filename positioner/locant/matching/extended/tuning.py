"""Choose a site's blend, and calibrate its fixes, on its own cross-validation."""

from itertools import product

import numpy as np

from locant.matching.extended.blend import Blend
from locant.matching.extended.calibration import Calibration, misfit_of, odds_of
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
    evidence = trials.evidence
    weights, cost = blend.weigh(evidence.sums)
    misfit = misfit_of(evidence, cost)
    estimate = estimator.estimate(evidence.points, weights, np.inf)
    fitted = Calibration(usual_misfit=float(np.quantile(misfit, 0.9)))

    placed = np.isfinite(error_m := _errors_m(estimator, estimate, trials.truth))
    if placed.any():
        usual_m = float(np.median(error_m[placed]))
        torn_m = TORN * float(np.quantile(error_m[placed], COVERAGE))
        fitted = fitted._replace(torn_m=torn_m, least_spread_m=usual_m / 2, radius_scale=1.0)
        estimate = estimator.estimate(evidence.points, weights, torn_m)
        ratio = _errors_m(estimator, estimate, trials.truth) / fitted.radius_m(estimate, misfit)
        fitted = fitted._replace(radius_scale=float(np.quantile(ratio[placed], COVERAGE)))

    testable = _testable(estimator, trials.truth)
    right = _right(estimator, estimate, trials.truth)
    slope, offset = _logistic(
        np.log(odds_of(estimate.share + 0 * right))[testable], right[testable]
    )
    return fitted._replace(confidence_slope=slope, confidence_offset=offset)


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
        weights = tried.weigh(trials.evidence.sums)[0]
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
    default = np.array([Calibration().confidence_slope, Calibration().confidence_offset])
    pull = np.diag([30.0, 10.0])
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    fit = default
    for _ in range(30):
        chance = 1 / (1 + np.exp(-inputs @ fit))
        gradient = (right - chance) @ inputs - pull @ (fit - default)
        step = np.linalg.solve((inputs.T * chance * (1 - chance)) @ inputs + pull, gradient)
        fit = fit + step / max(1, 5 * np.abs(step).max())
    return max(float(fit[0]), 0.05), float(fit[1])
