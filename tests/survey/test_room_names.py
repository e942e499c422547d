import pytest

from locant import LocantError, Scans
from locant.operations.importing import export_survey, import_files
from locant.survey.layout import Room
from tests.survey.samples import SQUARE_M


def record(site, room, run=None):
    return site.surveys.record(run, "fixed", Scans.from_dicts([{"pi-a": -50}], room=room))


@pytest.fixture(params=["import", "record", "relabel", "draw"])
def write_room(request, empty_site, table):
    site = empty_site
    record(site, "Große Küche")
    return {
        "import": lambda name: import_files(site.path, [table(f"room,pi-a\n{name},-60\n")]),
        "record": lambda name: record(site, name),
        "relabel": lambda name: site.surveys.relabel(record(site, "Große Küche"), room=name),
        "draw": lambda name: site.layout.put_room(Room(name, "", "", SQUARE_M)),
    }[request.param]


@pytest.mark.parametrize("name", ["GROSSE KÜCHE", " große \xa0ku\u0308che "])
def test_every_write_takes_the_sites_spelling(empty_site, write_room, name):
    write_room(name)
    assert empty_site.room_names() == {"Große Küche"}
    assert empty_site.room_name(name) == "Große Küche"


def test_every_write_tidies_a_new_name(empty_site, write_room):
    write_room(" Back \xa0Hall ")
    assert empty_site.room_names() == {"Große Küche", "Back Hall"}


@pytest.mark.parametrize("name", ["away", " unknown ", "x" * 65, "bell\a"])
def test_every_write_refuses_what_cannot_name_a_room(empty_site, write_room, name):
    with pytest.raises(LocantError, match="cannot name a room"):
        write_room(name)
    assert empty_site.room_names() == {"Große Küche"}


def test_the_only_use_of_a_name_can_change_its_case(empty_site):
    empty_site.surveys.relabel(record(empty_site, "hall"), room="Hall")
    drawn = empty_site.layout.put_room(Room("den", "", "", SQUARE_M))
    empty_site.layout.put_room(Room("Den", "", "", SQUARE_M, drawn))
    assert empty_site.room_names() == {"Hall", "Den"}


def test_a_respelled_import_is_still_known_again(site, table, tmp_path):
    files = [table("room,pi-a\nKITCHEN,-61\nDen,-70\n"), table("room,pi-a\nden,-71\n", "b.csv")]
    import_files(site.path, files)
    assert site.room_names() == {"=1+1", "kitchen", "office", "Den"}
    before = site.surveys.runs()
    export_survey(site, tmp_path / "out.csv")
    import_files(site.path, [*files, tmp_path / "out.csv"])
    assert site.surveys.runs() == before
