"""Surveys made in several runs, between which sources may have come and gone."""

import dataclasses

import numpy as np
import pytest

from locant import Locator, Scans, open_locator
from locant.evaluation.scores import score
from locant.model.constants import Constants
from locant.model.superseded import superseded
from locant.simulation.building import home, office
from locant.simulation.radio import Air
from tests.commands import imported, output, relabelled
from tests.matching.sites import Hall, errors_m, public

pytestmark = pytest.mark.slow

ACCESS_POINTS_M = [(2, 2), (12, 2.5), (4, 10), (11, 10), (7, 6)]


def scores(locator, test):
    return score(locator.locate_many(test), test.labels, test.labels)


def on_floor(scans, floor):
    return scans.take(scans.labels.floor == floor)


def heard_columns(scans):
    return scans.with_sources(sorted(scans.heard_sources))


def test_surveying_one_floor_again_spares_the_other(tmp_path):
    survey, later, test = (public("library-drift", p) for p in ("survey", "test-m18", "test-m25"))
    test = on_floor(test, "5")
    untouched = scores(Locator(survey), test)
    site = imported(tmp_path, on_floor(survey, "3"), on_floor(survey, "5"), on_floor(later, "3"))
    kept = scores(open_locator(site), test)
    output("survey", "remove", site, 1)
    deleted = scores(open_locator(site), test)
    for each in (kept, deleted):
        assert each.mean_m <= 1.03 * untouched.mean_m
        assert each.floor_hit >= 0.98


@pytest.mark.parametrize(
    ("name", "columns"),
    [("dsi1", lambda wing: wing), ("cetc331", heard_columns), ("hcxy", heard_columns)],
)
def test_a_survey_imported_wing_by_wing_is_as_good_as_the_whole(tmp_path, name, columns):
    survey, test = public(name), public(name, "test")
    wing = np.quantile(survey.labels.x_m, [0.25, 0.5, 0.75]).searchsorted(survey.labels.x_m)
    site = imported(tmp_path, *(columns(survey.take(wing == n)) for n in range(4)))
    assert scores(open_locator(site), test).mean_m <= 1.02 * scores(Locator(survey), test).mean_m


def home_air(sources, seed, prefix="ap"):
    radios_m = {f"{prefix}-{n}": at_m for n, at_m in enumerate(ACCESS_POINTS_M[:sources])}
    return Air(dataclasses.replace(home(), radios_m=radios_m), seed)


def recorded(air, coordinates, room=None):
    spots_m = [at for at in air.building.grid_m(1.5) if room in (None, air.building.room_at(*at))]
    scans = air.scans(spots_m, each=4)
    return scans if coordinates else relabelled(scans, x_m=None, y_m=None)


def anywhere(air):
    return air.scans(np.random.default_rng(0).uniform((1, 1), (13, 11), (400, 2)))


def in_runs(*parts):
    return Scans.concat([relabelled(part, run=n) for n, part in enumerate(parts, 1)])


@pytest.mark.parametrize("coordinates", [False, True], ids=["rooms", "coordinates"])
@pytest.mark.parametrize("sources", [4, 5])
def test_a_replaced_access_point_draws_no_scan_to_the_room_recorded_again(sources, coordinates):
    losses = []
    for replaced, room in enumerate(["Kitchen", "Study", "Kitchen", "Study"]):
        air = home_air(sources, seed=replaced)
        old = recorded(air, coordinates)
        air.sources[replaced] = "ap-new"
        again, test = recorded(air, coordinates, room), anywhere(air)
        before = scores(Locator(old), test).room_hit
        for rest in (old, old.take(old.labels.room != room)):
            losses.append(before - scores(Locator(in_runs(rest, again)), test).room_hit)
    # Against doing nothing, after the same replacement.
    assert np.mean(losses) < 0
    assert max(losses) < 0.1


@pytest.mark.parametrize("coordinates", [False, True], ids=["rooms", "coordinates"])
@pytest.mark.parametrize("size", ["home", "office"])
def test_a_survey_recorded_spot_by_spot_is_as_good_as_one_run(size, coordinates, monkeypatch):
    # Thick walls, so that the first and the last spot are out of some sources' range.
    monkeypatch.setattr("locant.simulation.radio.WALL_DB", 12)
    air = home_air(4, seed=0) if size == "home" else Air(office())
    spots = [air.scans([at_m], each=8) for at_m in air.building.grid_m(2.5)]
    if not coordinates:
        spots = [relabelled(each, x_m=None, y_m=None) for each in spots]
    test = air.scans(air.building.grid_m(1.1))
    locator = Locator(in_runs(*spots))
    dated = [each for each in locator.source_records if each.first_run or each.last_run]
    assert len(dated) <= (size == "office")
    found, whole = scores(locator, test), scores(Locator(Scans.concat(spots)), test)
    assert found.room_hit >= whole.room_hit - 0.01
    assert not coordinates or found.mean_m <= 1.01 * whole.mean_m


@pytest.mark.parametrize("coordinates", [False, True], ids=["rooms", "coordinates"])
def test_a_collector_added_later_draws_no_scan_to_the_room_recorded_with_it(tmp_path, coordinates):
    air = home_air(4, seed=0, prefix="pi")
    old, test = recorded(air, coordinates).with_sources(air.sources[:3]), anywhere(air)
    site = imported(tmp_path, old, recorded(air, coordinates, "Kitchen"))
    assert scores(open_locator(site), test).room_hit >= scores(Locator(old), test).room_hit - 0.03


def replaced_hall(spots_m, **labels):
    """A survey of 16 sources, and then a run at each spot that hears 16 others."""
    hall = Hall(side_m=40, sources=32, seed=3)
    old, new = hall.sources[:16], hall.sources[16:]
    runs = [relabelled(hall.survey(4, repeats=2).with_sources(old), run=1)]
    for number, spot_m in enumerate(spots_m):
        scans = hall.scans([spot_m] * 10).with_sources(new)
        runs.append(relabelled(scans, run=2 + number, **labels))
    return runs, hall.anywhere(300).with_sources(new)


SPOTS_M = [(x, y) for x in (7, 20, 33) for y in (7, 20, 33)]


def test_a_few_spots_replace_a_survey_whose_sources_have_all_gone():
    runs, test = replaced_hall(SPOTS_M)
    maps = Locator(Scans.concat(runs)), Locator(Scans.concat(runs[1:]))
    both_m, alone_m = (errors_m(each.locate_many(test), test).mean() for each in maps)
    assert both_m == pytest.approx(alone_m, rel=0.05)


@pytest.mark.parametrize(
    ("spots_m", "labels"),
    [(SPOTS_M[:2], {}), (SPOTS_M, {"floor": "7"}), (SPOTS_M, {"x_m": 300})],
    ids=["two spots", "another floor", "another wing"],
)
def test_other_sources_elsewhere_replace_nothing(spots_m, labels):
    survey = Scans.concat(replaced_hall(spots_m, **labels)[0])
    assert not superseded(survey, Constants()).any()
