"""Simulated sites whose sources change, and the traffic in them."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from locant import Engine, Locator, Scans
from locant.learning.alignment import aligned
from locant.learning.overlay import with_learned
from locant.learning.records import Period
from locant.learning.round import learn
from tests.commands import relabelled
from tests.matching.sites import Hall, errors_m
from tests.tracking.homes import SIZE_M, room_at

WEEK = Period(date(2027, 3, 1), 7)
SOURCES = 32  # Of the hall. The survey hears the first half.


def hall():
    return Hall(side_m=40, sources=SOURCES, seed=3)


def with_sources(scans, numbers):
    return scans.with_sources([hall().sources[number] for number in numbers])


@cache
def surveyed():
    return Locator(with_sources(hall().survey(step_m=4, repeats=2), range(SOURCES // 2)))


def unlabelled(scans, **labels):
    blank = dict.fromkeys(("x_m", "y_m", "floor", "building", "room"))
    return relabelled(scans, **blank, **labels)


def anywhere(count=400, numbers=range(SOURCES // 2), seed=1):
    """Scans of some of the hall's sources, with their true places."""
    building = hall()
    building.rng = np.random.default_rng(seed)
    return with_sources(building.anywhere(count), numbers)


def shifted(scans, source, by_db):
    """One source, by its number among the scans' own, or all of them for None."""
    moved_dbm = scans.rss_dbm + by_db * (source is None or scans.columns == source)
    return replace(scans, rss_dbm=moved_dbm).keeping(moved_dbm > -91)


def swapped(scans, first, second):
    names = list(scans.sources)
    names[first], names[second] = names[second], names[first]
    return replace(scans, sources=tuple(names))


def after(*weeks, learned=None, locator=None):
    """What is known after a round on each."""
    for scans in weeks:
        fitted = (locator or surveyed()).matcher.fitted
        learned = learn(fitted, learned, unlabelled(scans), WEEK).learned
    return learned


def map_of(learned, locator=None):
    fitted = (locator or surveyed()).matcher.fitted
    return Locator.from_fitted(with_learned(fitted, aligned(learned, fitted)))


def mean_m(locator, test):
    return errors_m(locator.locate_many(test), test).mean()


def changes(learned):
    """By each source's number in the hall, or else its name."""
    number = {name: n for n, name in enumerate(hall().sources)}
    states = ((s.name, "gone" if s.gone_on else s.change) for s in learned.sources)
    return {number.get(name, name): state for name, state in states if state}


def move_collector(flat, number):
    """To anywhere in the flat that is 4 m or more away."""
    flat.collectors_m = flat.collectors_m.copy()
    old_m = flat.collectors_m[number].copy()
    while np.hypot(*(flat.collectors_m[number] - old_m)) < 4:
        flat.collectors_m[number] = flat.rng.uniform(0.5, SIZE_M - 0.5)


def day_at_home(flat, stays=40):
    """A phone stays at one spot after another for ten minutes, and is heard every ten seconds."""
    rooms_m = 4 * flat.rng.integers((3, 2), size=(stays, 2))
    xy_m = (rooms_m + flat.rng.uniform(0.5, 3.5, (stays, 2))).repeat(60, axis=0)
    time_s = 1_800_000_000 // 86_400 * 86_400 + 10.0 * np.arange(len(xy_m))
    dbm = flat.dbm(xy_m, missed=0.1)
    return Scans.from_dense(flat.names, dbm, room=room_at(xy_m), device="phone", time_s=time_s)


def right_rooms(locator, day):
    return np.mean([fix.steady_room for fix in Engine(locator).track(day)] == day.labels.room)
