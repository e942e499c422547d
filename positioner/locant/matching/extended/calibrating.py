"""Fit a site's radius, confidence and limits of the unknown to its cross-validation."""

import numpy as np
from numpy.typing import NDArray

from locant.matching.extended.blend import Blend
from locant.matching.extended.calibration import Calibration, Match, odds_of
from locant.matching.extended.estimate import Estimator
from locant.matching.extended.trials import Trials
from locant.survey.scans import Floats

COVERAGE = 0.91  # A little over nine in ten: even roughened, a survey flatters itself.
TORN = 4.0  # Candidates that spread over this many usual errors may be in two places.
UNLIKE = 0.35  # Of the likeness that all but one scan in fifty reach.


def calibrate(
    estimator: Estimator, trials: Trials | None, blend: Blend, reach_m: float
) -> Calibration:
    """All but the confidence. `reach_m` is how far from the survey the map was filled in."""
    fitted = Calibration()
    fitted = fitted._replace(least_radius_m=max(fitted.least_radius_m, 2 / 3 * reach_m))
    if trials is None:
        return fitted
    places, points = estimator.places, trials.evidence.points
    weights = blend.weigh(trials.evidence.sums)
    match = Match.of(trials.evidence, blend, weights)
    fitted = fitted._replace(
        usual_misfit=max(float(np.quantile(match.misfit, 0.9)), fitted.usual_misfit),
        least_likeness=UNLIKE * float(np.quantile(match.likeness, 0.02)),
    )

    # The best candidate's error, which unlike a mean's is small even where two places are alike.
    best = points[np.arange(len(points)), weights.argmax(axis=1)]
    error_m = trials.errors_m(places, places.xy_m[best] @ [1, 1j])
    if (placed := error_m > 0).any():
        usual_m = float(np.median(error_m[placed]))
        fitted = fitted._replace(torn_m=TORN * usual_m, least_spread_m=0.4 * usual_m)
    estimate = estimator.estimate(points, weights, fitted.torn_m)
    ratio = trials.errors_m(places, estimate.spot) / fitted.doubt(estimate, match)
    if (placed := placed & np.isfinite(ratio)).any():
        fitted = fitted._replace(radius_scale=float(np.quantile(ratio[placed], COVERAGE)))
    return fitted


def with_confidence(
    fitted: Calibration, estimator: Estimator, trials: Trials | None, blend: Blend
) -> Calibration:
    places = estimator.places
    if len(places.floors) == len(places.rooms) == 1 and estimator.named[0]:
        return fitted._replace(lone_room=True)
    if trials is None:
        return fitted
    weights = blend.weigh(trials.evidence.sums)
    estimate = estimator.estimate(trials.evidence.points, weights, np.inf)
    level, room = places.level[trials.truth], places.room[trials.truth]
    right = (estimate.level == level) & ((estimate.room == room) | ~estimator.named[estimate.room])
    log_odds = np.log(odds_of(np.broadcast_to(estimate.share, len(right))))
    fair = trials.findable
    slope, offset = _logistic(log_odds[fair], right[fair], fitted.confidence_slope)
    return fitted._replace(confidence_slope=slope, confidence_scale=float(np.exp(offset)))


def _logistic(log_odds: Floats, right: NDArray[np.bool_], slope: float) -> tuple[float, float]:
    """Slope and offset by Newton's method, pulled toward the given slope and no offset."""
    default = np.array([slope, 0.0])
    pull = np.diag([30.0, 10.0])
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    fit = default
    for _ in range(30):
        chance = 1 / (1 + np.exp(-inputs @ fit))
        gradient = (right - chance) @ inputs - pull @ (fit - default)
        step = np.linalg.solve((inputs.T * chance * (1 - chance)) @ inputs + pull, gradient)
        fit = fit + step / max(1, 5 * np.abs(step).max())
    return max(float(fit[0]), 0.05), float(fit[1])
