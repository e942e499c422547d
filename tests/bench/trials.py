"""The trials of a map that learns. They are defined beside the public data, and cut from it."""

import sys
from functools import cache
from importlib import import_module
from typing import NamedTuple

from locant import Scans
from tests.support import shared


class Trial(NamedTuple):
    survey: Scans
    traffic: list[Scans]  # Without places, in the order in which it is to be learned from.
    test: Scans
    resurvey: Scans  # A whole survey of the site as it is at the end.


@cache
def definitions():
    sys.dont_write_bytecode = True
    sys.path.append(str(shared("sketch", "trials.py").parent))
    module = import_module("trials")
    module.read = cache(module.read)
    return module


def scans_of(table):
    """A DataFrame of the trials, as locant would read it from a file."""
    numbers = {"x": "x_m", "y": "y_m", "time": "time_s"}
    labels = {label: table[column] for column, label in numbers.items() if column in table}
    for name in {"floor", "building", "device", "walk"} & set(table):
        labels[name] = list(table[name].astype(str))
    sources = definitions().sources_of(table)
    return Scans.from_dense(sources, table[sources].fillna(-100), **labels)


def trial(kind, site, seed=0):
    found = getattr(definitions(), kind)(shared("data", site), seed)
    survey, test, resurvey = map(scans_of, (found.survey, found.test, found.resurvey))
    return Trial(survey, [scans_of(table) for table in found.traffic], test, resurvey)


def turnover(site, seed=0):
    """Half of the sources are there for the survey. In five stages, the other half replace them."""
    return trial("turnover", site, seed)
