"""A map that is updated from an earlier one is the map that a whole build gives."""

import numpy as np
import pytest

import locant
import locant_common
from locant import Locator, Scans
from locant.matching.extended import build
from locant.model import fitting
from locant.operations import maps
from locant.storage.map_store import StoredMap
from locant.storage.site import Site
from tests.commands import imported, relabelled
from tests.matching.sites import Hall, home

pytestmark = pytest.mark.slow


def runs():
    """Three floors with sources of their own, and then a few more spots."""
    floors = [Hall(side_m=18, sources=6, seed=n) for n in range(3)]
    for number, hall in enumerate(floors):
        hall.sources = [f"ap-{number}-{n}" for n in range(6)]
    parts = [relabelled(hall.survey(3), floor=str(n)) for n, hall in enumerate(floors)]
    parts += [floors[0].scans([at_m] * 3) for at_m in [(4, 4), (10, 13)]]
    floors[0].sources[0] = "ap-new"
    parts.append(floors[0].scans([(7, 7)] * 3))
    parts.append(relabelled(parts[3], x_m=None, y_m=None, room="store"))
    return [relabelled(part, run=n) for n, part in enumerate(parts, 1)]


RUNS = runs()
BEFORE = RUNS[:4]
CHANGES = {
    "added": RUNS[:5],
    "added with a new source": [*BEFORE, RUNS[5]],
    "added with only a room": [*BEFORE, RUNS[6]],
    "moved": [*RUNS[:3], relabelled(RUNS[3], x_m=5.5)],
    "moved to another floor": [*RUNS[:3], relabelled(RUNS[3], floor="1")],
    "named": [*RUNS[:3], relabelled(RUNS[3], room="desk")],
    "removed": RUNS[:3],
    "a floor removed": [RUNS[0], *RUNS[2:4]],
    "a floor moved": [RUNS[0], relabelled(RUNS[1], y_m=RUNS[1].labels.y_m + 1), *RUNS[2:4]],
}


@pytest.fixture(scope="module")
def previous():
    return Locator(Scans.concat(BEFORE)).matcher.fitted


@pytest.mark.parametrize("change", CHANGES)
def test_an_updated_map_equals_a_whole_build(previous, change):
    survey = Scans.concat(CHANGES[change])
    updated, whole = Locator(survey, previous=previous), Locator(survey)
    np.testing.assert_equal(tuple(updated.model.entries), tuple(whole.model.entries))
    assert updated.matcher.fitted.calibration == whole.matcher.fitted.calibration
    assert updated.locate_many(survey) == whole.locate_many(survey)


def test_a_small_run_refits_only_its_own_floor_and_keeps_the_calibration(previous, monkeypatch):
    floors, entries = set(), fitting._Smoother.entries

    def noting_floors(smoother, points):
        floors.update(smoother.places.floors[smoother.places.level[points]])
        return entries(smoother, points)

    monkeypatch.setattr(fitting._Smoother, "entries", noting_floors)
    monkeypatch.setattr(build, "calibrate", lambda *_: pytest.fail("It was calibrated again."))
    Locator(Scans.concat(CHANGES["added"]), previous=previous)
    assert floors == {"0"}


@pytest.mark.parametrize("edit", ["changed", "added", "renamed", "removed"])
def test_the_stamp_changes_with_any_source_file(tmp_path, edit):
    (tmp_path / "inner").mkdir()
    (source := tmp_path / "inner" / "a.py").write_text("A = 1\n")
    digest = maps.code_digest.__wrapped__
    before = digest(tmp_path)
    assert digest(tmp_path) == before
    {
        "changed": lambda: source.write_text("A = 2\n"),
        "added": source.with_name("b.py").touch,
        "renamed": lambda: source.rename(source.with_name("b.py")),
        "removed": source.unlink,
    }[edit]()
    assert digest(tmp_path) != before


def test_the_stamp_covers_the_common_package_too():
    assert set(map(str, maps._PACKAGES)) == {*locant.__path__, *locant_common.__path__}


def test_a_stored_map_is_used_only_under_its_own_stamp(tmp_path):
    site = Site(imported(tmp_path, home()))

    def rooms():
        return set(maps.site_locator(site, "fixed", "extended").places.rooms)

    own = rooms()
    stamp = site.maps.get("fixed", "extended").stamp
    other = Locator(relabelled(home(), room="attic")).dump()
    site.maps.put("fixed", "extended", StoredMap(stamp, other))
    assert rooms() == {"attic"}
    site.maps.put("fixed", "extended", StoredMap("other code" + stamp[10:], other))
    assert rooms() == own
    assert site.maps.get("fixed", "extended").stamp == stamp
