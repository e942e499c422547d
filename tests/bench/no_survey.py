"""Positions from placed sources: with no survey, after traffic, and as spots are recorded."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import gmean

from locant import Engine, Locator, open_locator
from locant.simulation.building import home, office
from locant.simulation.radio import Air
from tests.bench.published import header, row
from tests.commands import output
from tests.matching.placed import (
    PLACED_SITES,
    after_traffic,
    flat_rooms,
    placed,
    placements_in,
    public_placements,
    rooms_of_sources,
    some_spots,
)
from tests.matching.sites import errors_m, flat_with_rooms, public
from tests.support import shared

PATH_LOSSES = ((-59, 2.7), (-50, 2.5), (-40, 3.0))  # dBm at a metre, and the exponent.
RANGES = 6
SPOTS = (1, 3, 10, 30)
SEEDS = 5


def multilateration_m(site):
    """Least squares on the ranges of the strongest readings, with its best path loss."""
    placements, test = public_placements(site), public(site, "test")
    at_m = {each.source: complex(each.x_m, each.y_m) for each in placements}

    def position_m(scan, at_1_m_dbm, exponent):
        strongest = sorted(scan, key=scan.get, reverse=True)[:RANGES]
        anchors_m = np.array([at_m[source] for source in strongest or at_m])
        if len(strongest) < 3:
            return anchors_m[0] if strongest else anchors_m.mean()
        ranges_m = 10 ** (np.array([at_1_m_dbm - scan[s] for s in strongest]) / (10 * exponent))
        start_m = anchors_m.mean()
        fit = least_squares(
            lambda xy_m: abs(anchors_m - complex(*xy_m)) / ranges_m - 1,
            [start_m.real, start_m.imag],
        )
        return complex(*fit.x)

    true_m = test.labels.xy_m @ [1, 1j]
    return min(abs([position_m(s, *loss) for s in test] - true_m).mean() for loss in PATH_LOSSES)


def mean_m(locator, test):
    return np.nanmean(errors_m(locator.locate_many(test), test))


def honesty(fixes, test):
    """The share inside the radius, the median radius, the share unknown, and right floors."""
    guesses = [fix.guess or fix for fix in fixes]
    radii_m = np.array([fix.radius_m for fix in guesses], float)
    floors = [fix.floor or "0" for fix in guesses]  # tetam's receivers have no floor.
    return (
        f"{np.mean(errors_m(fixes, test) <= radii_m):.0%}",
        f"{np.nanmedian(radii_m):.1f}",
        f"{np.mean([fix.state == 'unknown' for fix in fixes]):.1%}",
        f"{np.mean(floors == test.labels.floor):.0%}",
    )


def learned_map(site):
    """By `locant sources place` and `locant learn`, which reads no labels."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "site.locant")
        output("sources", "place", path, shared("data", site, f"{PLACED_SITES[site]}.csv"))
        output("learn", path, shared("data", site, "survey.csv.gz"))
        return open_locator(path)


def trial():
    """The survey's scans are the traffic, without their labels."""
    columns = "Error, m", "Of multilateration's", "In radius", "Radius, m", "Unknown", "Right floor"
    header("Site", "Traffic", *columns)
    ratios = {"None": [], "The survey's": []}
    for site in PLACED_SITES:
        locator, test = placed(public_placements(site)), public(site, "test")
        peer_m = multilateration_m(site)
        maps = locator, learned_map(site)
        for (traffic, found), each in zip(ratios.items(), maps, strict=True):
            found.append((error_m := mean_m(each, test)) / peer_m)
            cells = f"{error_m:.2f}", f"{found[-1]:.2f}", *honesty(each.locate_many(test), test)
            row(site, traffic, *cells)
    for traffic, found in ratios.items():
        row("Geometric mean", traffic, "", f"{gmean(found):.2f}", *[""] * 4)


def recorded_spots():
    """The mean over random draws of the spots, and in brackets the worst draw."""
    header("Site", "No spot", *map(str, SPOTS), "Whole survey", "That alone")
    for site in PLACED_SITES:
        placements, survey, test = public_placements(site), public(site), public(site, "test")
        draws_m = [
            [mean_m(placed(placements, some_spots(survey, n, seed)), test) for seed in range(SEEDS)]
            for n in SPOTS
        ]
        cells = [f"{np.mean(each):.2f} ({max(each):.2f})" for each in draws_m]
        whole = [f"{mean_m(m, test):.2f}" for m in (placed(placements, survey), Locator(survey))]
        row(site, f"{mean_m(placed(placements), test):.2f}", *cells, *whole)


def room_hits(locator, test):
    """The share of right rooms, and the mean confidence."""
    guesses = [fix.guess or fix for fix in locator.locate_many(test)]
    right = np.mean([fix.room for fix in guesses] == test.labels.room)
    return f"{right:.0%} ({np.mean([fix.confidence or 0 for fix in guesses]):.0%})"


def rooms():
    header("Site", "Given", "No traffic", "After traffic")
    survey, test = flat_with_rooms("survey"), flat_with_rooms("test")
    cases = [
        ("flat", "Positions, drawn rooms", public_placements("flat"), flat_rooms(), survey, test)
    ]
    one_each = home().radios_m | {"pi-study": (11.0, 9.0), "pi-hall": (7.0, 6.0)}
    for name, building in (("home", replace(home(), radios_m=one_each)), ("office", office())):
        air, name = Air(building), f"Simulated {name}"
        scans = air.scans(building.grid_m(2), each=10), air.scans(building.grid_m(0.9))
        cases += [
            (name, "Positions, drawn rooms", placements_in(building), building.rooms, *scans),
            (name, "Rooms, drawn", rooms_of_sources(building), building.rooms, *scans),
            (name, "Rooms alone", rooms_of_sources(building), (), *scans),
        ]
    for name, given, placements, drawn, traffic, test in cases:
        locator = placed(placements, rooms=drawn)
        row(name, given, room_hits(locator, test), room_hits(after_traffic(locator, traffic), test))


def tracking():
    header("Walks", "One scan, m", "Tracked, m", "In radius", "Radius, m", "Unknown")
    for site, part in (("tetam", "walks"), ("flat", "test")):
        locator, walks = placed(public_placements(site)), public(site, part)
        fixes = Engine(locator).track(walks)
        errors = mean_m(locator, walks), np.nanmean(errors_m(fixes, walks))
        row(site, *(f"{each:.2f}" for each in errors), *honesty(fixes, walks)[:3])


def main():
    trial()
    recorded_spots()
    rooms()
    tracking()


if __name__ == "__main__":
    main()
