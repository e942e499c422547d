"""Fit the radius, the confidence and the limits of `unknown` (docs/model.md, Eqs. 14 to 16)."""

from collections.abc import Sequence

import numpy as np

from locant.matching.extended.calibration import Calibration, odds_of
from locant.matching.extended.cross_validation import (
    HeldOut,
    cross_validate,
    unsurveyed_spread_db,
)
from locant.model.arrays import Flags, Positions
from locant.model.constants import Constants
from locant.model.coordinates import isolated
from locant.model.fitting import Hyperparameters
from locant.model.places import Places
from locant.model.radio_map import RadioMap
from locant.model.statistics import PointStatistics
from locant.survey.scans import Floats

_NEWTON_STEPS = 60  # With steps of at most the length below, enough for any fit.
_LONGEST_STEP = 0.2
_LEAST_SLOPE = 0.05  # So that a greater share never means less confidence.


def calibrate(
    radio_map: RadioMap,
    statistics: PointStatistics,
    chosen: Hyperparameters,
    among_coordinates: Flags,
) -> Calibration:
    c, places = chosen.constants, radio_map.places
    reach_m = c.infill_gap_steps[1] * float(np.median(chosen.infill_steps_m[places.level]))
    fitted = Calibration.uncalibrated(c)._replace(
        least_radius_m=max(c.least_radius_m, c.least_radius_reach * reach_m),
        one_room=len(places.floors) == len(places.rooms) == 1 and bool(places.is_named[0]),
    )
    survey = radio_map, statistics, chosen, among_coordinates
    if not (held_out := list(cross_validate(*survey))):
        return fitted
    fitted = _with_limits(fitted, held_out)
    # No map can find an isolated point from the others, so its error says nothing of the rest.
    fitted = _with_radius(
        fitted, held_out, np.where(isolated(places, c), np.nan, places.positions_m)
    )
    if (extra_db := unsurveyed_spread_db(radio_map, c)).any():
        held_out = list(cross_validate(*survey, extra_db)) or held_out
    return _with_confidence(fitted, held_out, places)


def _with_limits(fitted: Calibration, held_out: Sequence[HeldOut]) -> Calibration:
    c = fitted.constants
    misfit = np.concatenate([each.fit.misfit for each in held_out])
    similarity = np.concatenate([each.fit.similarity for each in held_out])
    return fitted._replace(
        usual_misfit=max(float(np.quantile(misfit, c.usual_misfit_quantile)), c.default_misfit),
        least_similarity=c.least_similarity_share
        * float(np.quantile(similarity, c.similarity_quantile)),
    )


def _with_radius(
    fitted: Calibration, held_out: Sequence[HeldOut], true_m: Positions
) -> Calibration:
    true_m = np.concatenate([true_m[each.truth] for each in held_out])
    # The best candidate's error, which unlike a mean's is small even where two places are alike.
    error_m = np.abs(np.concatenate([_best_candidates_m(each) for each in held_out]) - true_m)
    if (placed := error_m > 0).any():
        fitted = fitted._replace(usual_error_m=float(np.median(error_m[placed])))
    estimates = [e.estimator.estimate(e.points, e.weights, fitted.multimodal_m) for e in held_out]
    error_m = np.abs(np.concatenate([each.position_m for each in estimates]) - true_m)
    spread_m = np.concatenate([each.spread_m for each in estimates])
    ratio = error_m / fitted.uncertainty(spread_m, np.concatenate([e.fit.misfit for e in held_out]))
    if not (placed := placed & np.isfinite(ratio)).any():
        return fitted
    return fitted._replace(
        radius_scale=float(np.quantile(ratio[placed], fitted.constants.coverage))
    )


def _best_candidates_m(held_out: HeldOut) -> Positions:
    best = np.take_along_axis(held_out.points, held_out.weights.argmax(axis=1)[:, None], 1)
    return held_out.estimator.places.positions_m[best[:, 0]]


def _with_confidence(
    fitted: Calibration, held_out: Sequence[HeldOut], places: Places
) -> Calibration:
    shares, hits = list[Floats](), list[Flags]()
    for truth, findable, estimator, points, weights, _ in held_out:
        _, _, level, room, share = estimator.estimate(points, weights, np.inf)
        right_room = (room == places.room[truth]) | ~places.is_named[room]
        hits.append(((level == places.level[truth]) & right_room)[findable])
        shares.append(np.broadcast_to(share, len(truth))[findable])
    log_odds = np.log(odds_of(np.concatenate(shares)))
    slope, offset = logistic_fit(log_odds, np.concatenate(hits), fitted.constants)
    slope = max(slope, _LEAST_SLOPE)
    return fitted._replace(confidence_slope=slope, confidence_scale=float(np.exp(offset)))


def logistic_fit(log_odds: Floats, right: Flags, c: Constants) -> tuple[float, float]:
    """Slope and offset by Newton's method, under a Gaussian prior (Eq. 15)."""
    fit = prior = np.array([c.prior_confidence_slope, 0.0])
    precision = np.diag(c.confidence_prior)
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    for _ in range(_NEWTON_STEPS):
        probability = 1 / (1 + np.exp(-inputs @ fit))
        gradient = (right - probability) @ inputs - precision @ (fit - prior)
        hessian = (inputs.T * probability * (1 - probability)) @ inputs + precision
        step = np.linalg.solve(hessian, gradient)
        fit = fit + step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return float(fit[0]), float(fit[1])
