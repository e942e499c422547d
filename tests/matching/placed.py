"""Sites whose sources' positions are known: four public ones, and simulated ones."""

import csv
from dataclasses import replace

import numpy as np

from locant import Locator, Placement, Scans, read_placements
from locant.matching.extended.placed_traffic import taught, with_scans
from locant.simulation.building import FLOOR
from locant.survey.layout import Room
from tests.bench.peers import points_of
from tests.support import shared

PLACED_SITES = {"tetam": "receivers", "flat": "receivers", "hcxy": "aps", "cetc331": "aps"}


def public_placements(site):
    return read_placements(shared("data", site, f"{PLACED_SITES[site]}.csv"))


def flat_rooms():
    with shared("data", "flat", "rooms.csv").open() as file:
        boxes = [(name, *map(float, edges)) for name, *edges in list(csv.reader(file))[1:]]
    return [
        Room(name, "", "0", [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        for name, x0, x1, y0, y1 in boxes
    ]


def placements_in(building):
    return [Placement(name, *xy_m, floor=FLOOR) for name, xy_m in building.radios_m.items()]


def rooms_of_sources(building):
    return [Placement(name, room=building.room_at(*at)) for name, at in building.radios_m.items()]


def placed(placements, survey=None, rooms=()):
    survey = Scans.from_dicts([]) if survey is None else survey
    return Locator.from_placements(placements, replace(survey, drawn_rooms=rooms))


def after_traffic(locator, *batches):
    """The map that these scans teach, though their labels are not read."""
    traffic = None
    for scans in batches:
        traffic = with_scans(traffic, locator.matcher, locator.source_index.read(scans))
    return Locator.from_fitted(taught(locator.matcher.fitted, traffic), locator.drawn_rooms.rooms)


def some_spots(survey, count, seed):
    point = points_of(survey)
    return survey.take(np.random.default_rng(seed).permutation(point.max() + 1)[point] < count)
