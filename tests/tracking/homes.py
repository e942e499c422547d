"""Simulated homes with fixed collectors, and the troubles that real phones bring."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from locant import Engine, Locator, Scans
from locant_common.readings import SILENT_DBM

SIZE_M = np.array([12.0, 8.0])
COLLECTORS_M = np.array([(1, 1), (11, 1.5), (6, 7), (1.5, 7), (10.5, 6.5)])
ROOMS = np.array([["kitchen", "bedroom"], ["living", "hall"], ["office", "bathroom"]], object)
OUTER_WALL_DB, INNER_WALL_DB = 10.0, 3.0


class Flat:
    """Six rooms of 4 by 4 m, with path loss, walls and shadowing."""

    def __init__(self, collectors=3, seed=0):
        self.rng, self.collectors_m = np.random.default_rng(seed), COLLECTORS_M[:collectors]
        self.names = [f"pi-{n}" for n in range(collectors)]
        self._waves = self.rng.normal(0, 0.5, (collectors, 20, 2))
        self._phases = self.rng.uniform(0, 7, (collectors, 20))

    def dbm(self, xy_m, gain_db=0.0, noise_db=3.0, missed=0.0):
        xy_m = np.asarray(xy_m, float)
        distance_m = np.linalg.norm(xy_m[:, None] - self.collectors_m, axis=2)
        walls = abs(_cell(xy_m)[:, None] - _cell(self.collectors_m)).sum(axis=2)
        outside = ((xy_m < 0) | (xy_m > SIZE_M)).any(axis=1)[:, None]
        shadow = np.cos(np.einsum("cwd,sd->scw", self._waves, xy_m) + self._phases).sum(axis=2)
        dbm = gain_db - 36 - 25 * np.log10(np.hypot(distance_m, 1)) + 2.5 * shadow / 10**0.5
        dbm = dbm - INNER_WALL_DB * walls - OUTER_WALL_DB * outside
        dbm = (dbm + self.rng.normal(0, noise_db, dbm.shape)).round()
        return np.where((dbm < -95) | (self.rng.random(dbm.shape) < missed), SILENT_DBM, dbm)

    def scans(self, xy_m, **radio):
        return list(Scans.from_dense(self.names, self.dbm(xy_m, **radio)))

    def locator(self, coordinates=False, **options):
        return Locator(self.survey(coordinates), **options)

    def survey(self, coordinates=False):
        """A minute's walk in each room."""
        corners_m = 4 * np.indices(ROOMS.shape).reshape(2, -1).T.repeat(60, axis=0)
        steps_m = self.rng.normal(0, 0.6, corners_m.shape).cumsum(axis=0)
        xy_m = corners_m + 0.3 + abs(steps_m % 6.8 - 3.4)
        labels = {"x_m": xy_m[:, 0], "y_m": xy_m[:, 1]} if coordinates else {}
        return Scans.from_dense(self.names, self.dbm(xy_m), room=room_at(xy_m), **labels)

    def outside_m(self, count):
        """Places 4 to 6 m beyond an outer wall."""
        xy_m, axis = self.rng.uniform(0, SIZE_M, (count, 2)), self.rng.integers(2, size=count)
        beyond_m, far_side = self.rng.uniform(4, 6, count), self.rng.random(count) < 0.5
        xy_m[range(count), axis] = np.where(far_side, SIZE_M[axis] + beyond_m, -beyond_m)
        return xy_m

    def collector_rooms_m(self):
        """The middle of each room that has a collector."""
        return 4.0 * _cell(self.collectors_m) + 2


def _cell(xy_m):
    return np.clip(xy_m // 4, 0, np.array(ROOMS.shape) - 1).astype(int)


def room_at(xy_m):
    return ROOMS[tuple(_cell(np.asarray(xy_m)).T)]


def follow(locator, stories, **options):
    """The fixes of each story: some scans of a still phone, then more scans, and their gaps.

    Each begins with the last still fix. A scan in which nothing was heard never arrives.
    """
    rows = [
        (number, scan, time_s)
        for number, (still, scans, gaps_s) in enumerate(stories)
        for scan, time_s in zip(
            still + scans, np.cumsum([1] * len(still) + list(gaps_s)), strict=True
        )
        if scan
    ]
    fixes = [[] for _ in stories]
    found = Engine(locator, **options).update_many(*zip(*rows, strict=True))
    for (number, _, _), fix in zip(rows, found, strict=True):
        fixes[number].append(fix)
    return [each[len(story[0]) - 1 :] for each, story in zip(fixes, stories, strict=True)]


def troubles(flat, locator, **options):
    """The fixes of a phone in each room that has a collector, by what befalls it."""
    middles_m, stories = flat.collector_rooms_m(), []
    for number, here_m in enumerate(middles_m):
        nearest = np.arange(len(middles_m)) == number
        moving = flat.scans([here_m] * 600 + [middles_m[number - 1]] * 30, missed=0.5 * nearest)
        for scans, gaps_s in (
            (flat.scans([here_m] * 73, missed=0.4), flat.rng.uniform(2, 96, 73)),
            (moving, [1] * 630),
            (flat.scans([here_m] * 300, gain_db=-10), [1] * 300),
            (flat.scans(flat.outside_m(5).repeat(60, axis=0)), [1] * 300),
        ):
            stories.append((flat.scans([here_m] * 120), scans, gaps_s))
    fixes = follow(locator, stories, **options)
    return SimpleNamespace(
        rare_bursts=fixes[0::4],
        nearest_misses=[each[:-30] for each in fixes[1::4]],
        moved=[each[-30:] for each in fixes[1::4]],
        pocket=fixes[2::4],
        outside=[each[1:] for each in fixes[3::4]],
    )


def sure_share(stories):
    return np.mean([(fix.confidence or 0) > 0.9 for fixes in stories for fix in fixes])


def scans_to_follow(fixes):
    return [fix.steady_room for fix in fixes].index(fixes[-1].steady_room) + 1


def changes(fixes):
    return sum(a.steady_room != b.steady_room for a, b in pairwise(fixes))
