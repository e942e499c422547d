"""Each fitted or fast part of the model, against a plain or independent computation."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy.interpolate import RBFInterpolator
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from locant import Locator, Scans
from locant.matching.extended.calibration_fit import logistic_fit
from locant.matching.extended.fast_scorer import FastScorer
from locant.matching.extended.stacks import stacks
from locant.matching.readings import SourceIndex
from locant.model.constants import Constants
from locant.model.kriging import Neighbours
from locant.model.places import BETWEEN_FLOORS_M
from locant.model.radio_map import RadioMap
from locant.model.scorer import posterior
from locant.model.statistics import PointStatistics
from tests.matching.sites import Hall, errors_m

OTHER_CONSTANTS = Constants(
    noise_floor_dbm=-102,
    gain_prior_readings=2.5,
    width_db2=40,
    width_per_variance=1,
    width_undetected_db2=90,
    detection_cost=0.4,
    gain_cost_per_db2=0.01,
    base_cost=0.7,
    reading_cost=0.35,
    silence_cost=0.2,
    silence_cost_powed=0.3,
    powed_unit_dbm=-20,
    euclidean_offset=0.01,
    sorensen_offset=0.05,
    cosine_offset=0.02,
    likelihood_exponent=6,
    euclidean_exponent=1.1,
    sorensen_exponent=0.5,
    cosine_exponent=0.8,
    unmeasured_prior_readings=1.5,
)


def model_of(hall, constants, patchy):
    survey = hall.survey(step_m=6)
    if not patchy:
        return Locator(survey, constants=constants).model
    dbm = survey.dense()
    dbm[survey.labels.x_m < 30, :3] = np.nan
    survey = Scans.from_dense(hall.sources, dbm, **survey.labels.columns())
    model = Locator(survey, constants=constants).model
    assert (model.entries.evidence == 0).any()
    sources = [replace(s, last_run=1) if n in (2, 5) else s for n, s in enumerate(model.sources)]
    return dataclasses.replace(model, sources=tuple(sources))


def awkward_dbm(hall, count):
    """Readings that are heard, silent, unmeasured, or below the noise floor."""
    dbm = hall.anywhere(count).dense().round()
    kind = hall.rng.random(dbm.shape)
    kind[:5] = 1
    return np.select([kind < 0.1, kind < 0.2, kind < 0.25], [-100, np.nan, -110], dbm)


@pytest.mark.parametrize("patchy", [False, True], ids=["whole", "unmeasured and retired"])
@pytest.mark.parametrize("constants", [Constants(), OTHER_CONSTANTS], ids=["default", "other"])
def test_the_fast_scorer_gives_the_plain_posterior(constants, patchy):
    hall = Hall(side_m=60, sources=14, floors=2)
    model = model_of(hall, constants, patchy)
    scorer, dbm = FastScorer.of(model, full_search=True), awkward_dbm(hall, 30)
    foreign = np.where(np.arange(len(dbm)) % 2, -55, -100)
    scans = Scans.from_dense([*hall.sources, "foreign"], np.column_stack([dbm, foreign]))
    readings = SourceIndex(hall.sources).read(scans)
    expected = [posterior(row, model) for row in dbm]

    def check(row, points, weights):
        found = np.bincount(points, weights, len(model.places))
        # Relative, so that unlikely points count too. The index holds single precision.
        np.testing.assert_allclose(found, expected[row], rtol=5e-3, atol=1e-30)

    for row, scan in enumerate(readings.each()):
        check(row, *scorer.score(*scan)[:2])
    for rows, *stack in stacks(readings, scorer.index.candidates):
        for each in zip(rows, *scorer.score(*stack)[:2], strict=True):
            check(*each)


def on_floor(xy_m, floor=0):
    return np.column_stack([xy_m, np.full(len(xy_m), floor * BETWEEN_FLOORS_M)])


def spline(xy_m, values, nugget_m, **options):
    """Ordinary kriging under a linear variogram is this smoothing spline."""
    return RBFInterpolator(xy_m, values, kernel="linear", degree=0, smoothing=nugget_m, **options)


@pytest.mark.parametrize("nugget_m", [0.3, 30])
@pytest.mark.parametrize("points", [5, 80], ids=["fewer than the neighbours", "many"])
def test_kriging_equals_scipys_spline_and_ignores_other_floors(points, nugget_m):
    rng = np.random.default_rng(0)
    xy_m, upstairs_m, wanted_m = rng.uniform(0, 30, (3, points, 2))
    values = rng.normal(size=2 * points)
    surveyed_m = np.concatenate([on_floor(xy_m), on_floor(upstairs_m, 1)])
    neighbours = Neighbours.of(surveyed_m, on_floor(wanted_m), 17)
    found = neighbours.operator(neighbours.kriging_weights(nugget_m)) @ values
    expected = spline(xy_m, values[:points], nugget_m, neighbors=17)(wanted_m)
    assert found == pytest.approx(expected, abs=1e-5)


def test_leave_one_out_kriging_equals_a_fit_without_the_point():
    rng = np.random.default_rng(0)
    xy_m, values = rng.uniform(0, 30, (12, 2)), rng.normal(size=12)
    neighbours = Neighbours.of(on_floor(xy_m), on_floor(xy_m), 17)
    found = neighbours.operator(neighbours.kriging_weights(3, leave_one_out=True)) @ values
    others = ~np.eye(12, dtype=bool)
    expected = [spline(xy_m[rest], values[rest], 3)(xy_m[~rest])[0] for rest in others]
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("scans", "slope", "offset"), [(5, 1, 0), (1200, 0.3, -1), (1200, 2, 3), (1200, 0, 50)]
)
def test_the_logistic_fit_is_the_mode_of_its_posterior(scans, slope, offset):
    rng, c = np.random.default_rng(0), Constants()
    log_odds = rng.uniform(-2, 9, scans)
    right = rng.random(scans) < expit(slope * log_odds + offset)

    def loss(fit):
        prior = np.dot(c.confidence_prior, (fit - [c.prior_confidence_slope, 0]) ** 2) / 2
        return prior - log_expit(np.where(right, 1, -1) * (fit[0] * log_odds + fit[1])).sum()

    assert logistic_fit(log_odds, right, c) == pytest.approx(minimize(loss, [0, 0]).x, abs=1e-3)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_the_radius_holds_the_share_that_it_was_fitted_for(coverage):
    """Without the allowances for another day and another radio, which this hall does not have."""
    hall = Hall(side_m=40)
    plain = {"augment_gain_db": 0, "augment_shift_db": 0, "augment_missed": 0}
    plain |= {"least_radius_m": 0, "least_radius_reach": 0, "fold_block_m": 0}
    locator = Locator(hall.anywhere(900), constants=Constants(coverage=coverage, **plain))
    fixes = locator.locate_many(test := hall.anywhere(1500))
    held = errors_m(fixes, test) <= [(fix.guess or fix).radius_m for fix in fixes]
    # It may hold a little more, since each fold's map lacks an eighth of the survey.
    assert coverage - 0.02 < held.mean() < coverage + 0.08


def test_the_statistics_of_each_point_equal_pandas():
    hall, c = Hall(side_m=60, floors=2), Constants()
    survey = hall.survey(step_m=15, repeats=3)
    dbm, kind = survey.dense(), hall.rng.random(survey.dense().shape)
    dbm = np.select([kind < 0.35, kind < 0.4], [np.nan, -110], dbm)
    survey = Scans.from_dense(hall.sources, dbm, **survey.labels.columns())
    survey = survey.take(hall.rng.permutation(len(survey))[:120])
    found = PointStatistics.of(RadioMap.of(survey, c.point_size_m), c)

    table, labels, places = pd.DataFrame(survey.dense()), survey.labels, found.places
    spots = [labels.floor, labels.x_m, labels.y_m]
    order = pd.MultiIndex.from_arrays([places.floors[places.level], *places.xy_m.T])
    heard = (table != -100).astype(float).mask(table.isna())
    above_db = (table - c.noise_floor_dbm).clip(lower=0) * heard
    for moment, values in zip(found.tables[:3], (heard, above_db, above_db**2), strict=True):
        means = values.groupby(spots).mean().loc[order]
        np.testing.assert_allclose(moment.toarray(), means.fillna(0), rtol=1e-6)
        assert (found.unmeasured.toarray() == means.isna().to_numpy()).all()
    assert found.unmeasured.nnz
    assert found.scans.tolist() == table.groupby(spots).size().loc[order].tolist()
