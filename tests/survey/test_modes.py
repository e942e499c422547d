import pytest

from locant import Scans
from locant.operations.importing import export_survey, import_files, site_to_serve
from locant.survey.runs import mode_that_fits

# SSIDs that could as well be collectors' names, so the first guess is wrong.
SSIDS = "room,smith,jones,attic\nhall,-50,-60,\nden,-70,-40,-80\n"
SAME_SSIDS = "room,smith,jones,cafe\nporch,-55,-65,-90\n"


def modes(site):
    return [run.mode for run in site.surveys.runs()]


def record(site, mode, *sources):
    site.surveys.record(None, mode, Scans.from_live([dict.fromkeys(sources, -50)], room="hall"))


@pytest.mark.parametrize(
    ("names", "mode"),
    [
        ("wap001 wap002", "mobile"),
        ("beacon1 beacon_2 ibeacon-hall", "mobile"),
        ("b3001 b3002", "mobile"),
        ("smith eduroam jones", "mobile"),
        ("smith smith-5g", "mobile"),
        ("smith(02:00:00:00:01:01)", "mobile"),
        ("pi-a pi-b", "fixed"),
        ("kitchen guest-room apartment b2 hall-5g", "fixed"),
    ],
)
def test_the_first_guess(names, mode):
    assert mode_that_fits(names.split()) == mode


def test_an_import_takes_the_mode_of_a_recorded_run_with_its_sources(empty_site, table):
    record(empty_site, "mobile", "smith", "jones")
    report = import_files(empty_site.path, [table(SSIDS), table("room,pi-a\nhall,-50\n", "b.csv")])
    assert modes(empty_site) == ["mobile", "mobile", "fixed"]
    assert "2 mobile scans" in report[-2]


@pytest.mark.parametrize("stated", [("mobile", None), (None, "mobile")])
def test_a_stated_mode_holds_for_other_imports_of_those_sources(empty_site, table, stated):
    for text, mode in zip((SSIDS, SAME_SSIDS), stated, strict=True):
        import_files(empty_site.path, [table(text)], mode)
    assert modes(empty_site) == ["mobile", "mobile"]


def test_columns_that_heard_nothing_are_no_evidence(empty_site, table):
    import_files(empty_site.path, [table("room,ap1,ap2,ap3,pi-a,pi-b\nhall,-50,-60,-70,,\n")])
    record(empty_site, "fixed", "pi-a", "pi-b")
    assert modes(empty_site) == ["mobile", "fixed"]


def test_recording_corrects_a_guess_but_not_a_stated_mode(site, empty_site, table):
    for each, stated in ((site, None), (empty_site, "fixed")):
        import_files(each.path, [table(SSIDS)], stated)
        record(each, "mobile", "smith", "jones", "neighbour")
    assert modes(site) == ["mobile", "fixed", "mobile", "mobile"]
    assert modes(empty_site) == ["fixed", "mobile"]


def test_live_scans_settle_a_guess_once_and_only_a_change_is_a_revision(site, table):
    far_wing = "room,cafe,jones,shop\nyard,-50,-60,-70\nshed,-60,-70,-80\n"
    import_files(site.path, [table(SAME_SSIDS), table(far_wing, "wing.csv")])
    before = site.revision()
    assert not site.surveys.settle_mode("fixed", ["pi-a"])
    assert not site.surveys.settle_mode("mobile", ["smith", "other", "another"])
    assert not site.surveys.settle_mode("mobile", [])
    assert (site.revision(), modes(site)) == (before, ["mobile", "fixed", "fixed", "fixed"])
    assert site.surveys.settle_mode("mobile", ["Smith"])
    assert site.revision() != before
    assert not site.surveys.settle_mode("fixed", ["smith"])
    assert not site.surveys.settle_mode("mobile", ["pi-a"])
    assert modes(site) == ["mobile", "fixed", "mobile", "mobile"]


def test_a_repeated_import_is_known_after_its_mode_changed(empty_site, table, tmp_path):
    import_files(empty_site.path, [table(SSIDS)])
    export_survey(empty_site, tmp_path / "out.csv")
    empty_site.surveys.settle_mode("mobile", ["smith"])
    before = empty_site.revision()
    report = import_files(empty_site.path, [table(SSIDS), tmp_path / "out.csv"])
    assert report[-1].endswith("2 mobile scans of 3 sources are already in the site; nothing added")
    assert (modes(empty_site), empty_site.revision()) == (["mobile"], before)


def test_importing_again_with_a_mode_corrects_the_run(empty_site, table):
    for mode in (None, "mobile", "fixed"):
        import_files(empty_site.path, [table(SSIDS)], mode)
        assert modes(empty_site) == [mode or "fixed"]


def test_a_served_table_is_settled_too(table):
    with site_to_serve(table(SSIDS)) as site:
        assert site.surveys.settle_mode("mobile", ["smith", "jones"])
        assert site.surveys.modes() == ["mobile"]
