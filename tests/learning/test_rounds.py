"""What a map learns from traffic, and what it must not, on simulated sites."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from locant import Locator, Scans
from locant.learning.records import Period
from locant.learning.round import learn
from tests.commands import relabelled
from tests.learning.sites import (
    SOURCES,
    WEEK,
    after,
    anywhere,
    changes,
    day_at_home,
    hall,
    map_of,
    mean_m,
    move_collector,
    right_rooms,
    shifted,
    surveyed,
    swapped,
    unlabelled,
    with_sources,
)
from tests.matching.sites import Hall, errors_m
from tests.tracking.homes import Flat

pytestmark = pytest.mark.slow

OLD, NEW = range(SOURCES // 2), range(SOURCES // 2, SOURCES)
TEST = anywhere(600, seed=9)


@pytest.fixture(scope="module")
def turned_over():
    """A quarter of the sources is replaced each week."""
    return after(*(anywhere(numbers=range(4 * n, 16 + 4 * n), seed=n) for n in range(1, 5)))


def test_the_map_outlives_every_source(turned_over):
    assert changes(turned_over) == dict.fromkeys(OLD, "gone") | dict.fromkeys(NEW, "new")
    test, resurvey = anywhere(600, NEW, seed=9), with_sources(hall().survey(4, repeats=2), NEW)
    fixes = map_of(turned_over).locate_many(test)
    assert errors_m(fixes, test).mean() < 1.55 * mean_m(Locator(resurvey), test)
    assert np.mean([fix.state == "located" for fix in fixes]) > 0.97
    assert np.mean(errors_m(fixes, test) < [(fix.guess or fix).radius_m for fix in fixes]) > 0.85


def test_a_map_with_no_surveyed_source_left_does_not_drift(turned_over):
    later = after(*(anywhere(numbers=NEW, seed=n) for n in range(20, 40)), learned=turned_over)
    test = anywhere(600, NEW, seed=9)
    assert mean_m(map_of(later), test) < 1.03 * mean_m(map_of(turned_over), test)
    assert len(map_of(later).sources) == len(NEW)  # Those that are long gone cost nothing.


def test_nor_does_it_over_many_rounds_in_one_day():
    fitted, learned, errors = surveyed().matcher.fitted, None, []
    for number in range(1, 31):
        first = min(4 * number, 16)
        scans = unlabelled(anywhere(200, range(first, first + 16), seed=number))
        learned = learn(fitted, learned, scans, Period(WEEK.last_day, 0)).learned
        if number in (4, 30):
            errors.append(mean_m(map_of(learned), anywhere(600, NEW, seed=99)))
    assert errors[1] < 1.1 * errors[0]


def test_one_more_spot_keeps_what_was_learned_and_a_whole_survey_replaces_it(turned_over):
    building, test = hall(), anywhere(600, NEW, seed=9)
    old = relabelled(with_sources(building.survey(4, repeats=2), OLD), run=1)
    spot = relabelled(with_sources(building.scans([(10, 10)] * 5), NEW), run=2)
    grown = map_of(turned_over, Locator(Scans.concat([old, spot])))
    assert mean_m(grown, test) < 1.1 * mean_m(map_of(turned_over), test)
    anew = Locator(with_sources(building.survey(4, repeats=2), NEW))
    assert mean_m(map_of(turned_over, anew), test) == pytest.approx(mean_m(anew, test), rel=0.01)


def test_moved_sources_are_named_and_relearned_and_then_put_back():
    learned = after(swapped(anywhere(), 2, 7))
    assert changes(learned) == {2: "moved", 7: "moved"}
    error_m = mean_m(map_of(learned), swapped(TEST, 2, 7))
    assert error_m < 1.08 * mean_m(surveyed(), TEST) < mean_m(surveyed(), swapped(TEST, 2, 7))
    assert changes(after(anywhere(seed=2), learned=learned)) == {}


def test_a_change_of_power_is_told_from_a_move():
    learned = after(shifted(anywhere(), 5, 14))
    assert changes(learned) == {5: "power"}
    assert learned.sources[5].shift_db == pytest.approx(14, abs=3)


def test_a_source_that_is_off_is_retired_and_loses_nothing():
    off = after(anywhere(numbers=OLD[1:]))
    assert changes(off) == {0: "gone"}
    assert mean_m(map_of(off), TEST) < 1.02 * mean_m(surveyed(), TEST)
    assert changes(after(anywhere(seed=2), learned=off)) == {}


def test_a_visitors_access_point_is_forgotten():
    learned = after(anywhere(numbers=range(17)))
    assert changes(learned) == {16: "new"}
    assert changes(after(*(anywhere(100, seed=n) for n in range(5)), learned=learned)) == {}


def near(spots_m, count=600, fading_db=0):
    building = hall()
    scans = with_sources(building.scans(np.resize(spots_m, (count, 2))), OLD)
    return replace(
        scans, rss_dbm=scans.rss_dbm + building.rng.normal(0, fading_db, 16)[scans.columns]
    )


def with_hotspot(scans, dbm=-35):
    own_dbm = np.random.default_rng(0).normal(dbm, 2, len(scans))
    return Scans.from_dense([*scans.sources, "hotspot"], np.column_stack([scans.dense(), own_dbm]))


def nonsense(device):
    dbm = np.random.default_rng(0).uniform(-90, -40, (400, 16))
    return Scans.from_dense(hall().sources[:16], dbm, device=device)


def next_door():
    """Its sources are others, but for two that it hears faintly."""
    scans = anywhere(numbers=NEW)
    faint_dbm = np.random.default_rng(0).normal(-86, 2, (len(scans), 2))
    return Scans.from_dense(
        [*scans.sources, *hall().sources[:2]], np.hstack([scans.dense(), faint_dbm])
    )


ASTRAY = {
    "nothing changes": lambda: anywhere(),
    "a parked cart": lambda: near([(12, 30)], fading_db=7),
    "a parked cart among others": lambda: Scans.concat([near([(12, 30)], 2000, 7), anywhere()]),
    "a short loop": lambda: near([(x, y) for x in (8, 10, 12, 14) for y in (20, 24)]),
    "a hotspot": lambda: with_hotspot(anywhere()),
    "a hotspot on one of several": lambda: Scans.concat(
        [with_hotspot(anywhere(seed=2)), anywhere()]
    ),
    "a weak hotspot": lambda: with_hotspot(anywhere(), -70),
    "nonsense": lambda: nonsense("faulty"),
    "nonsense among others": lambda: Scans.concat([nonsense("faulty"), anywhere()]),
    "unnamed nonsense among others": lambda: Scans.concat([nonsense(""), anywhere(800)]),
    "another building": next_door,
    "a device far outside": lambda: shifted(anywhere(), None, -30),
    "a weak radio": lambda: shifted(anywhere(), None, -10),
}


@pytest.mark.parametrize("case", ASTRAY)
def test_it_cannot_be_led_astray(case):
    learned = after(*[ASTRAY[case]()] * 4)
    assert changes(learned) == {}
    assert mean_m(map_of(learned), TEST) < 1.03 * mean_m(surveyed(), TEST)


@pytest.mark.parametrize(
    ("case", "outcome"),
    [
        ("a parked cart", "too few places"),
        ("a device far outside", "no fit"),
        ("another building", "unanchored"),
        ("nothing changes", "learned"),
    ],
)
def test_a_round_says_why_it_learned_nothing(case, outcome):
    done = learn(surveyed().matcher.fitted, None, unlabelled(ASTRAY[case]()), WEEK)
    assert done.outcome == outcome
    assert (done.learned.unanchored_on == WEEK.last_day) == (outcome == "unanchored")
    assert bool(len(done.learned.entries.point)) == (outcome == "learned")


@pytest.mark.parametrize("collectors", [4, 5])
def test_a_moved_collector_is_named_in_a_home_with_rooms_only(collectors):
    shares = []
    for moved in range(3):
        flat = Flat(collectors, seed=moved)
        locator = flat.locator()
        learned = after(day_at_home(flat), locator=locator)
        assert changes(learned) == {}
        move_collector(flat, moved)
        learned, day = after(day_at_home(flat), learned=learned, locator=locator), day_at_home(flat)
        assert changes(learned) == {f"pi-{moved}": "moved"}
        shares.append([right_rooms(each, day) for each in (locator, map_of(learned, locator))])
    frozen, relearned = np.mean(shares, axis=0)
    assert frozen < 0.8
    assert relearned >= 0.9


def test_phones_that_lie_still_all_night_teach_nothing():
    flat = Flat(5)
    spots_m = np.tile([(2, 2), (10, 6), (6, 2), (2, 6)], (300, 1))
    dbm = flat.dbm(spots_m) + np.tile(flat.rng.normal(0, 5, (4, 5)), (300, 1))
    night = Scans.from_dense(flat.names, dbm, device=list("abcd") * 300)
    assert learn(flat.locator().matcher.fitted, None, night, WEEK).outcome == "too few places"


def test_a_survey_imported_again_keeps_what_was_learned_unless_its_axes_changed(turned_over):
    survey, test = with_sources(hall().survey(4, repeats=2), OLD), anywhere(600, NEW, seed=9)
    mended = Locator(survey.take(slice(6, None)))
    assert mean_m(map_of(turned_over, mended), test) < 1.1 * mean_m(map_of(turned_over), test)
    for labels in ({"y_m": 40 - survey.labels.y_m}, {"floor": "G"}):
        other = Locator(relabelled(survey, **labels))
        assert map_of(turned_over, other).sources == other.sources


def test_a_survey_of_moved_sources_takes_their_place():
    learned = after(swapped(anywhere(), 2, 7))
    anew = Locator(swapped(with_sources(hall().survey(4, repeats=2), OLD), 2, 7))
    assert [each.name for each in map_of(learned, anew).source_records if each.change] == []


def test_traffic_on_one_floor_does_no_harm_on_the_others():
    building = Hall(30, 36, floors=3)
    frozen = Locator(building.survey(step_m=3).with_sources(building.sources[:24]))
    spots_m = building.rng.uniform(0, 30, (400, 2))
    learned = after(building.scans(spots_m, 0), locator=frozen)
    assert len(changes(learned)) >= 10
    for floor in (1, 2):
        test = building.scans(spots_m, floor)
        assert mean_m(map_of(learned, frozen), test) < 1.03 * mean_m(frozen, test)


def test_a_new_source_is_not_silent_where_it_was_unmeasured():
    dbm = anywhere(numbers=range(17)).dense()
    share = np.mean(dbm[:, 16] > -100)
    dbm[np.arange(len(dbm)) % 5 < 3, 16] = np.nan
    model = map_of(after(Scans.from_dense(hall().sources[:17], dbm))).model
    assert model.fingerprints().detection[:, 16].mean() == pytest.approx(share, abs=0.15)


@pytest.mark.parametrize("before", [4, 100, 200, 395])
def test_sources_that_are_replaced_during_a_round_wait_for_the_next(before):
    some_new = range(6, 22)
    mixed = Scans.concat([anywhere(before), anywhere(400 - before, some_new, seed=2)])
    learned, week = after(mixed), anywhere(numbers=some_new, seed=3)
    test = anywhere(600, some_new, seed=9)
    clean_m = mean_m(map_of(after(week)), test)
    assert mean_m(map_of(after(week, learned=learned)), test) < 1.1 * clean_m


def test_a_collector_that_is_moved_during_a_round_is_relearned_by_the_next_ones():
    flat = Flat(5, seed=1)
    locator, morning = flat.locator(), day_at_home(flat, stays=15)
    move_collector(flat, 1)
    days = [Scans.concat([morning, day_at_home(flat, stays=25)])]
    days += [day_at_home(flat) for _ in range(3)]
    learned = None
    for number, day in enumerate(days):
        period = Period(WEEK.last_day + timedelta(number), 1)
        learned = learn(locator.matcher.fitted, learned, unlabelled(day), period).learned
    assert changes(learned) == {"pi-1": "moved"}
    assert right_rooms(map_of(learned, locator), day_at_home(flat)) >= 0.9
