"""Coordinates that cannot be right give the right rooms or a refusal, and others pass."""

import csv

import numpy as np
import pytest

from locant import LocantError, Locator, Scans
from locant.model.constants import Constants
from locant.model.coordinates import with_sound_coordinates
from locant.simulation.building import corridor_building, home, office
from locant.simulation.radio import Air
from tests.commands import command, located, output, relabelled, saved
from tests.matching.sites import public
from tests.support import shared


def equal_rooms():
    south, north = dict.fromkeys("abc", 4), dict.fromkeys("def", 4)
    return corridor_building(south, north, 4.0, "hall", home().radios_m)


BUILDINGS = {"equal": equal_rooms(), "home": home(), "office": office()}


def boxes_m(building):
    return {room.name: np.array(room.outline_m)[[0, 2]] for room in building.rooms}


def spots_m(building, pattern, seed=0):
    rng, boxes = np.random.default_rng(seed), boxes_m(building).values()
    if pattern == "grid":
        return building.grid_m(2)
    if pattern == "centre":
        return np.array([box.mean(axis=0) for box in boxes])
    count = int(pattern.split()[0])
    return np.concatenate([rng.uniform(a + 0.3, b - 0.3, (count, 2)) for a, b in boxes]).round(1)


PATTERNS = ["grid", "centre", "1 random", "3 random", "10 random"]


def at(scans, xy_m):
    return relabelled(scans, x_m=xy_m[:, 0], y_m=xy_m[:, 1])


def from_own_corners(survey, building):
    boxes = boxes_m(building)
    return at(survey, survey.labels.xy_m - [boxes[room][0] for room in survey.labels.room])


def in_degrees(survey):
    return at(survey, (13.4, 52.5) + survey.labels.xy_m / (68_000, 111_000))


def room_hit(survey, test):
    fixes = Locator(survey).locate_many(test)
    return np.mean([(fix.guess or fix).room for fix in fixes] == test.labels.room)


def doubts(survey):
    return [doubt.cause for doubt in with_sound_coordinates(survey, Constants())[1]]


@pytest.mark.parametrize("pattern", ["grid", "centre", "3 random"])
@pytest.mark.parametrize("name", ["equal", "home"])
def test_rooms_measured_from_their_own_corners_stay_apart(name, pattern):
    building = BUILDINGS[name]
    air, where_m = Air(building), spots_m(building, pattern)
    survey = from_own_corners(air.scans(where_m, each=8), building)
    test, rooms_only = air.scans(where_m, each=8), relabelled(survey, x_m=None, y_m=None)
    assert room_hit(survey, test) >= room_hit(rooms_only, test) - 0.03


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (in_degrees, "look like degrees"),
        (lambda survey: relabelled(survey, x_m=0, y_m=0), "on top of another room's"),
        (lambda survey: from_own_corners(survey, home()), "from one origin"),
    ],
    ids=["degrees", "zeros", "own corners"],
)
def test_import_names_the_cause_and_locate_gives_rooms_but_no_false_position(
    tmp_path, spoil, cause
):
    air, site = Air(home()), tmp_path / "site.locant"
    survey = saved(tmp_path / "survey.csv", spoil(air.scans(home().grid_m(2), each=8)))
    test = air.scans(home().grid_m(2), each=2)
    assert cause in output("import", site, survey)
    for source in (site, survey):
        rows = located(source, saved(tmp_path / "test.csv", test))
        assert np.mean([row["room"] for row in rows] == test.labels.room) > 0.85
        assert {row["x_m"] for row in rows} == {""}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(in_degrees, "look like degrees"), (lambda s: relabelled(s, x_m=0, y_m=0), "(0, 0)")],
    ids=["degrees", "zeros"],
)
def test_without_rooms_such_a_survey_is_refused(tmp_path, spoil, cause):
    survey = relabelled(spoil(Air(home()).scans(home().grid_m(2), each=4)), room="")
    with pytest.raises(LocantError) as refusal:
        Locator(survey)
    assert cause in str(refusal.value)
    table, site = saved(tmp_path / "survey.csv", survey), tmp_path / "site.locant"
    for done in (command("import", site, table), command("locate", table, table)):
        assert done.exit_code
        assert cause in done.output
    assert not site.exists()


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("name", BUILDINGS)
def test_wrong_origins_are_noticed_and_right_ones_pass(name, pattern):
    building = BUILDINGS[name]
    surveys = [Air(building, n).scans(spots_m(building, pattern, n), each=2) for n in range(10)]
    assert not any(map(doubts, surveys))
    noticed = sum(bool(doubts(from_own_corners(each, building))) for each in surveys)
    # One spot anywhere in each of a few rooms may happen to look like a true, small survey.
    assert noticed > 5 if pattern == "1 random" else noticed == 10


def labelled(air, spots_by_room):
    return Scans.concat(
        [relabelled(air.scans(spots, each=8), room=room) for room, spots in spots_by_room.items()]
    )


LOUNGE_M = [(x, y) for x in (7, 9, 11) for y in (1.5, 3, 4.5)]
HONEST = {
    "shared corners": {room.name: room.outline_m for room in equal_rooms().rooms},
    "two shared spots of three": {"a": [(2, 3), (6, 1), (6, 5)], "b": [(6, 1), (6, 5), (11, 3)]},
    "a desk in a lounge": {"lounge": LOUNGE_M, "desk": [(8, 2.2)]},
    "a desk beside a lounge's spot": {"lounge": LOUNGE_M, "desk": [(9.4, 3.2)]},
    "a sofa in a lounge": {"lounge": LOUNGE_M, "sofa": [(7.5, 3), (9.5, 3), (10.8, 3)]},
    "both sides of a door": {"a": [(3.5, 4.7)], "b": [(3.5, 5.3)], "c": [(10, 9)]},
    "a corridor around rooms": {
        "corridor": [(x, y) for x in (1, 5, 9, 13) for y in (1, 11)] + [(1, 6), (13, 6)],
        "a": [(2, 2), (2, 10), (6, 2), (6, 10)],
        "b": [(8, 2), (8, 10), (12, 2), (12, 10)],
    },
}


@pytest.mark.parametrize("layout", HONEST)
def test_rooms_may_touch_or_lie_inside_one_another(layout):
    assert not [seed for seed in range(10) if doubts(labelled(Air(home(), seed), HONEST[layout]))]


def test_a_real_flat_keeps_its_coordinates_unless_each_room_has_its_own_origin():
    survey = public("flat")
    xy_m, rooms = survey.labels.xy_m, np.full(len(survey), "", object)
    own_m = xy_m.copy()
    for row in csv.DictReader(shared("data", "flat", "rooms.csv").read_text().splitlines()):
        low, high = ([float(row[axis + end]) for axis in "xy"] for end in "01")
        inside = ((low <= xy_m) & (xy_m <= high)).all(axis=1)
        rooms[inside], own_m[inside] = row["room"], xy_m[inside] - low
    survey = relabelled(survey, room=rooms)
    assert not doubts(survey)
    assert "from one origin" in doubts(at(survey, own_m))[0]


def typed(path, scans, mistyped=None):
    """A table below a title and a blank row, with another blank row among its first scans."""
    xy_m = scans.labels.xy_m
    if mistyped is not None:
        xy_m[mistyped] = 245, 3
    header, *rows = saved(path, at(scans, xy_m)).read_text().splitlines()
    path.write_text("\n".join(["Our survey", "", header, rows[0], "", *rows[1:]]))
    return path


@pytest.mark.parametrize("rooms", [False, True], ids=["no rooms", "rooms"])
@pytest.mark.parametrize(
    ("spots", "mistyped", "named"),
    [(None, [7], "row 12:"), (1, [0, 1, 2], "row 4 and 2 more:"), (2, [4], "row 9:")],
    ids=["in a whole survey", "a file of one spot", "a file of two spots"],
)
def test_import_names_the_row_of_a_mistyped_coordinate(tmp_path, spots, mistyped, named, rooms):
    air, site = Air(home()), tmp_path / "site.locant"

    def scans(where_m):
        return relabelled(air.scans(where_m, each=3), **({} if rooms else {"room": ""}))

    where_m = home().grid_m(2)
    if spots:
        assert ": row " not in output("import", site, typed(tmp_path / "first.csv", scans(where_m)))
        where_m = [(2.45, 3), (4, 3)][:spots]
    report = output("import", site, typed(tmp_path / "typo.csv", scans(where_m), mistyped))
    assert f"typo.csv: {named} (245, 3) is far from the rest" in report
    later = typed(tmp_path / "later.csv", scans([(9, 9)]))
    assert ": row " not in output("import", site, later)


def test_import_names_rooms_that_overlap_across_files(tmp_path):
    survey = from_own_corners(Air(home()).scans(home().grid_m(2), each=4), home())
    files = [
        saved(tmp_path / f"{room}.csv", survey.take(survey.labels.room == room))
        for room in ("Kitchen", "Study")
    ]
    report = output("import", tmp_path / "site.locant", *files)
    assert "Kitchen.csv: row 2 and" in report
    assert "Study.csv: row 2 and" in report
