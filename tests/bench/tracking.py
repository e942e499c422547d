"""Tracking beside single fixes: error, radius coverage, and what it costs."""

import tracemalloc

import numpy as np
from locant.evaluation.folds import make_folds
from locant.tracking.tracker import Tracker
from locant.tracking.walks import track_walks

from locant.evaluation.scores import score
from locant.matching.locator import Locator
from locant.matching.names import DEFAULT_METHOD
from locant.survey.scans import Scans
from tests.bench.published import header, quickest_s, row
from tests.matching.sites import Hall, public
from tests.tracking.walks import dropping, keeping, timed, wander


def cases(method):
    """Names, each with its pairs of a locator and walks."""

    def thinned(name, pairs):
        yield name, pairs
        for words, thin, nth in (
            ("every third dropped", dropping, 3),
            ("every second dropped", dropping, 2),
            ("one in four kept", keeping, 4),
        ):
            yield f"{name}, {words}", [(locator, thin(walks, nth)) for locator, walks in pairs]

    yield from thinned("tetam", [(Locator(public("tetam"), method), public("tetam", "walks"))])
    yield from thinned("mall-b1", [(Locator(public("mall-b1"), method), public("mall-b1", "test"))])
    splits = make_folds(public("mall-b1")).splits()
    yield from thinned("mall-b1's survey", [(Locator(s, method), walks) for s, walks in splits])
    for site, gap_s in (("dsi1", 2), ("tut1", 4), ("tut5", 1)):
        walks = timed(public(site, "test"), gap_s)
        yield f"{site}, taken as {gap_s} s a scan", [(Locator(public(site), method), walks)]
    hall = Hall(45, sources=12, seed=11)
    locator = Locator(hall.survey(3, repeats=4, noise_db=3), method)
    for speed_m_s, gap_s, noise_db in (
        (0.5, 1, 4),
        (1.3, 1, 4),
        (2.5, 1, 2),
        (1.3, 5, 6),
        (1.3, 15, 8),
    ):
        walks = wander(hall, 1500, speed_m_s, gap_s, noise_db)
        yield f"Simulated: {speed_m_s} m/s, {gap_s} s, {noise_db} dB", [(locator, walks)]


def accuracy(method):
    header(
        f"Walks, by `{method}`",
        "Single (m)",
        "Tracked (m)",
        "Single in radius",
        "Tracked in radius",
    )
    for name, pairs in cases(method):
        truth = Scans.concat([walks for _, walks in pairs]).labels
        both = [
            score([fix for pair in pairs for fix in locate(*pair)], truth, truth)
            for locate in (Locator.locate_many, track_walks)
        ]
        shares = [f"{each.coverage:.0%}" if each.coverage else "" for each in both]
        row(name, *(f"{each.mean_m:.2f}" for each in both), *shares)


class Replayed:
    """A locator's answers, worked out beforehand, so that only tracking is timed."""

    def __init__(self, locator, batches):
        self.places = locator.places
        self._matches = {id(batch): locator.match(batch) for batch in batches}

    def match(self, batch):
        return self._matches[id(batch)]


def cost(devices=1000, rounds=4):
    """Each device stays at one of uji's survey points, and repeats that point's real scans."""
    survey = public("uji")
    locator = Locator(survey)
    _, point = np.unique(survey.labels.xy_m, axis=0, return_inverse=True)
    order = np.lexsort((survey.labels.floor.astype(str), point))
    firsts = np.linspace(0, len(order) - rounds, devices).astype(int)
    scans = [survey[order[first + turn]] for turn in range(rounds) for first in firsts]
    header("Scans a call, on uji", "Tracking, µs an update", "Bytes a device")
    for size in (1, 100):
        batches = [scans[start : start + size] for start in range(0, len(scans), size)]
        replayed = Replayed(locator, batches)

        def follow(size=size, batches=batches, replayed=replayed):
            tracker = Tracker(replayed)
            for number, batch in enumerate(batches):
                turn, first = divmod(number * size, devices)
                tracker.update_many(range(first, first + size), batch, [float(turn)] * size)
            return tracker

        update_us = 1e6 * quickest_s([follow], repeats=5)[0] / len(scans)
        tracemalloc.start()
        _kept = follow()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        row(str(size), f"{update_us:.0f}", f"{held / devices:,.0f}")


def main():
    accuracy(DEFAULT_METHOD)
    accuracy("wknn")
    cost()


if __name__ == "__main__":
    main()
