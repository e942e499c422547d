"""`locant learn`, and what it leaves in the site file."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import pytest

from locant import Scans, open_locator
from locant.operations.maps import read_learned
from locant.storage.site import Site
from tests.commands import command, imported, located, output, saved
from tests.learning.sites import anywhere, changes, hall, mean_m, unlabelled, with_sources

SOME_NEW = range(4, 20)
DAY_S = 86_400
MARCH_S = 1_803_859_200  # 2027-03-01


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    survey = with_sources(hall().survey(step_m=4, repeats=2), range(16))
    open_locator(path := imported(tmp_path_factory.mktemp("built"), survey))
    return path


@pytest.fixture
def site(built, tmp_path):
    return Path(shutil.copy(built, tmp_path))


def traffic(site, scans, name="traffic.csv", **labels):
    return saved(site.with_name(name), unlabelled(scans, **labels))


def stored(site):
    return read_learned(Site(site).learned.get("mobile"))


def test_learning_is_apart_from_the_survey_and_can_be_forgotten(site, tmp_path):
    def survey_and_fixes():
        output("export", site, tmp_path / "survey.csv")
        return (tmp_path / "survey.csv").read_bytes(), located(site, scans)

    scans = traffic(site, anywhere(numbers=SOME_NEW))
    survey, frozen = survey_and_fixes()
    assert "traffic.csv: learned from 400 scans. Sources: 4 new, 4 gone." in output(
        "learn", site, scans
    )
    assert survey_and_fixes()[0] == survey
    assert survey_and_fixes()[1] != frozen
    assert "No source has changed." in output("learn", site, scans)
    assert "forgotten" in output("learn", site, "--forget")
    assert survey_and_fixes() == (survey, frozen)
    assert "Nothing" in output("learn", site, "--forget")


def test_a_full_search_uses_what_was_learned(site):
    test = anywhere(numbers=range(8, 24), seed=9)
    frozen_m = mean_m(open_locator(site, full_search=True), test)
    output("learn", site, traffic(site, anywhere(numbers=range(8, 24))))
    assert mean_m(open_locator(site, full_search=True), test) < 0.9 * frozen_m


def test_dated_scans_are_taken_day_by_day(site):
    days = anywhere(numbers=range(16)), anywhere(numbers=SOME_NEW, seed=2)
    scans = Scans.concat(days[::-1])
    time_s = MARCH_S + np.repeat([3 * DAY_S, 0], 400) + np.arange(800)
    output("learn", site, traffic(site, scans, time_s=time_s))
    records = {each.name: each for each in stored(site).sources}
    assert records[hall().sources[0]].gone_on == date(2027, 3, 4)
    assert records[hall().sources[16]].changed_on == date(2027, 3, 4)


def test_nothing_that_is_stored_tells_of_a_device_an_order_or_a_time_of_day(site, built):
    scans = anywhere(numbers=SOME_NEW)
    order = np.random.default_rng(0).permutation(len(scans))
    found = []
    for rows, device, hour in ((slice(None), "anas-phone", 3), (order, "cart-7", 17)):
        shutil.copy(built, site)
        time_s = MARCH_S + 3600 * hour + np.arange(len(scans))
        output("learn", site, traffic(site, scans.take(rows), device=device, time_s=time_s))
        assert device.encode() not in site.read_bytes()
        found.append(stored(site))
    for name in ("mean_dbm", "detection", "evidence"):
        first, second = (getattr(each.entries, name) for each in found)
        assert first == pytest.approx(second, abs=0.01)
    first, second = (
        [msgspec.structs.replace(s, missed=round(s.missed, 2)) for s in each.sources]
        for each in found
    )
    assert first == second


def test_traffic_that_shares_no_source_is_refused_and_a_rename_mends_it(site):
    scans = anywhere()
    others = Scans.from_dense([f"ap-{n}" for n in range(16)], scans.dense())
    done = command("learn", site, traffic(site, others))
    assert done.exit_code == 1
    assert "sources rename" in done.output
    assert "survey suggest" in done.output
    assert stored(site).unanchored_on
    for number in range(8):
        output("sources", "rename", site, scans.sources[number], f"ap-{number}")
    assert "8 new, 8 gone" in output("learn", site, traffic(site, others))
    assert not stored(site).unanchored_on


def test_a_learned_source_can_be_renamed(site):
    output("learn", site, traffic(site, anywhere(numbers=range(17))))
    output("sources", "rename", site, hall().sources[16], "ap-shed")
    assert changes(stored(site)) == {"ap-shed": "new"}
    assert "has no source" in command("sources", "rename", site, "ap-barn", "ap-yard").output


def test_a_bad_file_among_several_leaves_the_site_as_it_was(site):
    (bad := site.with_name("bad.csv")).write_text("")
    assert command("learn", site, traffic(site, anywhere(numbers=SOME_NEW)), bad).exit_code == 1
    assert stored(site) is None
    assert command("learn", site).exit_code == 2


def test_damage_to_what_was_learned_costs_only_that(site):
    scans = traffic(site, anywhere(numbers=SOME_NEW))
    frozen = located(site, scans)
    output("learn", site, scans)
    with closing(sqlite3.connect(site)) as db, db:
        db.execute("UPDATE learned SET data = substr(data, 1, 999)")
    assert located(site, scans) == frozen
    assert "4 new" in output("learn", site, scans)


def test_what_was_forgotten_meanwhile_is_not_stored_again(site):
    output("learn", site, traffic(site, anywhere(numbers=SOME_NEW)))
    store = Site(site).learned
    before = store.get("mobile")
    store.forget()
    assert not store.replace("mobile", before, before)
    assert stored(site) is None


def test_a_learned_map_opens_without_scipy(site):
    output("learn", site, traffic(site, anywhere(numbers=SOME_NEW)))
    code = "import locant, sys; found = locant.open_locator(sys.argv[1]).sources\n"
    code += "print(len(found), 'scipy' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, site], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["20", "False"]


def test_a_few_scans_a_day_wait_for_more(site):
    time_s = MARCH_S + DAY_S * (np.arange(120) // 4)
    scans = traffic(site, anywhere(120, SOME_NEW), time_s=time_s)
    assert "4 new, 4 gone" in output("learn", site, scans)


def test_older_scans_undo_nothing_and_impossible_times_are_refused(site):
    output("learn", site, traffic(site, anywhere(numbers=SOME_NEW), time_s=MARCH_S))
    before = Site(site).learned.get("mobile")
    assert "left out 400" in output(
        "learn", site, traffic(site, anywhere(), time_s=MARCH_S - DAY_S)
    )
    done = command("learn", site, "--forget", traffic(site, anywhere(), time_s=1e21))
    assert (done.exit_code, "after the year 2100" in done.output) == (1, True)
    assert Site(site).learned.get("mobile") == before


def test_two_sources_that_are_both_heard_cannot_be_joined(site):
    output("learn", site, traffic(site, anywhere(numbers=range(17))))
    names = hall().sources
    assert "two sources" in command("sources", "rename", site, names[16], names[5]).output


def test_a_stray_scan_does_not_unanchor_the_site(site):
    stray = Scans.from_dicts([{"ap-1": -50, "ap-2": -60}])
    assert "do not fit the map" in output("learn", site, traffic(site, stray))
    assert stored(site) is None


def test_spots_recorded_after_a_learned_turnover_keep_the_map(site):
    new = range(16, 32)
    for week in range(1, 5):
        output("learn", site, traffic(site, anywhere(numbers=range(4 * week, 16 + 4 * week))))
    test = anywhere(numbers=new, seed=9)
    learned_m = mean_m(open_locator(site), test)
    for spot_m in ((7, 7), (20, 20), (33, 7), (7, 33)):
        scans = with_sources(hall().scans([spot_m] * 10), new)
        output("import", site, saved(site.with_name("spot.csv"), scans))
    assert mean_m(open_locator(site), test) < 1.1 * learned_m
    output("learn", site, "--forget")
    assert len(open_locator(site).places) < 60  # The old survey is then of no use.
