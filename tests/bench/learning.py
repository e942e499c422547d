"""A map that learns, on the public sites, through `locant learn`.

Name parts, or sites, to run only those: `python -m tests.bench.learning moved astray tetam`.
"""

import logging
import shutil
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import numpy as np
from scipy.stats import gmean

from locant import Locator, open_locator
from locant.evaluation.scores import score
from tests.bench.accuracy import mean_m, paper_m
from tests.bench.astray import CASES, usual_traffic
from tests.bench.published import header, row
from tests.bench.trials import trial
from tests.commands import command, imported, saved
from tests.learning.sites import day_at_home, move_collector, right_rooms, unlabelled
from tests.matching.sites import SITES, public
from tests.tracking.homes import Flat

SEEDS = (0, 1, 2)
WEEKS = 52
HOMES = 15
FOLDER = TemporaryDirectory(prefix="locant-learning-")


class Result(NamedTuple):
    error_m: float
    floor_hit: float
    coverage: float


def result(locator, survey, test):
    scores = score(locator.locate_many(test), test.labels, survey.labels)
    floor_hit = 1.0 if scores.floor_hit is None else scores.floor_hit
    return Result(mean_m(locator, test), floor_hit, scores.coverage or 0.0)


def new_site(survey):
    site_file = imported(Path(mkdtemp(dir=FOLDER.name)), survey)
    open_locator(site_file)  # Copies then have the map.
    return site_file


@cache
def whole_site(site):
    return new_site(public(site))


def learned(site_file, traffic):
    """The map of a copy of the site, once it has learned from each table."""
    with TemporaryDirectory(dir=FOLDER.name) as folder:
        copy = shutil.copy(site_file, folder)
        files = [saved(Path(folder, f"{n}.csv"), scans) for n, scans in enumerate(traffic)]
        done = command("learn", copy, *files)
        assert done.exit_code == 0 or "hardly any source" in done.output, done.output
        return open_locator(copy)


def one_trial(kind, site, seed):
    """The frozen map, the one that learned, and what they are held against."""
    survey, traffic, test, resurvey = trial(kind, site, seed)
    site_file = whole_site(site) if kind in ("moved", "unchanged") else new_site(survey)
    frozen = result(open_locator(site_file), survey, test)
    if kind in ("turnover", "moved"):
        reference = result(Locator(resurvey), survey, test)
    else:
        reference = frozen._replace(error_m=paper_m(site)) if kind == "tenth" else frozen
    return frozen, result(learned(site_file, traffic), survey, test), reference


def trials(kind, sites):
    header(f"`{kind}`", "Frozen", "Learned", "Floor hit, points", "Within the radius")
    table = []
    for site in sites:
        results = [one_trial(kind, site, seed) for seed in SEEDS]
        frozen, after, reference = np.transpose(results, (1, 2, 0))
        ratios = [gmean(each[0] / reference[0]) for each in (frozen, after)]
        table.append([*ratios, np.mean(after[1] - reference[1]), np.mean(after[2])])
        _trial_row(site, *table[-1])
    _trial_row("All", *gmean(np.array(table)[:, :2]), *np.mean(table, axis=0)[2:])


def _trial_row(name, frozen, after, floor_hit, coverage):
    row(name, f"{frozen:.3f}", f"{after:.3f}", f"{100 * floor_hit:+.1f}", f"{coverage:.0%}")


def against_frozen(title, cases, sites):
    """Each case makes traffic from a site's usual traffic. The error is over the frozen map's."""
    header(title, "Error", "Worst site", "Floor hit at worst, points")
    for name, case in cases.items():
        ratios, floor_hits = {}, []
        for site in sites:
            usual, test = usual_traffic(site)
            maps = open_locator(whole_site(site)), learned(whole_site(site), case(usual))
            frozen, after = (result(each, public(site), test) for each in maps)
            ratios[site] = after.error_m / frozen.error_m
            floor_hits.append(after.floor_hit - frozen.floor_hit)
        worst = max(ratios, key=ratios.get)
        cells = f"{gmean(list(ratios.values())):.3f}", f"{ratios[worst]:.3f} ({worst})"
        row(name, *cells, f"{100 * min(floor_hits):+.1f}")


def homes():
    """Simulated, with rooms only. A collector is moved, and a day's traffic is learned from."""
    header("Collectors", "Named", "Right room before", "Frozen", "Learned", "Surveyed anew")
    for collectors in (3, 4, 5):
        table = []
        for seed in range(HOMES):
            flat = Flat(collectors, seed)
            site_file = new_site(flat.survey())
            frozen, moved = open_locator(site_file), seed % collectors
            before = right_rooms(frozen, day_at_home(flat))
            move_collector(flat, moved)
            after, day = learned(site_file, [unlabelled(day_at_home(flat))]), day_at_home(flat)
            named = [each.name for each in after.source_records if each.change] == [f"pi-{moved}"]
            maps = frozen, after, flat.locator()
            table.append([named, before, *(right_rooms(each, day) for each in maps)])
        row(str(collectors), *(f"{each:.0%}" for each in np.mean(table, axis=0)))


def drift():
    """Each month is scored before it is learned from, and again after."""
    header("library-drift", "Frozen, m", "Learned from earlier months", "And from this one")
    site_file, months = whole_site("library-drift"), []
    locator = frozen = open_locator(site_file)
    for month in (1, 6, 12, 18, 25):
        test = public("library-drift", f"test-m{month:02}")
        months.append(unlabelled(test))
        earlier, locator = locator, learned(site_file, months)
        row(f"Month {month}", *(f"{mean_m(each, test):.3f}" for each in (frozen, earlier, locator)))


def main():
    logging.disable(logging.WARNING)
    sites = [name for name in sys.argv[1:] if name in SITES] or SITES
    year = {"A year of weeks": lambda usual: [usual.again() for _ in range(WEEKS)]}
    parts = {
        **{k: lambda k=k: trials(k, sites) for k in ("turnover", "moved", "unchanged", "tenth")},
        "astray": lambda: against_frozen("Traffic", CASES, sites),
        "year": lambda: against_frozen("Traffic", year, sites),
        "drift": drift,
        "homes": homes,
    }
    for name in [name for name in sys.argv[1:] if name in parts] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
