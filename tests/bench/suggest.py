"""Suggested spots beside as many random ones. docs/survey.md has the method."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.stats import gmean

from locant.evaluation.suggestions import suggest_spots
from locant.matching.locator import Locator
from locant.survey.layout import Room
from tests.bench.accuracy import mean_m
from tests.bench.peers import points_of
from tests.bench.published import header, row
from tests.matching.sites import SITES, public

SEEDS = 3
# The random spots to start from, the rounds of asking, and whether the rooms are drawn.
WAYS = {
    "From none": (0, 1, True),
    "From three": (3, 1, True),
    "In rounds": (3, 5, True),
    "Nothing drawn": (3, 5, False),
}
TILE_M = 20  # A room has no holes, so a footprint is cut into squares to keep its courtyards.


class Surveyor:
    """Records at a place by taking the scans of the survey's nearest unused point."""

    def __init__(self, survey):
        self.survey, self._point = survey, points_of(survey)
        self._labels = survey.take(np.unique(self._point, return_index=True)[1]).labels
        self.points = len(self._labels.x_m)

    def scans(self, points):
        return self.survey.take(np.isin(self._point, points))

    def follow(self, recorded, count, rooms=()):
        """The recorded points, and those taken for `count` suggestions."""
        recorded, survey = list(recorded), self.scans(recorded)
        survey = replace(survey, drawn_rooms=rooms)
        for spot in suggest_spots(survey, Locator(survey).model if recorded else None, count):
            away_m = np.hypot(*(self._labels.xy_m - (spot.x_m, spot.y_m)).T)
            away_m[~self._on(spot.building, spot.floor)] += 1e6
            away_m[recorded] = np.inf
            recorded.append(away_m.argmin())
        return recorded

    def footprint(self):
        """Rooms drawn around the survey's points, with the gaps between neighbours closed."""
        rooms, labels = [], self._labels
        for level in sorted(set(zip(labels.building, labels.floor, strict=True))):
            xy_m = labels.xy_m[self._on(*level)]
            margin_m = max(1.5, 0.75 * np.median(KDTree(xy_m).query(xy_m, [3])[0]))
            discs = shapely.buffer(shapely.points(xy_m), 2 * margin_m, quad_segs=4)
            area = shapely.union_all(discs).buffer(-margin_m)
            left, bottom, right, top = area.bounds
            x_m, y_m = np.mgrid[left:right:TILE_M, bottom:top:TILE_M].reshape(2, -1)
            tiles = shapely.intersection(area, shapely.box(x_m, y_m, x_m + TILE_M, y_m + TILE_M))
            parts = [part for part in shapely.get_parts(tiles) if part.area]
            rooms += [Room("floor", *level, list(part.exterior.coords)) for part in parts]
        return rooms

    def _on(self, building, floor):
        return (self._labels.building == building) & (self._labels.floor == floor)


def surveys(surveyor, rooms, seed):
    """A tenth of the points: at random, and suggested in each of the `WAYS`."""
    total = max(6, surveyor.points // 10)
    order = np.random.default_rng(seed).permutation(surveyor.points)

    def suggested(first, rounds, drawn):
        recorded = order[:first]
        for goal in np.linspace(first, total, rounds + 1)[1:].round().astype(int):
            if goal > len(recorded):
                recorded = surveyor.follow(recorded, goal - len(recorded), rooms if drawn else ())
        # Where the suggestions run out, the rest are random, so that all record as many.
        return [*recorded, *order[~np.isin(order, recorded)]][:total]

    return order[:total], *(suggested(*way) for way in WAYS.values())


def main():
    header("Site", "Spots", "Random", *WAYS)
    table = []
    for site in SITES:
        surveyor, test = Surveyor(public(site)), public(site, "test")
        rooms = surveyor.footprint()
        draws = [surveys(surveyor, rooms, seed) for seed in range(SEEDS)]
        errors_m = [[mean_m(Locator(surveyor.scans(p)), test) for p in draw] for draw in draws]
        table.append(np.mean(errors_m, axis=0))
        row(site, str(len(draws[0][0])), *(f"{each:.2f}" for each in table[-1]))
    row("Error ratio", "", *(f"{each:.3f}" for each in gmean(table) / gmean(table)[0]))


if __name__ == "__main__":
    main()
