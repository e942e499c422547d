"""Tracking and smoothing beside single fixes: error, radius coverage, rooms, and the cost."""

import tracemalloc
from dataclasses import replace

import numpy as np

from locant import Engine, Locator, Scans
from locant.evaluation.experiment import cross_validation_splits
from locant.evaluation.scores import score
from locant.matching.names import DEFAULT_METHOD
from tests.bench.published import header, quickest_s, row
from tests.matching.sites import SITES, Hall, flat_with_rooms, public
from tests.tracking.homes import changes
from tests.tracking.walks import keeping, timed, wander

WAYS = (
    Locator.locate_many,
    lambda locator, walks: Engine(locator).track(walks),
    lambda locator, walks: Engine(locator).smooth(walks),
)


def cases(method):
    """Names, each with its pairs of a locator and walks."""
    for site, part in (("flat", "test"), ("tetam", "walks"), ("mall-b1", "test")):
        locator, walks = Locator(public(site), method), public(site, part)
        yield site, [(locator, walks)]
        yield f"{site}, one scan in four", [(locator, keeping(walks, 4))]
        yield f"{site}, 8 dB weaker", [(locator, replace(walks, rss_dbm=walks.rss_dbm - 8))]
    splits, _ = cross_validation_splits(public("mall-b1"))
    yield "mall-b1's survey", [(Locator(survey, method), walks) for survey, walks in splits]
    for site, gap_s in (("dsi1", 2), ("tut1", 4), ("tut5", 1)):
        walks = timed(public(site, "test"), gap_s)
        yield f"{site}, taken as {gap_s} s a scan", [(Locator(public(site), method), walks)]
    hall = Hall(45, sources=12, seed=11)
    locator = Locator(hall.survey(3, repeats=4, noise_db=3), method)
    for speed_m_s, gap_s, noise_db in ((0.5, 1, 4), (1.3, 1, 4), (2.5, 1, 2), (1.3, 15, 8)):
        walks = wander(hall, 1500, speed_m_s, gap_s, noise_db)
        yield f"Simulated: {speed_m_s} m/s, {gap_s} s, {noise_db} dB", [(locator, walks)]


def scores(pairs):
    truth = Scans.concat([walks for _, walks in pairs]).labels
    return [score([fix for pair in pairs for fix in way(*pair)], truth, truth) for way in WAYS]


def accuracy(method):
    header(f"Walks, by `{method}`", "Single", "Tracked", "Smoothed", "In the radius")
    for name, pairs in cases(method):
        found = scores(pairs)
        shares = ", ".join(f"{each.coverage:.0%}" for each in found if each.coverage)
        row(name, *(f"{each.mean_m:.2f}" for each in found), shares)


def coverage():
    """Rows without times are taken as a second apart, even where they are no walk."""
    header("Every site's test rows", "Lowest coverage", "On")
    found = {s: scores([(Locator(public(s)), public(s, "test"))]) for s in [*SITES, "flat"]}
    for way, name in enumerate(("Single", "Tracked", "Smoothed")):
        share, site = min((each[way].coverage, site) for site, each in found.items())
        row(name, f"{share:.1%}", site)


def rooms():
    header("flat's rooms", "Single", "Tracked", "Steady", "Changes", "Smoothed steady", "Changes")
    test = flat_with_rooms("test")
    for name, coordinates in (("With coordinates", True), ("Rooms only", False)):
        locator = Locator(flat_with_rooms("survey", coordinates))
        single, *followed = (way(locator, test) for way in WAYS)
        cells = [
            np.mean(test.labels.room == [f.room for f in each]) for each in (single, followed[0])
        ]
        cells = [f"{each:.1%}" for each in cells]
        for fixes in followed:
            right = np.mean(test.labels.room == [fix.steady_room for fix in fixes])
            cells += [f"{right:.1%}", str(changes(fixes))]
        row(name, *cells)


def cost(devices=1000, rounds=4):
    """Each device stays at one of uji's survey points, and repeats that point's real scans."""
    survey = public("uji")
    locator = Locator(survey)
    _, point = np.unique(survey.labels.xy_m, axis=0, return_inverse=True)
    order = np.lexsort((survey.labels.floor.astype(str), point))
    firsts = np.linspace(0, len(order) - rounds, devices).astype(int)
    scans = [survey[order[first + turn]] for turn in range(rounds) for first in firsts]
    header("Scans a call, on uji", "µs a scan, untracked", "Tracked", "Bytes a device")
    for size in (1, 100):

        def follow(track, size=size):
            engine = Engine(locator, track=track)
            for start in range(0, len(scans), size):
                turn, first = divmod(start, devices)
                engine.update_many(
                    range(first, first + size), scans[start : start + size], [turn] * size
                )
            return engine

        taken_s = quickest_s([lambda: follow(False), lambda: follow(True)], repeats=3)
        tracemalloc.start()
        _kept = follow(True)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        row(
            str(size),
            *(f"{1e6 * each / len(scans):.0f}" for each in taken_s),
            f"{held / devices:,.0f}",
        )


def main():
    accuracy(DEFAULT_METHOD)
    accuracy("wknn")
    coverage()
    rooms()
    cost()


if __name__ == "__main__":
    main()
