"""Surveys for tests and benchmarks: public ones, and small made-up ones."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np

from locant.survey.scans import Scans
from locant.tables.reading import read_table
from tests.support import shared

SITES = "hcxy-all hcxy cetc331 dsi1 lib1 tut1 tut3 tut5 uji tetam mall-b1".split()  # noqa: SIM905
PUBLISHED = ("dbscan-td", "td", "nn", "knn", "wknn", "mwknn", "rank", "svm", "gpr")
KITCHEN = {"pi-a": -45.0, "pi-b": -70.0, "pi-c": -80.0}
OFFICE = {"pi-a": -78.0, "pi-b": -48.0, "pi-c": -66.0}
BEDROOM = {"pi-a": -72.0, "pi-b": -69.0, "pi-c": -50.0}
ROOMS = {"kitchen": KITCHEN, "office": OFFICE, "bedroom": BEDROOM}


@cache
def public(site, part="survey"):
    return read_table(shared("data", site, f"{part}.csv.gz")).scans


def flat_with_rooms(part, coordinates=True):
    """flat's scans, each labelled with the rectangle of rooms.csv that it lies in."""
    scans = public("flat", part)
    x_m, y_m = scans.labels.xy_m.T
    rooms = np.full(len(scans), "", object)
    with shared("data", "flat", "rooms.csv").open() as file:
        for name, *edges in list(csv.reader(file))[1:]:
            x0, x1, y0, y1 = map(float, edges)
            rooms[(rooms == "") & (x0 <= x_m) & (x_m <= x1) & (y0 <= y_m) & (y_m <= y1)] = name
    blank = {} if coordinates else {"x_m": x_m * np.nan, "y_m": y_m * np.nan}
    return replace(scans, labels=replace(scans.labels, room=rooms, **blank))


def xy_of(fixes):
    return np.array([(fix.guess or fix)[1:3] for fix in fixes], float)


def errors_m(fixes, truth):
    return np.hypot(*(xy_of(fixes) - truth.labels.xy_m).T)


def noisy(scan, rng, noise_db=3.0):
    return {source: dbm + rng.normal(0, noise_db) for source, dbm in scan.items()}


def home(scans_per_room=30, seed=0):
    """Three rooms with labels only."""
    rng = np.random.default_rng(seed)
    rooms = [room for room in ROOMS for _ in range(scans_per_room)]
    return Scans.from_dicts([noisy(ROOMS[room], rng) for room in rooms], room=rooms)


class Hall:
    """A square hall of one or more floors, with log-distance path loss and smooth shadowing."""

    def __init__(self, side_m=30.0, sources=12, floors=1, seed=0):
        self.rng = np.random.default_rng(seed)
        self.side_m, self.floors = side_m, floors
        self.sources = [f"02:00:00:00:{n // 256:02x}:{n % 256:02x}" for n in range(sources)]
        self._at_m = self.rng.uniform(0, side_m, (sources, 2))
        self._floor = np.arange(sources) % floors
        self._waves = self.rng.normal(0, 0.25, (2, sources, 6))
        self._phases = self.rng.uniform(0, 2 * np.pi, (sources, 6))
        self._fading = None

    def new_fading(self, sd_db=2.5):
        """Add multipath that changes over a metre or so, in place of any earlier."""
        shape = len(self.sources), 12
        self._fading = self.rng.normal(0, 1, (2, *shape)), self.rng.uniform(0, 7, shape), sd_db

    def dbm(self, xy_m, floor=0, noise_db=2.0):
        xy_m = np.asarray(xy_m, float)
        apart_m = np.linalg.norm(xy_m[:, None] - self._at_m, axis=2)
        dbm = -35 - 32 * np.log10(np.hypot(apart_m, 2))
        dbm -= 15 * abs(np.reshape(floor, (-1, 1)) - self._floor)
        dbm += 1.7 * np.cos(np.tensordot(xy_m, self._waves, 1) + self._phases).sum(axis=2)
        if self._fading:
            waves, phases, sd_db = self._fading
            dbm += sd_db / 6**0.5 * np.cos(np.tensordot(xy_m, waves, 1) + phases).sum(axis=2)
        dbm += self.rng.normal(0, 1, dbm.shape) * noise_db
        return np.where(dbm < -90, -100, np.minimum(dbm, -10))

    def scans(self, xy_m, floor=0, noise_db=2.0, **labels):
        x_m, y_m = np.transpose(xy_m)
        floors = np.broadcast_to(floor, len(x_m)).astype(str).tolist()
        dbm = self.dbm(xy_m, floor, noise_db)
        return Scans.from_dense(self.sources, dbm, x_m=x_m, y_m=y_m, floor=floors, **labels)

    def survey(self, step_m=2.5, repeats=1, noise_db=2.0):
        ticks_m = np.arange(0, self.side_m + 0.01, step_m)
        grid_m = np.array([(x, y) for x in ticks_m for y in ticks_m]).repeat(repeats, axis=0)
        return Scans.concat([self.scans(grid_m, n, noise_db) for n in range(self.floors)])

    def anywhere(self, count):
        xy_m = self.rng.uniform(0, self.side_m, (count, 2))
        return self.scans(xy_m, self.rng.integers(self.floors, size=count))
