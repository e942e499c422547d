"""Simulated homes whose collectors miss bursts, and phones that are pocketed or leave."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from locant import Engine, Locator, Scans
from locant.model.constants import Constants, TrackingConstants
from tests.matching.sites import KITCHEN, OFFICE, errors_m, flat_with_rooms, home, noisy, public
from tests.tracking.homes import Flat, changes, scans_to_follow, sure_share, troubles

pytestmark = pytest.mark.slow

every_home = pytest.mark.parametrize(("collectors", "coordinates"), [(3, False), (5, True)])


@cache
def troubled(collectors, coordinates, **constants):
    flat = Flat(collectors)
    return troubles(flat, flat.locator(coordinates), constants=TrackingConstants(**constants))


@every_home
def test_missed_bursts_change_no_room_and_a_move_is_followed(collectors, coordinates):
    found = troubled(collectors, coordinates)
    for fixes in found.rare_bursts + found.nearest_misses:
        assert changes(fixes) == 0
        assert {fix.steady_state for fix in fixes} == {"located"}
    assert max(map(scans_to_follow, found.moved)) <= 10


def test_it_is_the_learned_misses_that_keep_the_room():
    found = troubled(3, False, least_miss_probability=1.0, in_range_detection=1.0)
    assert sum(map(changes, found.rare_bursts + found.nearest_misses)) > 3


@every_home
def test_a_phone_outside_is_not_sure_of_a_room(collectors, coordinates):
    assert sure_share(troubled(collectors, coordinates).outside) <= 0.02


def test_single_scans_outside_are_not_sure_either():
    flat = Flat(5)
    outside = flat.scans(flat.outside_m(300))
    assert sure_share([flat.locator(True).locate_many(outside)]) <= 0.02
    unguarded = flat.locator(True, constants=Constants(faint_margin_db=-100))
    assert sure_share([unguarded.locate_many(outside)]) > 0.05


@every_home
def test_a_pocket_keeps_the_steady_room_and_lowers_the_confidence(collectors, coordinates):
    for fixes in troubled(collectors, coordinates).pocket:
        assert changes(fixes) == 0
        assert max(fix.confidence or 0 for fix in fixes[10:]) < 0.9


def test_an_hour_outside_is_not_learned_as_a_weak_radio():
    scans = [KITCHEN] * 60 + [{name: dbm - 13 for name, dbm in KITCHEN.items()}] * 360
    fixes = Engine(Locator(home())).update_many(["phone"] * 420, scans, 10.0 * np.arange(420))
    assert fixes[59].confidence > 0.9 > 0.6 > fixes[-1].confidence


@pytest.mark.parametrize("gain_db", [-8, 8])
def test_another_radio_is_as_sure_once_it_is_known(gain_db):
    rng, locator = np.random.default_rng(0), Locator(home())
    scans = [noisy({s: dbm + gain_db for s, dbm in OFFICE.items()}, rng, 2) for _ in range(60)]
    assert min(fix.confidence for fix in Engine(locator).track(scans)[20:]) > 0.9


@pytest.mark.parametrize("gain_db", [-8, 8])
def test_another_radio_is_as_accurate_on_real_walks(gain_db):
    engine, walks = Engine(Locator(public("tetam"))), public("tetam", "walks")
    shifted = replace(walks, rss_dbm=walks.rss_dbm + gain_db)
    usual_m, shifted_m = (errors_m(engine.track(each), walks).mean() for each in (walks, shifted))
    assert shifted_m < (1.05 if gain_db < 0 else 1.1) * usual_m


def test_a_collector_that_is_really_out_of_range_is_evidence_again():
    """The two rooms differ only in whether pi-c hears the phone."""
    rng, near = np.random.default_rng(0), {"pi-a": -60, "pi-b": -60}
    rooms = ["garden"] * 30 + ["shed"] * 30
    survey = [noisy(near if room == "shed" else {**near, "pi-c": -70}, rng) for room in rooms]
    scans = [{**near, "pi-c": -70}] * 100 + [near] * 12
    fixes = Engine(Locator(Scans.from_dicts(survey, room=rooms))).track(scans)
    assert [fixes[row].steady_room for row in (99, 103, -1)] == ["garden", "garden", "shed"]


@pytest.mark.parametrize("coordinates", [True, False])
def test_the_rooms_of_a_real_drive(coordinates):
    engine, drive = Engine(Locator(flat_with_rooms("survey", coordinates))), flat_with_rooms("test")
    single = engine.locator.locate_many(drive)
    tracked, smoothed = engine.track(drive), engine.smooth(drive)

    def right(fixes, field):
        return np.mean(drive.labels.room == [getattr(fix, field) for fix in fixes])

    assert right(tracked, "room") > right(single, "room") + 0.005
    assert right(tracked, "steady_room") >= 0.905
    assert right(smoothed, "steady_room") >= 0.94
    assert changes(tracked) <= 12
