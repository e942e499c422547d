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
    place_m: complex  # The fix's; the candidates' x and y count from here.
    terms: Floats  # (4, k): 1, x, y and x² + y². Distances and moments are products with these.
    weights: Floats

    def seen_from(self, priors: Sequence[Blur]) -> list[Blur]:
        """For each prior, the mean and variance of the candidates, weighed by its density too.

        The density is Student's t with four degrees of freedom.
        """
        factors = []
        for place_m, variance_m2 in priors:
            at_m = place_m - self.place_m
            factors.append((abs(at_m) ** 2 + 4 * variance_m2, -2 * at_m.real, -2 * at_m.imag, 1.0))
        spans = np.array(factors).dot(self.terms)
        near = self.weights / (spans * spans * spans)
        seen = []
        for total, x_m, y_m, square_m2 in near.dot(self.terms.T).tolist():
            total = total or 1.0  # With no candidates, there is only the fix.
            mean_m = complex(x_m, y_m) / total
            seen.append((self.place_m + mean_m, (square_m2 / total - abs(mean_m) ** 2) / 2))
        return seen


class CandidateMaker:
    """Keeps a scan's candidates that have coordinates and are on the level of the likeliest."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._places_m = np.nan_to_num(places.xy_m) @ np.array([1, 1j])
        self._placed = ~np.isnan(places.xy_m[:, 0])
        self._all_placed = bool(self._placed.all())

    def each(self, matches: Matches) -> Iterator[Candidates]:
        places, (fixes, points, weights) = self._places, matches
        if len(places.floors) > 1 and points.size:
            level = places.level.take(points)
            weights = weights * (
                level == level[np.arange(len(level)), weights.argmax(axis=1), None]
            )
        if not self._all_placed:
            weights = weights * self._placed.take(points)
        fixes_m = [complex(fix.x_m or 0, fix.y_m or 0) for fix in fixes]
        offsets_m = self._places_m.take(points) - np.array(fixes_m)[:, None]
        terms = np.ones((len(points), 4, points.shape[1]))
        terms[:, 1], terms[:, 2], terms[:, 3] = offsets_m.real, offsets_m.imag, abs(offsets_m) ** 2
        return map(Candidates, fixes_m, terms, weights)
