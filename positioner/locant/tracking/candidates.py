"""A scan's likelihood over its best reference points, seen from where the device should be."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from locant.matching.method import Matches
from locant.matching.places import Places
from locant.survey.scans import Floats

# A place as x + iy in metres, and its variance along one axis.
Blur = tuple[complex, float]


class Candidates(NamedTuple):
    place_m: complex  # The fix's.
    origin_m: complex  # Of the terms.
    terms: Floats  # (k, 4): 1, x, y and x² + y². Distances and moments are products with these.
    weights: Floats

    def seen_from(self, priors: Sequence[Blur]) -> list[Blur]:
        """For each prior, the mean and variance of the candidates, weighed by its density too.

        The density is Student's t with four degrees of freedom.
        """
        factors = []
        for place_m, variance_m2 in priors:
            at_m = place_m - self.origin_m
            factors.append((abs(at_m) ** 2 + 4 * variance_m2, -2 * at_m.real, -2 * at_m.imag, 1.0))
        spans = np.array(factors).dot(self.terms.T)
        moments = (self.weights / (spans * spans * spans)).dot(self.terms).tolist()
        if not moments[0][0]:  # A method without candidates has only its fix.
            return [(self.place_m, 0.0)] * len(priors)
        seen = []
        for total, x_m, y_m, square_m2 in moments:
            mean_m = complex(x_m, y_m) / total
            seen.append((self.origin_m + mean_m, (square_m2 / total - abs(mean_m) ** 2) / 2))
        return seen


class CandidateMaker:
    """Keeps a scan's candidates that have coordinates and are on the level of its fix."""

    def __init__(self, places: Places) -> None:
        placed = ~np.isnan(places.xy_m[:, 0])
        self._level = np.where(placed, places.level, -1)
        self._mixed = len(places.floors) > 1 or not placed.all()
        # Each level counts from one of its own points: squares of projected coordinates are too
        # large to subtract.
        origins_m = np.zeros((len(places.floors), 2))
        origins_m[places.level[placed]] = places.xy_m[placed]
        x_m, y_m = np.nan_to_num(places.xy_m - origins_m[places.level]).T
        self._terms = np.column_stack([np.ones(len(x_m)), x_m, y_m, x_m**2 + y_m**2])
        self._origins_m = [complex(*origin_m) for origin_m in origins_m.tolist()]
        names = zip(places.buildings, places.floors, strict=True)
        self._levels = {name: level for level, name in enumerate(names)}

    def each(self, matches: Matches) -> Iterator[Candidates]:
        fixes, points, weights = matches
        levels = [self._levels.get((fix.building, fix.floor), 0) for fix in fixes]
        if self._mixed:
            weights = weights * (self._level.take(points) == np.array(levels)[:, None])
        terms = self._terms.take(points, axis=0)
        for row, (fix, level) in enumerate(zip(fixes, levels, strict=True)):
            place_m = complex(fix.x_m or 0, fix.y_m or 0)
            yield Candidates(place_m, self._origins_m[level], terms[row], weights[row])
