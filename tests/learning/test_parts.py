"""The parts of learning, against plain oracles."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from locant import Fix
from locant.learning.constants import LearningConstants
from locant.learning.regression import Regression
from locant.learning.sample import MOST_BYTES, MOST_SCANS, TrafficSample
from locant.learning.screening import place_shares
from locant.learning.traffic import Visits
from tests.learning.sites import anywhere, surveyed

LC = LearningConstants()


def test_a_scans_share_of_a_place_is_one_over_the_scans_like_it():
    scans = anywhere(300)
    alike = np.ones(len(scans))
    for (i, a), (j, b) in combinations(enumerate(scans), 2):
        squares = [(a[source] - b[source]) ** 2 for source in a.keys() & b.keys()]
        if 3 * len(squares) >= len(a) + len(b) and np.mean(squares) <= LC.same_place_db**2:
            alike[[i, j]] += 1
    found = place_shares(surveyed().source_index.read(scans), np.zeros(300, int), 16, LC)
    assert alike.max() > 3
    assert found == pytest.approx(1 / alike, abs=0.1)
    assert np.mean(found == 1 / alike) > 0.97  # Single precision may tip a pair at the limit.


def test_the_regression_is_the_gaussian_process_of_the_manual():
    fitted, rng = surveyed().matcher.fitted, np.random.default_rng(0)
    model, points = fitted.model, len(fitted.model.places)
    mean_dbm, _, detection, _ = model.fingerprints()
    features = detection * (mean_dbm + 105) * np.sqrt(model.source_weight)
    features /= np.sqrt((features**2).sum(axis=1).mean())
    length_m = LC.spatial_errors * fitted.calibration.usual_error_m
    kernel = np.exp(-cdist(features, features))
    kernel += LC.spatial_share * np.exp(-cdist(model.places.xy_m, model.places.xy_m) / length_m)

    weights = rng.dirichlet(np.full(points, 0.01), 40)
    scans, measured_db = rng.integers(1, 9, 40), rng.uniform(35, 45, (40, 1))
    covariance = weights @ kernel @ weights.T
    over_posterior = weights @ np.diag(kernel) - np.diag(covariance)
    noise = LC.visit_noise + LC.scan_noise / scans + LC.position_noise * over_posterior
    gain = kernel @ weights.T @ np.linalg.inv(covariance + np.diag(noise))
    expected_db = 40 + gain @ (measured_db[:, 0] - 40)

    posterior, always = csr_array(weights.astype(np.float32)), np.ones((40, 1))
    visits = Visits(np.array([0]), posterior, weights.argmax(1), scans, scans, always, measured_db)
    trend = csr_array(np.ones((points, 1))), csr_array(np.full((points, 1), 40.0))
    found = Regression.of(fitted, 15.0, LC).entries(visits, trend)
    assert found.mean_dbm + 105 == pytest.approx(expected_db, abs=0.02)
    explained = np.diag(gain @ weights @ kernel) / np.diag(kernel)
    assert found.evidence == pytest.approx(explained**LC.evidence_exponent, abs=0.002)


def test_the_sample_is_bounded_and_parked_devices_crowd_nobody_out():
    sample, rng = TrafficSample(), np.random.default_rng(0)
    for number in range(60_000):
        moving = number % 100 == 0
        x_m, y_m = rng.uniform(10, 60, 2) if moving else (1.0, 1.0)
        sample.add((moving, number), Fix("located", x_m, y_m))
    taken = sample.take()
    assert len(taken) <= MOST_SCANS
    assert Counter(moving for moving, _ in taken)[True] == 600
    assert np.median([number for moving, number in taken if not moving]) == pytest.approx(
        3e4, rel=0.2
    )
    assert sample.take() == []


def test_more_places_than_the_sample_holds_are_sampled_throughout():
    sample = TrafficSample()
    for number in range(5 * MOST_SCANS):
        sample.add(number, Fix("located", 3.0 * number, 0.0))
    taken = sample.take()
    assert 0.8 * MOST_SCANS < len(taken) <= MOST_SCANS
    assert np.mean(np.array(taken) < 4 * MOST_SCANS) > 0.2


@pytest.mark.parametrize("places", [1, 5, 1000])
def test_a_sample_of_large_scans_is_held_to_its_bytes(places):
    sample = TrafficSample()
    for number in range(1000):
        sample.add(number, Fix("located", 10.0 * (number % places), 0.0), MOST_BYTES // 100)
    assert 80 <= len(sample.take()) <= 100
