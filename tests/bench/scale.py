"""The default method on a simulated campus of 5,000 and of 50,000 points."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

from locant.evaluation.scores import errors_m
from locant.matching.locator import Locator
from locant.survey.scans import Scans
from tests.bench.published import header, quickest_s, row
from tests.matching.sites import Hall

FLOORS, SIDE_M, STEP_M, SOURCES = 4, 48.0, 2.0, 200  # 2,500 points a building.
TESTS = 1000


def campus(buildings):
    """The survey and the test scans. Each building has its own sources; a scan hears some 30."""
    surveys, tests = [], []
    spots = product(range(5), range(5))
    for number, (north, east) in zip(range(buildings), spots, strict=False):
        hall = Hall(SIDE_M, SOURCES, FLOORS, seed=number)
        hall.sources = [f"{number}-{source}" for source in range(SOURCES)]
        for parts, scans in (
            (surveys, hall.survey(STEP_M)),
            (tests, hall.anywhere(TESTS // buildings)),
        ):
            labels, dbm = scans.labels, scans.dense() - 10  # Walls.
            place = {"x_m": labels.x_m + 80 * east, "y_m": labels.y_m + 80 * north}
            dbm[dbm < -88] = -100
            parts.append(
                Scans.from_dense(
                    hall.sources, dbm, floor=labels.floor, building=str(number), **place
                )
            )
    return Scans.concat(surveys), Scans.concat(tests)


def build(buildings, full_search=False):
    survey, test = campus(buildings)
    Locator(survey.take(slice(100)))  # Loads the libraries.
    started_s = time.process_time()
    locator = Locator(survey, full_search=full_search)
    build_s = time.process_time() - started_s
    error_m = errors_m(locator.locate_many(test), test.labels).mean()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return build_s, peak_mb, error_m, locator.dump(), list(test.take(slice(0, None, 4)))


def in_subprocess(*arguments):
    """In a process of its own, for its peak memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(build, *arguments).result()


def main():
    builds, full_m = (
        [in_subprocess(2), in_subprocess(20)],
        [in_subprocess(2, True)[2], in_subprocess(20, True)[2]],
    )
    started_s = time.process_time()
    locators = [Locator.load(data) for *_, data, _ in builds]
    load_s = time.process_time() - started_s
    jobs = [
        lambda locator=locator, scans=scans: [locator.locate(scan) for scan in scans]
        for locator, (*_, scans) in zip(locators, builds, strict=True)
    ]
    fix_us = 1e6 * np.array(quickest_s(jobs)) / len(builds[0][-1])
    build_s, peak_mb, error_m, data, _ = zip(*builds, strict=True)
    header("Simulated campus", *(f"{2500 * n:,} points" for n in (2, 20)), "Ratio")
    for name, (small, large), digits in (
        ("Sources", [len(each.sources) for each in locators], 0),
        ("Build, s", build_s, 1),
        ("Peak memory, MB", peak_mb, 0),
        ("Stored map, MB", [len(each) / 2**20 for each in data], 0),
        ("One fix, µs", fix_us, 0),
        ("Error, m", error_m, 3),
        ("Error with a full search, m", full_m, 3),
    ):
        row(name, f"{small:,.{digits}f}", f"{large:,.{digits}f}", f"{large / small:.2f}")
    print(f"\nLoading both stored maps took {load_s:.1f} s.")


if __name__ == "__main__":
    main()
