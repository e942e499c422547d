"""The report on a site's sources, and `locant sources list`. The sites are simulated."""

import math
from dataclasses import replace
from datetime import timedelta

import pytest

from locant import Placement, Scans
from locant.matching.archive import pack
from locant.operations.maps import read_learned
from locant.operations.source_report import source_report
from locant.operations.sources import place_sources
from locant.simulation.building import home
from locant.simulation.radio import Air
from locant.simulation.site import surveyed_site
from locant.storage.site import Site
from tests.changed_sites import (
    FIRST_DAY,
    GONE,
    MOVED,
    MOVED_TO_M,
    NEW,
    NEW_M,
    OFFICE,
    WEAKER,
    WEAKER_DB,
    changed_traffic,
    learn_days,
    replaced_traffic,
)
from tests.commands import output, relabelled


@pytest.fixture
def office(tmp_path):
    return surveyed_site(tmp_path / "office.locant", Air(OFFICE), "mobile")


@pytest.fixture
def empty(tmp_path):
    return Site(tmp_path / "empty.locant", create=True)


def by_name(site):
    return {each.name: each for each in source_report(site.path).sources}


def off_m(place, true_m):
    return math.dist((place.x_m, place.y_m), true_m)


def test_a_fresh_survey_has_no_change_and_finds_its_sources(office):
    learn_days(office, Air(OFFICE).scans(OFFICE.grid_m(1.5)), [0])
    sources = by_name(office)
    assert list(sources) == sorted(OFFICE.radios_m)
    for name, source in sources.items():
        assert (source.origin, source.in_service, source.change) == ("surveyed", True, None)
        assert off_m(source.position, OFFICE.radios_m[name]) < 2.5
    assert "Changed: 0 of 12" in output("sources", "list", office.path)


def test_each_change_is_told_with_its_day_its_place_and_what_was_done(office):
    learn_days(office, changed_traffic(), [0])
    changed = list(by_name(office).values())[:4]
    assert {each.name: (each.change, each.handling, each.in_service) for each in changed} == {
        MOVED: ("moved", "learning", True),
        WEAKER: ("power", "learning", True),
        GONE: ("gone", "retired", False),
        NEW: ("new", "learning", True),
    }
    learn_days(office, changed_traffic(), [1, 2, 3])
    sources = by_name(office)
    assert source_report(office.path).learned_on == FIRST_DAY + timedelta(3)
    assert {sources[name].changed_on for name in (MOVED, WEAKER, GONE, NEW)} == {FIRST_DAY}
    assert {sources[name].handling for name in (MOVED, WEAKER, NEW)} == {"relearned"}
    assert sources[WEAKER].shift_db == pytest.approx(-WEAKER_DB, abs=3)
    assert off_m(sources[MOVED].moved_from, OFFICE.radios_m[MOVED]) < 2.5
    assert off_m(sources[MOVED].position, MOVED_TO_M) < 3
    assert off_m(sources[NEW].position, NEW_M) < 3
    assert off_m(sources[GONE].position, OFFICE.radios_m[GONE]) < 2.5
    assert sources[NEW].origin == "learned"

    lines = output("sources", "list", office.path).splitlines()
    assert [line.split()[0] for line in lines[1:5]] == [MOVED, GONE, WEAKER, NEW]
    assert all(word in lines[1] for word in ("Store", "relearned", "2027-03-01", "Reception"))


def test_a_fingerprint_with_little_evidence_is_still_being_learned(office):
    learn_days(office, changed_traffic(), range(4))
    learned = read_learned(stored := office.learned.get("mobile"))
    entries = learned.entries._replace(evidence=learned.entries.evidence / 100)
    office.learned.replace("mobile", stored, pack(replace(learned, entries=entries)))
    assert by_name(office)[NEW].handling == "learning"


def test_a_placed_source_that_moved_keeps_its_placement_and_says_where_it_seems_to_be(office):
    place_sources(office, [Placement(MOVED, 3, 3)])
    learn_days(office, changed_traffic(), [0])
    source = by_name(office)[MOVED]
    assert (source.origin, source.change, off_m(source.position, (3, 3))) == ("placed", "moved", 0)
    assert off_m(source.moved_to, MOVED_TO_M) < 3


def test_when_all_sources_change_at_once_it_says_what_to_do(office):
    learn_days(office, replaced_traffic(), [0, 1])
    assert source_report(office.path).unanchored_on == FIRST_DAY
    first = output("sources", "list", office.path).splitlines()[0]
    assert all(words in first for words in ("2027-03-01", "sources rename", "survey suggest"))


def test_a_site_with_rooms_only_names_each_collectors_room(empty):
    house = home()
    survey = Air(house).scans(house.grid_m(1), each=2)
    empty.surveys.import_runs([("rooms", "fixed", relabelled(survey, x_m=math.nan, y_m=math.nan))])
    for name, source in by_name(empty).items():
        assert (source.kind, source.position.x_m) == ("collector", None)
        assert source.position.room == house.room_at(*house.radios_m[name])

    moved = replace(house, radios_m={**house.radios_m, "pi-kitchen": (12, 10)})
    learn_days(empty, Air(moved).scans(house.grid_m(0.7)), range(3), "fixed")
    source = by_name(empty)["pi-kitchen"]
    assert (source.moved_from.room, source.position.room) == ("Kitchen", "Study")


def test_a_source_is_on_the_floor_where_it_is_strongest(empty):
    upper = Air(OFFICE).scans(OFFICE.grid_m(3), each=2)
    # The floor below hears them too, in other places.
    lower = relabelled(upper, floor="0", x_m=upper.labels.x_m + 30)
    lower = replace(lower, rss_dbm=(lower.rss_dbm - 8).clip(-100))
    empty.surveys.import_runs([("floors", "mobile", Scans.concat([lower, upper]))])
    for name, source in by_name(empty).items():
        assert source.position.floor == "1"
        assert off_m(source.position, OFFICE.radios_m[name]) < 3


def test_a_site_with_no_map_lists_what_is_placed(empty):
    assert "no source yet" in output("sources", "list", empty.path)
    place_sources(empty, [Placement("pi-a", room="Hall"), Placement("pi-b", 0, 2.5)])
    lines = output("sources", "list", empty.path).splitlines()
    assert lines[1].split() == ["pi-a", "collector", "placed", "Hall", "in", "service"]
    assert "  (0.0, 2.5)  " in lines[2]
    assert "Only 2 sources are placed" in lines[-1]
