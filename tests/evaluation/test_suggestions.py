"""Where to survey next, from the library and the command line."""

import csv
import io
import math
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from locant.evaluation.suggestions import suggest_spots
from locant.matching.locator import Locator
from locant.simulation.building import office
from locant.simulation.radio import Air
from locant.simulation.site import floor_plan, surveyed_site
from locant.storage.site import Site
from locant.survey.layout import Plan, Room
from locant.survey.scans import Scans
from tests.commands import command, imported, output, relabelled
from tests.matching.sites import KITCHEN, Hall, errors_m, home, noisy

NO_SCANS = Scans.from_dicts([])


def box(name, left, bottom, right, top, floor="0"):
    return Room(name, "", floor, [(left, bottom), (right, bottom), (right, top), (left, top)])


def spots(survey, count, *rooms, plans=()):
    model = Locator(survey).model if len(survey) else None
    return suggest_spots(replace(survey, drawn_rooms=rooms), model, count, plans)


def xy_of(suggestions):
    return np.array([(each.x_m, each.y_m) for each in suggestions])


def suggested(*words):
    return list(csv.DictReader(io.StringIO(output("survey", "suggest", *words))))


def test_an_empty_corridor_is_divided_evenly():
    found = spots(NO_SCANS, 4, box("corridor", 0, 0, 40, 2))
    assert sorted(each.x_m for each in found) == pytest.approx([5, 15, 25, 35], abs=1)
    assert {(each.room, each.reason) for each in found} == {
        ("corridor", "This floor has no surveyed spot yet.")
    }


def test_the_largest_gap_comes_first_and_says_how_far_the_survey_is():
    survey = Hall(50).scans([(0, 1), (30, 1), (50, 1)])
    found = spots(survey, 2, box("corridor", 0, 0, 50, 2))
    assert xy_of(found)[:, 0] == pytest.approx([15, 40], abs=1)
    assert re.fullmatch(r"The nearest surveyed spot is 1[45] m away\.", found[0].reason)


def test_a_floor_with_no_spot_comes_before_any_gap():
    rooms = box("hall", 0, 0, 30, 30), box("attic", 0, 0, 3, 3, floor="1")
    found = spots(Hall().scans([(1, 1), (3, 3)]), 3, *rooms)
    assert [each.floor for each in found] == ["1", "0", "0"]


@pytest.mark.parametrize("origin_m", [(0, 0), (-7_600, 4_864_900)])
def test_spots_are_inside_a_room_whose_middle_is_not(origin_m):
    corners_m = [(0, 0), (20, 0), (20, 2), (2, 2), (2, 20), (0, 20)]
    room = Room("ell", "", "0", (np.array(corners_m) + origin_m).tolist())
    for count in (1, 3, 8):
        xy_m = xy_of(spots(NO_SCANS, count, room))
        assert len(xy_m) == count
        assert shapely.contains_xy(shapely.Polygon(room.outline_m), *xy_m.T).all()


def test_a_small_room_is_not_crowded():
    xy_m = xy_of(spots(NO_SCANS, 500, box("room", 0, 0, 6, 6)))
    assert 4 <= len(xy_m) <= 12
    assert min(math.dist(*pair) for pair in combinations(xy_m, 2)) > 1.98


def test_awkward_outlines_do_no_harm():
    crossed = Room("crossed", "", "0", [(0, 0), (9, 9), (9, 0), (0, 9)])
    line = Room("line", "", "1", [(0, 0), (1, 1), (2, 2)])
    vast = Room("vast", "", "2", [(0, 0), (1e8, 1e8), (1e8, 1e8 + 9)])
    assert [len(spots(NO_SCANS, 1, room)) for room in (crossed, line, vast)] == [1, 0, 1]


def test_a_higher_prior_draws_the_spots():
    survey = Hall(40).scans([(x, 1) for x in range(0, 41, 10)])
    survey, model = replace(survey, drawn_rooms=[box("hall", 0, 0, 40, 2)]), Locator(survey).model
    for busy_m in (5, 35):
        is_busy = abs(model.places.xy_m[:, 0] - busy_m) < 5
        busy = replace(model, prior=np.where(is_busy, 10, 1) * model.prior)
        assert suggest_spots(survey, busy, 1)[0].x_m == pytest.approx(busy_m, abs=1.5)


def test_a_plan_stands_in_for_rooms_once_it_has_a_scale():
    plan = Plan("", "0", "image/png", 400, 200, 0.1)
    found = spots(NO_SCANS, 2, plans=[plan])
    assert np.array(sorted(xy_of(found).tolist())) == pytest.approx(
        np.array([(10, 10), (30, 10)]), abs=1
    )
    assert "Skip it" in found[0].reason
    assert spots(NO_SCANS, 2, plans=[replace(plan, metres_per_px=None)]) == []


def test_with_nothing_drawn_spots_grow_out_from_the_survey():
    for survey in (Hall().scans([(5, 5)]), Hall().survey(step_m=10)):
        xy_m = xy_of(spots(survey, 4))
        away_m = np.linalg.norm(xy_m[:, None] - survey.labels.xy_m, axis=2).min(axis=1)
        assert len(xy_m) == 4
        assert ((away_m >= 2) & (away_m < 9)).all()


def test_a_guessed_area_stays_on_the_plan():
    plan = Plan("", "0", "image/png", 300, 300, 0.1)
    xy_m = xy_of(spots(Hall().survey(step_m=10), 30, plans=[plan]))
    assert ((xy_m >= 0) & (xy_m <= 30)).all()


def test_suggested_spots_beat_random_ones_in_a_simulated_hall():
    hall = Hall(40)
    test, chosen_m = hall.anywhere(300), xy_of(spots(NO_SCANS, 12, box("hall", 0, 0, 40, 40)))

    def mean_m(survey):
        return errors_m(Locator(survey).locate_many(test), test).mean()

    random_m = np.mean([mean_m(hall.anywhere(12)) for _ in range(5)])
    assert mean_m(hall.scans(chosen_m)) < 0.85 * random_m


def test_the_command_fills_the_unsurveyed_half_of_an_office(tmp_path):
    building = office()
    grid_m = building.grid_m(2)
    site = Site(imported(tmp_path, Air(building).scans(grid_m[grid_m[:, 0] < 17], each=2)))
    for room in building.rooms:
        site.layout.put_room(room)
    rows = suggested(site.path, "--count", 7)
    assert list(rows[0]) == ["x_m", "y_m", "floor", "building", "room", "reason"]
    assert len(rows) == 7
    for row in rows:
        assert float(row["x_m"]) > 17
        assert row["room"] == building.room_at(float(row["x_m"]), float(row["y_m"]))
    # The other mode has a survey of its own, which is still to be begun.
    assert "no surveyed spot" in suggested(site.path, "--mode", "fixed")[0]["reason"]


def test_a_finished_survey_gets_no_rows_and_a_note(tmp_path):
    dense = surveyed_site(tmp_path / "office.locant", Air(office()), "mobile").path
    for site, note in ((dense, "closely enough"), (imported(tmp_path, home()), "enough scans")):
        done = command("survey", "suggest", site)
        assert (done.exit_code, done.stdout.count("\n")) == (0, 1)
        assert note in done.stderr


def test_rooms_come_as_empty_then_thin_then_confused(tmp_path):
    rng = np.random.default_rng(1)
    pantry = Scans.from_dicts([noisy(KITCHEN, rng) for _ in range(30)], room="pantry")
    porch = Scans.from_dicts([{"pi-a": -90, "pi-b": -88}] * 4, room="porch")
    site = Site(imported(tmp_path, home(), pantry, porch))
    site.layout.put_room(box("=cellar()", 0, 0, 3, 3, floor="-1"))
    rows = suggested(site.path, "--count", 9)
    assert [(row["room"], row["reason"]) for row in rows[:2]] == [
        ("'=cellar()", "It has no scans yet."),
        ("porch", "It has only 4 scans."),
    ]
    assert (rows[0]["x_m"], rows[0]["floor"]) == ("", "-1")
    assert {row["room"] for row in rows[2:]} == {"kitchen", "pantry"}
    assert f"taken for {rows[3]['room']}" in rows[2]["reason"]


def test_a_thin_room_without_a_place_is_suggested_beside_spots(tmp_path):
    hall = Hall()
    shed = relabelled(hall.scans([(40, 40)] * 3), x_m=None, y_m=None, room="shed")
    rows = suggested(imported(tmp_path, hall.survey(step_m=10), shed), "--count", 3)
    assert [(row["room"], bool(row["x_m"])) for row in rows] == [("shed", False)] + 2 * [("", True)]


def test_placed_sources_give_spots_among_them_or_their_rooms(tmp_path):
    table = tmp_path / "sources.csv"
    table.write_text("id,x,y\na,0,0\nb,20,0\nc,20,12\nd,0,12\n")
    output("sources", "place", tmp_path / "spots.locant", table)
    rows = suggested(tmp_path / "spots.locant", "--count", 4)
    spots_m = np.array([(row["x_m"], row["y_m"]) for row in rows], float)
    assert ((spots_m > 0) & (spots_m < (20, 12))).all()
    # The middles of the four quarters would be 6 m apart.
    assert (len(spots_m), pdist(spots_m).min() > 6) == (4, True)

    table.write_text("id,room\na,kitchen\nb,hall\nc,den\n")
    output("sources", "place", tmp_path / "rooms.locant", table)
    rows = suggested(tmp_path / "rooms.locant")
    assert [row["room"] for row in rows] == ["den", "hall", "kitchen"]


def test_an_empty_site_and_a_bad_count_are_refused(tmp_path):
    site = Site(tmp_path / "site.locant", create=True)
    done = command("survey", "suggest", site.path)
    assert (done.exit_code, done.stdout) == (1, "")
    assert "Draw the rooms" in done.stderr
    site.layout.put_plan(*floor_plan(office()))
    assert len(suggested(site.path)) == 5
    for count in (0, -3, 501):
        assert "from 1 to 500" in command("survey", "suggest", site.path, "--count", count).stderr
