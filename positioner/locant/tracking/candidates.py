"""A scan's likelihood over its best reference points, seen from where the device should be."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from locant.matching.method import Matches
from locant.matching.places import Places
from locant.survey.scans import Floats, Texts


class Candidates(NamedTuple):
    places_m: NDArray[np.complex128]
    weights: Floats  # They sum to 1, or else are all 0.
    mean_m: complex
    rooms: Texts | None  # Each one's room, unless all are in the same one.

    def near(self, place_m: complex, variance_m2: float) -> Floats:
        """The weights, times a heavy-tailed bell around a place."""
        apart_m = abs(self.places_m - place_m)
        return np.asarray(self.weights * (apart_m * apart_m + 4 * variance_m2) ** -3)

    def shift_m(self, weights: Floats) -> complex:
        """How far other weights move the mean."""
        total = sum(weights.tolist())
        return complex(self.places_m.dot(weights)) / total - self.mean_m if total else 0j

    def chances(self, weights: Floats) -> dict[str | None, float]:
        """Each room's share of the weights."""
        sums: dict[str | None, float] = {}
        if self.rooms is not None:
            for room, weight in zip(self.rooms.tolist(), weights.tolist(), strict=True):
                sums[room] = sums.get(room, 0.0) + weight
        total = sum(sums.values())
        return {room: weight / total for room, weight in sums.items() if weight}


def candidates_of(matches: Matches, places: Places) -> Iterator[Candidates]:
    """Those with coordinates, on the level of the likeliest."""
    points = matches.points
    places_m = places.xy_m.take(points, axis=0).astype(float, copy=False).view(complex)[..., 0]
    level, room = places.level.take(points), places.room.take(points)
    kept = (level == level[:, :1]) & (places_m == places_m)
    places_m, weights = np.where(kept, places_m, 0), matches.weights * kept
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    means_m = (places_m * weights).sum(axis=1).tolist()
    rooms: list[Texts | None] = [None] * len(points)
    if len(places.rooms) > 1:
        for row in np.flatnonzero((room != room[:, :1]).any(axis=1)).tolist():
            rooms[row] = places.rooms[room[row]]
    return map(Candidates, places_m, weights, means_m, rooms)
