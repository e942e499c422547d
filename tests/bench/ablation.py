"""What each stage of the default method buys: the error ratio with that stage taken out."""

from functools import cache

from scipy.stats import gmean

from locant import Locator
from locant.model.constants import Constants
from tests.bench.accuracy import mean_m, paper_m, some_points
from tests.bench.published import header, row
from tests.matching.sites import SITES, public

NO_ADDED_POINTS = {"sparse_m": float("inf")}
NO_DISTANCES = {f"{name}_exponent": 0 for name in ("euclidean", "sorensen", "cosine")}
# Without DBSCAN no position depends on the cross-validation, so one fold turns that off.
PLAIN = {"dbscan": False, "folds": 1}
STAGES = {
    "the search by SEC clusters (a full search instead)": {"candidates": (10**6, 10**6)},
    "the three distances": NO_DISTANCES,
    "the likelihood": {"likelihood_exponent": 0, "sorensen_exponent": 6, "cosine_exponent": 5},
    "the radio's gain": {"gain_prior_readings": 1e9, "candidates": (10**6, 10**6)},
    "source weights": {"source_weights": False},
    "added points": NO_ADDED_POINTS,
    "the path-loss trend": {"trend": False},
    "all smoothing": {"trend": False, "raw_share": 1, **NO_ADDED_POINTS},
}


@cache
def surveys(site):
    return public(site), some_points(public(site), 0.25, seed=0)


def main():
    header("Taken out", "Whole survey", "A quarter of the points")
    later = {f"That, and {name}": PLAIN | changes for name, changes in STAGES.items()}
    for name, changes in {"Nothing": {}, "DBSCAN": PLAIN, **later}.items():
        constants = Constants(**changes)
        ratios = [
            [
                mean_m(Locator(each, constants=constants), public(site, "test")) / paper_m(site)
                for each in surveys(site)
            ]
            for site in SITES
        ]
        row(name, *(f"{each:.3f}" for each in gmean(ratios)))


if __name__ == "__main__":
    main()
