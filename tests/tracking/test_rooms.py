from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from locant import Engine
from locant.matching.locator import Locator
from locant.model.constants import TrackingConstants
from locant.simulation import building
from locant.simulation.radio import Air
from locant.survey.scans import Scans
from locant.tracking.rooms import UNKNOWN_ROOM, RoomFilter
from tests.matching.sites import KITCHEN, OFFICE, ROOMS, home, noisy

pytestmark = pytest.mark.slow

every_set_up = pytest.mark.parametrize(
    ("coordinates", "tracked"), [(False, False), (False, True), (True, False), (True, True)]
)


@cache
def flat(coordinates):
    if not coordinates:
        return Locator(home())
    rng, parts = np.random.default_rng(0), []
    for corner_m, (room, scan) in zip([(0, 0), (7, 0), (3, 6)], ROOMS.items(), strict=True):
        x_m, y_m = (np.indices((3, 3)).reshape(2, -1).T.repeat(5, axis=0) * 1.5 + corner_m).T
        parts.append(Scans.from_dicts([noisy(scan, rng) for _ in x_m], x_m=x_m, y_m=y_m, room=room))
    return Locator(Scans.concat(parts))


def rooms_of(scans, gap_s, coordinates, tracked):
    rng = np.random.default_rng(len(scans))
    scans, times_s = [noisy(scan, rng, 5) for scan in scans], gap_s * np.arange(len(scans))
    engine = Engine(flat(coordinates), track=tracked)
    return [fix.steady_room for fix in engine.update_many(["phone"] * len(scans), scans, times_s)]


def steady(rooms, gap_s=1.0, share=1.0):
    """The rest of each scan's likelihood is for the first room."""
    room_filter, found = RoomFilter(TrackingConstants()), []
    for number, room in enumerate(rooms):
        doubt = {rooms[0]: 1 - share} if share < 1 else {}
        room_filter.update({**doubt, room or UNKNOWN_ROOM: share}, gap_s * number)
        found.append(None if room_filter.steady == UNKNOWN_ROOM else room_filter.steady)
    return found


def changes(rooms):
    return sum(a != b for a, b in pairwise(rooms))


@every_set_up
def test_an_hour_with_odd_windows_changes_nothing_and_a_move_is_followed(coordinates, tracked):
    odd = np.random.default_rng(1).random(3600) < 1 / 20
    hour = [KITCHEN, *(OFFICE if is_odd else KITCHEN for is_odd in odd), KITCHEN]
    rooms = rooms_of(hour + [OFFICE] * 20, 1, coordinates, tracked)
    assert set(rooms[: len(hour)]) == {"kitchen"}
    assert set(rooms[len(hour) + 4 :]) == {"office"}


@every_set_up
def test_a_quiet_phone_stays_and_is_followed_by_its_second_burst(coordinates, tracked):
    bursts = [KITCHEN] * 15 + [OFFICE] + [KITCHEN] * 14 + [OFFICE] * 4
    assert rooms_of(bursts, 120, coordinates, tracked) == ["kitchen"] * 31 + ["office"] * 3


def test_tracking_does_not_make_ill_told_rooms_flap():
    air = Air(building.home(), seed=1)
    locator = Locator(air.scans(air.building.grid_m(2), each=10))
    for room in air.building.rooms[1:]:
        noise_db = np.random.default_rng(0).normal(0, 5, (1200, 3))
        dbm = air.mean_dbm(np.mean(room.outline_m, axis=0)) + noise_db
        scans = Scans.from_dense(air.sources, dbm)
        fixes = Engine(locator).update_many(["phone"] * 1200, scans, range(1200))
        rooms = [fix.steady_room for fix in fixes]
        assert changes(rooms[60:]) <= 2
        assert rooms.count(room.name) > 1000


def test_a_day_of_odd_windows_changes_nothing():
    odd = np.random.default_rng(2).random(86_400) < 1 / 20
    assert set(steady(["a", *np.where(odd, "b", "a")])) == {"a"}


def test_a_device_beside_a_wall_seldom_flaps():
    odd = np.random.default_rng(3).random(36_000) < 0.3
    assert changes(steady(["a", *np.where(odd, "b", "a")])) <= 4


@pytest.mark.parametrize("gap_s", [0.25, 0.9, 1, 1.1])
def test_a_move_is_followed_at_its_fifth_scan(gap_s):
    assert steady(["a"] * 50 + ["b"] * 50, gap_s).index("b") == 54


def test_a_device_that_has_just_moved_is_followed_sooner():
    rooms = steady(["a"] * 50 + ["b"] * 20 + ["c"] * 5)
    assert rooms.index("c") == 72


def test_unsure_fixes_take_longer():
    moving = ["a"] * 5 + ["b"] * 20
    assert steady(moving, share=0.7).index("b") > steady(moving, share=0.9).index("b")


def test_the_first_room_is_taken_at_once_and_lost_only_on_evidence():
    rooms = steady([None, None, "a", None, "a", "a"] + [None] * 6 + ["b", None])
    assert rooms[:8] == [None, None] + ["a"] * 6
    assert rooms[-3:] == [None] * 3
