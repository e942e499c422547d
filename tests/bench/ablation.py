"""What each stage of the default method buys: the error ratio with that stage taken out."""

from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numpy as np
from scipy.stats import gmean

from locant.matching.locator import Locator
from tests.bench.accuracy import mean_m, paper_m, some_points
from tests.bench.published import header, row
from tests.matching.sites import SITES, public


def unsmoothed(neighbours, points, *_, **__):
    return np.eye(1, neighbours.rows.shape[1]).repeat(len(points), axis=0)


def no_trend(_self, sources, _moments, *positions_m):
    return [np.zeros((3, len(sources), len(each)), np.float32) for each in positions_m]


def equal_weights(heard, _neighbours):
    return np.append(heard.sum(axis=0) > 0, 0).astype(np.float32)


NO_TREND = {"path_loss.PathLoss.trends": no_trend}
NO_INFILL = {"infill.SPARSE_M": np.inf}
NO_DBSCAN = {"estimate._main_group": lambda spots, weights, _: np.vecdot(weights, spots)}
# The later stages are each taken from this, which builds several times as fast.
PLAIN = {**NO_DBSCAN, "trials.Trials.of": lambda *_: None}
FIRST_STAGES = {"Nothing": {}, "DBSCAN": NO_DBSCAN, "DBSCAN and tuning to the site": PLAIN}
STAGES = {
    "The search by SEC tiles (a full search instead)": {"tiling.FEWEST_OPENED": 10**6},
    "The three distances": {f"blend.{name}": 0 for name in ("EUCLIDEAN", "SORENSEN", "COSINE")},
    "The likelihood": {"blend.LIKELIHOOD": 0, "blend.SORENSEN": 6, "blend.COSINE": 5},
    "The radio's gain": {"evidence.GAIN_SHRINK": 1e9},
    "Source weights": {"mapping.source_weights": equal_weights},
    "Added points": NO_INFILL,
    "The path-loss trend": NO_TREND,
    "All smoothing": {**NO_TREND, **NO_INFILL, "smoothing.Neighbours.kriging": unsmoothed},
}


@cache
def surveys(site):
    return public(site), some_points(public(site), 0.25, seed=0)


def main():
    header("Taken out", "Whole survey", "A quarter of the points")
    later = {
        f"Those, and {name[0].lower()}{name[1:]}": PLAIN | each for name, each in STAGES.items()
    }
    for name, changes in (FIRST_STAGES | later).items():
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(patch(f"locant.matching.extended.{target}", value))
            ratios = [
                [
                    mean_m(Locator(each), public(site, "test")) / paper_m(site)
                    for each in surveys(site)
                ]
                for site in SITES
            ]
        row(name, *(f"{each:.3f}" for each in gmean(ratios)))


if __name__ == "__main__":
    main()
