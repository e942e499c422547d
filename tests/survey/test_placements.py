"""Placing, removing and renaming sources, through the commands and the site file."""

import numpy as np
import pytest

from locant import LocantError, Placement, Scans, read_placements
from locant.operations.sources import place_sources, rename_source
from locant.storage.site import Site
from locant.survey.layout import Room
from tests.commands import command, imported, located, output, saved

CORNERS = "id,x,y\nPi-A,0,0\npi-b,8,0\npi-c,0,6.5\n"
PLACED = [Placement("pi-a", 0, 0), Placement("pi-b", 8, 0), Placement("pi-c", 0, 6.5)]
NEAR_B = Scans.from_dicts([{"pi-a": -70, "pi-b": -45, "pi-c": -72}])
SQUARE = [(0, 0), (8, 0), (8, 8), (0, 8)]


def table(folder, text):
    (folder / "sources.csv").write_text(text)
    return folder / "sources.csv"


def place(folder, text, *flags):
    return command("sources", "place", folder / "site.locant", table(folder, text), *flags)


def locate(folder, *flags):
    return command("locate", folder / "site.locant", saved(folder / "scans.csv", NEAR_B), *flags)


def test_a_table_of_positions_makes_a_site_that_locates(tmp_path):
    assert place(tmp_path, CORNERS).stdout == "sources.csv: placed 3 fixed collectors\n"
    for flags in ((), ("--track",), ("--smooth",), ("--full-search",)):
        [row] = located(tmp_path / "site.locant", saved(tmp_path / "scans.csv", NEAR_B), *flags)
        assert row["state"] == "located"
        assert np.hypot(float(row["x_m"]) - 8, float(row["y_m"])) < 2 < float(row["radius_m"])


def test_a_table_of_rooms_makes_a_site_that_names_rooms(tmp_path):
    place(tmp_path, "collector,room\npi-a,Hall\npi-b,Kitchen\npi-c,Study\n")
    [row] = located(tmp_path / "site.locant", saved(tmp_path / "scans.csv", NEAR_B))
    assert (row["state"], row["room"], row["x_m"]) == ("located", "Kitchen", "")


@pytest.mark.parametrize(
    "text",
    [
        "Our nodes\n\nID;X;Y\nPi-A;0;0\n;;\npi-b;8;0\npi-c;0;6,5\n",
        "y (cm)\tx (cm)\tName\n0\t0\tpi-a\n0\t800\tpi-b\n650\t0\tpi-c\n650\t0\tpi-c\n",
        "id,node,x,y,notes\n1,pi-a,0,0,by the door\n2,pi-b,8,0,\n3,pi-c,0,6.5,\n",
    ],
)
def test_other_spellings_of_a_table_are_read_alike(tmp_path, text):
    assert read_placements(table(tmp_path, text)) == PLACED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("x,y\n1,2\n", "no column names the sources"),
        ("id,floor\na,1\n", "no column says where"),
        ("id,x\na,1\n", "only one of x and y"),
        ("id,x,y\na,1,\n", "row 2: The source 'a' needs both x and y"),
        ("id,x,y\na,,\n", "row 2: The source 'a' has no place"),
        ("id,x,y\n,1,2\n", "row 2: '' cannot name a source"),
        ("id,x,y\na,1,far\n", "'far' is no coordinate"),
        ("id,x,y\na,1,2\nA,3,4\n", "row 3: 'A' is in two places"),
        ("id,x,y\na,1,2\nTotal,1,2\n", "seems to sum up"),
        ("id,room\na,away\n", "cannot name a room"),
        ("id,x,y\n" + "a,1,2\n" * 501, "limit of 500 sources"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_table_is_refused_and_makes_no_site(tmp_path, text, message):
    done = place(tmp_path, text)
    assert done.exit_code
    assert message in done.stderr
    assert not (tmp_path / "site.locant").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("pi-a,0,0\npi-b,8,0\n", "Only 2 sources are placed"),
        ("pi-a,1,1\npi-b,1,1\npi-c,1,1.1\n", "All 3 placed sources are at one spot"),
        ("pi-a,1,1\npi-b,1,1\npi-c,5,1\npi-d,5,1\n", "All 4 placed sources are at 2 spots"),
    ],
)
def test_too_few_places_are_kept_and_said_to_give_no_map(tmp_path, rows, message):
    assert message in place(tmp_path, f"id,x,y\n{rows}").stdout
    assert message in locate(tmp_path).stderr
    place(tmp_path, "id,x,y\npi-e,0,9\npi-f,9,9\n")
    assert "located" in locate(tmp_path).stdout


def test_the_published_methods_say_that_they_need_a_survey(tmp_path):
    place(tmp_path, CORNERS)
    assert "'wknn' needs a survey" in locate(tmp_path, "--method", "wknn").stderr


def test_a_floor_must_be_one_of_the_sites(tmp_path):
    site = Site(tmp_path / "site.locant", create=True)
    site.layout.put_room(Room("Hall", "", "Ground", SQUARE))
    done = place(tmp_path, "id,x,y,floor\npi-a,0,0,ground\npi-b,8,0,7\n")
    assert "'pi-b' is on floor '7', but the site has floor 'Ground'" in done.stderr
    assert site.placements.all() == []
    place(tmp_path, "id,x,y,floor\npi-a,0,0,ground\npi-b,8,0,\n")
    assert [each.floor for each in site.placements.all()] == ["Ground", "Ground"]
    site.layout.put_room(Room("Attic", "", "Top", SQUARE))
    assert "'pi-c' has no floor" in place(tmp_path, "id,x,y\npi-c,0,0\n").stderr
    place(tmp_path, "id,room\npi-c,attic\n")
    assert site.placements.all()[2] == Placement("pi-c", None, None, "Top", "", "Attic", "fixed")


def test_placing_again_moves_a_source_and_unplacing_forgets_it(tmp_path):
    place(tmp_path, CORNERS)
    place(tmp_path, "id,x,y\npi-b,20,0\n")
    site = Site(tmp_path / "site.locant")
    assert [each.x_m for each in site.placements.all()] == [0, 20, 0]
    assert "No source 'pi-z'" in command("sources", "unplace", site.path, "pi-a", "pi-z").stderr
    assert "Only 2 sources" in output("sources", "unplace", site.path, "PI-A")
    assert [each.source for each in site.placements.all()] == ["pi-b", "pi-c"]


def test_a_guessed_mode_is_corrected_and_a_stated_one_is_not(tmp_path):
    names = ["ap1", "ap2", "ap3"]
    text = "id,x,y\nap1,0,0\nap2,8,0\nap3,0,6\n"
    assert "3 access points" in place(tmp_path, text).stdout
    site = Site(tmp_path / "site.locant")
    assert site.surveys.settle_mode("fixed", names)
    assert site.mapped_modes() == ["fixed"]
    assert "3 fixed collectors" in place(tmp_path, text).stdout
    assert "3 access points" in place(tmp_path, text, "--mode", "mobile").stdout
    assert not site.surveys.settle_mode("fixed", names)


def test_placements_and_imported_runs_take_each_others_mode(tmp_path):
    spot = Scans.from_dicts(list(NEAR_B), x_m=7, y_m=1)
    site = Site(imported(tmp_path, spot))
    place(tmp_path, CORNERS, "--mode", "mobile")
    assert site.mapped_modes() == ["mobile"]
    site.surveys.remove([1])
    imported(tmp_path, spot)
    assert site.mapped_modes() == ["mobile"]


def test_a_renamed_source_keeps_its_survey_and_its_placement(tmp_path):
    site = Site(imported(tmp_path, Scans.from_dicts(list(NEAR_B), x_m=7, y_m=1)))
    place_sources(site, PLACED)
    assert output("sources", "rename", site.path, "PI-B", "Pi-New") == "PI-B is now Pi-New.\n"
    assert site.survey("fixed")[0] == {"pi-a": -70, "pi-new": -45, "pi-c": -72}
    assert site.placements.all()[2] == Placement("pi-new", 8, 0, mode="fixed")


def test_the_new_name_may_be_known_to_later_runs(empty_site):
    surveys = empty_site.surveys
    for scan in ({"a": -50, "old": -60}, {"a": -51, "old": -100, "new": -61}, {"new": -100}):
        surveys.record(None, "fixed", Scans.from_live([scan], room="Hall"))
    place_sources(empty_site, [Placement("old", 0, 0), Placement("new", 1, 1)])
    rename_source(empty_site, "old", "new")
    assert list(surveys.scans("fixed")) == [
        {"a": -50, "new": -60},
        {"a": -51, "new": -61},
        {"a": None},
    ]
    assert empty_site.placements.all() == [Placement("new", 1, 1, mode="fixed")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pi-z", "pi-y", "no source 'pi-z'"),
        ("pi-a", "PI-A", "already"),
        ("pi-a", " ", "cannot name a source"),
        ("pi-a", "pi-b", "they are two sources"),
    ],
)
def test_a_bad_renaming_changes_nothing(tmp_path, old, new, message):
    site = Site(imported(tmp_path, Scans.from_dicts(list(NEAR_B), x_m=7, y_m=1)))
    place_sources(site, PLACED)
    before = site.path.read_bytes()
    with pytest.raises(LocantError, match=message):
        rename_source(site, old, new)
    assert site.path.read_bytes() == before


@pytest.mark.parametrize("name", ["evaluate", "clusters"])
def test_what_needs_a_survey_says_so_of_placed_sources(tmp_path, name):
    (table := tmp_path / "sources.csv").write_text("id,x,y\na,0,0\nb,9,0\nc,0,9\n")
    output("sources", "place", tmp_path / "site.locant", table)
    assert "has only placed sources" in command(name, tmp_path / "site.locant").output
