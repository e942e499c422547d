"""The vectorised filter against Eq. 21 written out, and against a Kalman filter and smoother."""

import numpy as np
import pytest

from locant.model.constants import TrackingConstants
from locant.tracking.position_filter import Measurement, Mixture, PositionFilter

ONE_MODE = {"diffusion_m2_s": (0.5,), "mode_prior": (1,), "blur": (0.8,), "jitter": (0.3,)}


def measured(positions_m, log_likelihood, prior, variance_m2):
    arrays = (np.array([each]) for each in (positions_m, log_likelihood, prior))
    return Measurement(*arrays, np.array([positions_m[0]]), np.array([variance_m2]))


@pytest.mark.parametrize("origin_m", [0, 5e5 + 4.8e6j])
def test_a_correction_is_that_of_the_equations(origin_m):
    rng, c = np.random.default_rng(0), TrackingConstants(**ONE_MODE, hypotheses=20)
    old_m, new_m = (origin_m + rng.normal(0, 3, (n, 2)) @ [1, 1j] for n in (5, 20))
    old, log_likelihood, prior = rng.dirichlet([1] * 5), rng.normal(0, 2, 20), rng.uniform(1, 2, 20)
    p_m2, r_m2, gap_s = 1.5, 0.8 * 4.0, 2.0
    weights, positions_m = [], []
    for x_m, each, its_prior in zip(new_m, log_likelihood, prior, strict=True):
        support = old * (1 + abs(x_m - old_m) ** 2 / (4 * (p_m2 + r_m2))) ** -3
        exponent = c.scan_exponent * gap_s / (gap_s + c.correlation_s)
        weights.append(np.exp(each) ** exponent * its_prior**c.prior_exponent * support.sum())
        mean_m = np.average(old_m, weights=support)
        positions_m.append(mean_m + p_m2 / (p_m2 + r_m2) * (x_m - mean_m))
    predicted = Mixture(old[None, None], old_m[None, None], np.full((1, 1, 1), p_m2))
    measurement = measured(new_m, log_likelihood, prior, 4.0)
    found = PositionFilter(c).correct(predicted, measurement, np.array([gap_s]))
    assert abs(found.mean_m[0] - np.average(positions_m, weights=weights)) < 1e-4
    assert found.variances_m2.item() == pytest.approx(p_m2 * r_m2 / (p_m2 + r_m2))


def test_with_one_candidate_a_scan_it_is_least_squares_on_a_random_walk():
    """A Kalman filter and smoother give the same as one solve over the whole track."""
    position_filter, one_s = PositionFilter(TrackingConstants(**ONE_MODE)), np.ones(1)
    fixes_m = np.random.default_rng(0).normal(0, 2, (9, 2)) @ [1, 1j]

    def run(fixes_m):
        first, *later = (measured([each], [0.0], [1.0], 4.0) for each in fixes_m)
        state = position_filter.start(first)
        for measurement in later:
            predicted = position_filter.predict(state.packed(), one_s)
            state = position_filter.correct(predicted, measurement, one_s)
        return state

    def solved(fixes_m):
        steps = np.diff(np.eye(len(fixes_m)), axis=0)
        return np.linalg.solve(np.eye(len(fixes_m)) + 0.8 * 4.0 / 0.5 * steps.T @ steps, fixes_m)

    forward, backward = (
        run(fixes_m[:5]),
        position_filter.predict(run(fixes_m[:4:-1]).packed(), one_s),
    )
    assert forward.mean_m[0] == pytest.approx(solved(fixes_m[:5])[-1], abs=1e-4)
    assert position_filter.smoothed_m(forward, backward)[0] == pytest.approx(
        solved(fixes_m)[4], abs=1e-4
    )
