"""From weighted candidates to a place: votes, a mean, and DBSCAN where they disagree."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.matching.dbscan import dbscan
from locant.matching.extended.signal import dot
from locant.matching.places import Places
from locant.matching.readings import Indices
from locant.survey.scans import Floats

Spots = NDArray[np.complex128]  # x + iy, in metres.

# A candidate with less weight than this does not join two groups into one.
_SLIGHT = 0.005
_GROUPED = 16  # So many of the best candidates.


class Estimate(NamedTuple):
    """Each field has one value per scan, or one for all."""

    spot: Spots  # NaN if the answer is only a room.
    spread_m: Floats  # The candidates' mean distance from there.
    level: Indices
    room: Indices
    share: Floats  # Of the weight, for the room; if that has no name, for the level.


@dataclass(frozen=True, slots=True)
class Estimator:
    places: Places
    spots: Spots  # For a point with only a room, 0; NaN if all are such.
    mixed: bool  # Whether some points have coordinates and some have none.
    named: NDArray[np.bool_]  # Of each room.
    mapped: NDArray[np.bool_]  # Of each room: whether it lies among the points with coordinates.

    @classmethod
    def of(cls, places: Places, mapped: NDArray[np.bool_]) -> Self:
        placed = ~np.isnan(places.xy_m[:, 0])
        mixed = bool(placed.any() and not placed.all())
        spots = (np.nan_to_num(places.xy_m) if mixed else places.xy_m) @ np.array([1, 1j])
        named = np.array([room is not None for room in places.rooms])
        return cls(places, spots, mixed, named, mapped)

    def estimate(self, points: Indices, weights: Floats, torn_m: float) -> Estimate:
        """Candidates that spread over more than `torn_m` may be in two places."""
        places = self.places
        level: Any = 0
        room: Any = 0
        share: Any = 1.0
        if len(places.floors) > 1:
            level, share = _vote(places.level, len(places.floors), points, weights)
        if len(places.rooms) > 1:
            there = weights * (places.level.take(points) == np.asarray(level)[..., None])
            room, room_share = _vote(places.room, len(places.rooms), points, there)
            share = np.where(self.named[room], room_share, share)
        if self.mixed:
            weights = places.placing(points, weights, room, self.mapped[room])
        spots = self.spots[points]
        spot = dot(weights, spots)
        spread_m = dot(weights, np.abs(spots - spot[..., None]))
        if np.count_nonzero(torn := spread_m > torn_m):
            spot = np.array(spot)
            spot[torn] = _main_group(spots[torn], weights[torn], torn_m)
            spread_m = dot(weights, np.abs(spots - spot[..., None]))
        return Estimate(spot, spread_m, level, room, share)


def _vote(labels: Indices, count: int, points: Indices, weights: Floats) -> tuple[Any, Any]:
    """The label with the most weight, and that weight."""
    if points.ndim == 1:
        votes = np.bincount(labels[points], weights)
        best = votes.argmax()
        return best, votes[best]
    bins = labels[points] + np.arange(0, len(points) * count, count)[:, None]
    votes = np.bincount(bins.ravel(), weights.ravel(), len(points) * count).reshape(-1, count)
    return votes.argmax(axis=1), votes.max(axis=1)


def _main_group(spots: Spots, weights: Floats, eps_m: float) -> Spots:
    """The mean of the DBSCAN cluster that has most of the weight; of all, if none has.

    The mean of two far places is neither of them, and is often outside the building.
    """
    best = np.arange(len(spots))[:, None], (-weights).argsort(axis=1, kind="stable")[:, :_GROUPED]
    spots, weights = spots[best], weights[best]
    apart_m = np.abs(spots[:, :, None] - spots[:, None]).astype(np.float32)
    slight = weights < _SLIGHT
    apart_m[slight[:, :, None] | slight[:, None]] = np.inf
    labels = dbscan(apart_m, eps_m, min_points=1)
    together = labels[:, :, None] == labels[:, None]
    main = np.matvec(together, weights) > 0.5
    weights = weights * (main | ~main.any(axis=1, keepdims=True))
    return np.asarray(np.vecdot(weights, spots) / weights.sum(axis=1))
