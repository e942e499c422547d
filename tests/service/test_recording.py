import pytest

from locant import LocantError
from locant.operations.recording import Place, Recording
from locant.storage.site import Site
from locant.survey.sighting import Sighting


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site.locant", create=True)


def heard(time_s, scan=None, device="cart", **details):
    return Sighting(device, "mobile", scan or {"ap": -50.0}, time_s, **details)


def test_a_run_that_is_never_stopped_ends_by_itself_and_goes_alone(site):
    for start_s, room in ((0, "kitchen"), (100, "office")):
        recording = Recording(site.surveys, "cart", "mobile", Place(room), start_s)
        for time_s in range(start_s + 1, start_s + 90):
            recording.hear(heard(time_s))
            recording.hear(heard(time_s, device="other"))
        progress = recording.save(start_s + 90)
        assert (progress.state, progress.scans) == ("done", 20)
    site.surveys.remove([progress.run])
    assert [(run.room, run.scans) for run in site.surveys.runs()] == [("kitchen", 20)]


def test_hearing_nothing_is_said_at_once_and_leaves_no_run(site):
    recording = Recording(site.surveys, "cart", "mobile", Place("kitchen"), 0)
    recording.hear(heard(1, {"ap": -100, "other": None}))
    assert recording.save(2).problem is None
    assert "Nothing is heard" in recording.save(5).problem
    assert recording.save(21).state == "failed"
    assert site.surveys.runs() == []


def test_a_walk_is_interpolated_between_its_waypoints(site):
    recording = Recording(site.surveys, "cart", "mobile", Place("", 0, 0), 0, walk="w")
    for time_s, waypoint_m in ((2, None), (4, (8, 0)), (5, None), (8, (8, 4)), (9, None)):
        recording.waypoint(*waypoint_m, time_s) if waypoint_m else recording.hear(heard(time_s))
    recording.stop(10)
    assert recording.save(10).state == "done"
    assert site.survey("mobile").labels.xy_m.tolist() == [[4, 0], [8, 1]]


def test_a_source_found_later_is_unmeasured_where_its_channel_was_not_visited(site):
    recording = Recording(site.surveys, "cart", "mobile", Place("kitchen"), 0)
    recording.hear(heard(1, frequencies_mhz=[2412]))
    recording.hear(heard(2, frequencies_mhz=[2412, 5180]))
    recording.hear(heard(3, {"new": -60}, frequencies_mhz=[5180], source_mhz={"new": 5180}))
    recording.save(4)
    assert list(site.survey("mobile")) == [{"ap": -50, "new": None}, {"ap": -50}, {"new": -60}]


def test_deleting_a_run_while_it_records_ends_it(site):
    recording = Recording(site.surveys, "cart", "mobile", Place("kitchen"), 0)
    recording.hear(heard(1))
    site.surveys.remove([recording.save(1).run])
    recording.hear(heard(2))
    assert recording.save(2).state == "failed"
    assert site.surveys.runs() == []


@pytest.mark.parametrize("place", [(), ("", 1.0), ("", float("nan"), 1.0), ("away",), ("a\0b",)])
def test_a_place_must_be_one(place):
    with pytest.raises(LocantError):
        Place(*place)


def test_a_collector_that_comes_or_goes_during_a_run_is_unmeasured_and_not_silent(site):
    recording = Recording(site.surveys, "phone", "fixed", Place("kitchen"), 0)
    for time_s, scan in enumerate([{"a": -45}, {"a": -100, "b": -70}, {"b": -71}, {"a": -46}]):
        recording.hear(Sighting("phone", "fixed", scan, time_s))
        if time_s in (0, 3):
            recording.save(time_s)
    expected = [{"a": -45, "b": None}, {"b": -70}, {"a": None, "b": -71}, {"a": -46, "b": None}]
    assert list(site.survey("fixed")) == expected
