"""Maps from placed sources: alone, with some of a survey or all of it, and after traffic."""

from dataclasses import replace

import numpy as np
import pytest

from locant import Locator, Placement, Scans, open_locator
from locant.matching.archive import pack, unpack
from locant.matching.extended.placed_traffic import PlacedTraffic, taught, with_scans
from locant.model.scorer import posterior
from locant.operations.sources import place_sources
from locant.simulation.building import FLOOR, home, office
from locant.simulation.radio import Air
from locant.storage.site import Site
from tests.commands import relabelled
from tests.matching.placed import (
    PLACED_SITES,
    after_traffic,
    placed,
    placements_in,
    public_placements,
    rooms_of_sources,
    some_spots,
)
from tests.matching.sites import errors_m, public, xy_of

OFFICE = office()
PLACEMENTS = placements_in(OFFICE)
_AIR = Air(OFFICE)
SURVEY = _AIR.scans(OFFICE.grid_m(2), each=5)
TEST = _AIR.scans(OFFICE.grid_m(1.3))
HOME = replace(home(), radios_m=home().radios_m | {"pi-study": (11, 9), "pi-hall": (7, 6)})
MULTILATERATION_M = {"tetam": 5.46, "flat": 2.17, "hcxy": 3.34, "cetc331": 5.01}


def mean_m(locator, test=TEST):
    return np.nanmean(errors_m(locator.locate_many(test), test))


def in_radius(locator, test=TEST):
    fixes = locator.locate_many(test)
    return np.mean(errors_m(fixes, test) <= [(fix.guess or fix).radius_m or 0 for fix in fixes])


def right_rooms(locator, test=TEST):
    return np.mean([fix.room for fix in locator.locate_many(test)] == test.labels.room)


def rooms_only(scans):
    return relabelled(scans, x_m=None, y_m=None)


def without_rooms(scans):
    return relabelled(scans, room=None)


@pytest.mark.parametrize("site", PLACED_SITES)
def test_real_sites_are_located_honestly_and_better_after_traffic(site):
    locator, test = placed(public_placements(site)), public(site, "test")
    learned = after_traffic(locator, public(site))
    assert mean_m(learned, test) < min(mean_m(locator, test), MULTILATERATION_M[site])
    assert min(in_radius(locator, test), in_radius(learned, test)) >= 0.8


def test_the_points_are_inside_the_drawn_rooms_and_the_confidence_is_honest():
    locator = placed(PLACEMENTS, rooms=OFFICE.rooms)
    places = locator.places
    assert [OFFICE.room_at(*xy_m) for xy_m in places.xy_m] == places.rooms[places.room].tolist()
    confidence = np.mean([fix.confidence for fix in locator.locate_many(TEST)])
    assert 0.85 < right_rooms(locator) == pytest.approx(confidence, abs=0.12)


def test_a_source_with_only_a_room_is_in_the_middle_of_its_outline():
    locator = placed(rooms_of_sources(OFFICE), rooms=OFFICE.rooms)
    assert locator.source_records[0].position_m == pytest.approx((4.5, 4))
    assert mean_m(locator) < 4


def test_rooms_named_beside_positions_name_the_fixes():
    placements = [replace(p, room=HOME.room_at(p.x_m, p.y_m)) for p in placements_in(HOME)]
    fix = placed(placements).locate(Air(HOME).scans([(11, 3)])[0])
    assert (fix.room, fix.x_m) == ("Living room", pytest.approx(11, abs=2))


def test_the_floor_is_that_of_the_sources_that_are_heard_best():
    corners = [(0, 0), (10, 0), (0, 8)]
    placements = [Placement(f"{f}{n}", *xy, f) for f in "12" for n, xy in enumerate(corners)]
    scan = {"20": -48, "21": -66, "22": -64, "10": -70, "11": -85}
    assert placed(placements).locate(scan).floor == "2"


def test_other_sources_do_not_count_and_alone_are_unknown():
    locator, others = placed(PLACEMENTS), {f"other-{n}": -55.0 for n in range(40)}
    assert xy_of([locator.locate(TEST[0] | others)]) == pytest.approx(
        xy_of([locator.locate(TEST[0])]), abs=0.01
    )
    assert locator.locate(TEST[0] | others).state == "located"
    assert locator.locate(others).state == locator.locate({}).state == "unknown"


def test_a_mistyped_position_adds_only_its_own_surroundings():
    locator = placed([replace(PLACEMENTS[0], x_m=3e6), *PLACEMENTS[1:]])
    assert len(locator.places) < 1.2 * len(placed(PLACEMENTS).places)
    assert np.median(errors_m(locator.locate_many(TEST), TEST)) < 2.5


@pytest.mark.parametrize("spots", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_spots_neither_shrink_the_map_nor_spoil_it(spots, seed):
    before, after = placed(PLACEMENTS), placed(PLACEMENTS, some_spots(SURVEY, spots, seed))
    assert len(after.places) == len(before.places)
    assert mean_m(after) < 1.02 * mean_m(before)


def test_recorded_spots_fit_the_level():
    weaker = replace(SURVEY, rss_dbm=SURVEY.rss_dbm - 10)
    levels_dbm = [
        placed(PLACEMENTS, some_spots(survey, 10, 0)).model.fingerprints().mean_dbm.mean()
        for survey in (SURVEY, weaker)
    ]
    assert levels_dbm[0] - levels_dbm[1] == pytest.approx(10, abs=1.5)


def test_a_survey_that_gives_no_map_leaves_the_placed_sources():
    silent = Scans.from_dicts([{}], x_m=3, y_m=3)
    assert mean_m(placed(PLACEMENTS, silent)) == mean_m(placed(PLACEMENTS))


@pytest.mark.parametrize("rooms", [(), OFFICE.rooms])
def test_a_whole_survey_gives_the_fixes_of_the_survey_alone(rooms):
    alone = Locator(replace(SURVEY, drawn_rooms=rooms))
    assert placed(PLACEMENTS, SURVEY, rooms).locate_many(TEST) == alone.locate_many(TEST)


@pytest.mark.parametrize("rooms", [(), OFFICE.rooms])
def test_half_a_survey_serves_its_half_and_leaves_the_other(rooms):
    """The survey has heard sources that are not placed, and lacks one that is."""
    placements = PLACEMENTS[:9]
    half = SURVEY.take(SURVEY.labels.x_m < 16).with_sources(SURVEY.sources[1:])
    half = half if rooms else without_rooms(half)
    before, after = placed(placements, rooms=rooms), placed(placements, half, rooms)
    west, east = TEST.take(TEST.labels.x_m < 15), TEST.take(TEST.labels.x_m > 19)
    assert mean_m(after, west) < 0.75 * mean_m(before, west)
    assert mean_m(after, east) < 1.1 * mean_m(before, east)
    assert min(in_radius(after, west), in_radius(after, east)) >= 0.8
    matches = after.matcher.match(after.source_index.read([TEST[0]]))
    dense = TEST.with_sources([source.name for source in after.model.sources]).dense()
    assert matches.points[0, matches.weights.argmax()] == posterior(dense[0], after.model).argmax()


@pytest.mark.parametrize("placements", [rooms_of_sources(HOME), placements_in(HOME)])
def test_recorded_rooms_take_over_one_by_one(placements):
    air = Air(HOME)
    survey, test = rooms_only(air.scans(HOME.grid_m(1.5), each=5)), air.scans(HOME.grid_m(0.9))
    drawn = HOME.rooms if placements[0].x_m else ()
    before = right_rooms(placed(placements, rooms=drawn), test)
    assert before > 0.8
    for room in HOME.rooms:
        one = placed(placements, survey.take(survey.labels.room == room.name), drawn)
        assert right_rooms(one, test) > before - 0.03
    whole = right_rooms(placed(placements, survey, drawn), test)
    assert whole >= 0.98 * right_rooms(Locator(survey), test)


def test_a_survey_of_rooms_gets_positions_from_the_placed_sources():
    survey = rooms_only(SURVEY)
    locator = placed(PLACEMENTS, survey)
    assert right_rooms(locator) >= 0.98 * right_rooms(Locator(survey))
    assert errors_m(locator.locate_many(TEST), TEST).mean() < 1.2 * mean_m(placed(PLACEMENTS))


def test_the_map_is_stored_and_follows_a_recording(tmp_path):
    site = Site(tmp_path / "site.locant", create=True)
    place_sources(site, PLACEMENTS)
    fixes = open_locator(site.path).locate_many(TEST)
    assert Locator.load(site.maps.get("mobile", "extended").data).locate_many(TEST) == fixes
    site.surveys.record(None, "mobile", relabelled(SURVEY, floor=None))
    assert {fix.floor for fix in open_locator(site.path).locate_many(TEST)} == {FLOOR}
    assert mean_m(open_locator(site.path)) == pytest.approx(mean_m(Locator(SURVEY)))


def test_traffic_improves_the_map_and_more_of_it_does_not_drift():
    locator = placed(PLACEMENTS)
    once_m = mean_m(after_traffic(locator, SURVEY))
    assert once_m < 0.95 * mean_m(locator)
    assert mean_m(after_traffic(locator, *[SURVEY] * 30)) < 1.03 * once_m


def test_a_parked_device_or_another_sites_scans_teach_nothing():
    locator = placed(PLACEMENTS)
    parked = Air(OFFICE).scans([(20, 5)], each=2000)
    foreign = replace(SURVEY, sources=tuple(f"other-{name}" for name in SURVEY.sources))
    assert after_traffic(locator, parked, foreign).locate_many(TEST) == locator.locate_many(TEST)


def test_traffic_outlives_a_recording_but_not_a_moved_source():
    locator = placed(PLACEMENTS)
    traffic = with_scans(None, locator.matcher, locator.source_index.read(SURVEY))
    recorded = placed(PLACEMENTS, some_spots(SURVEY, 3, 0)).matcher.fitted
    moved = placed([replace(PLACEMENTS[0], x_m=5), *PLACEMENTS[1:]]).matcher.fitted
    traffic = unpack(pack(traffic), PlacedTraffic)
    assert taught(recorded, traffic) is not recorded
    assert taught(moved, traffic) is moved
    assert with_scans(traffic, Locator(SURVEY).matcher, locator.source_index.read(SURVEY)) is None
