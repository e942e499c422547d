"""From candidates' costs to a place: soft weights, votes, and a weighted mean."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from locant.matching.dbscan import dbscan
from locant.matching.extended.costs import Costs
from locant.matching.places import Places
from locant.matching.readings import Indices
from locant.survey.scans import Floats

Spots = NDArray[np.complex128]  # x + iy, in metres.

# The three distances' shares of their part in the weights.
SORENSEN, EUCLIDEAN, COSINE = 1.0, 0.27, 0.23
# A candidate with less weight than this does not join two groups into one.
_SLIGHT = 0.005


class Blend(NamedTuple):
    """A candidate's weight is a product of powers of its costs.

    Only their ratios count, so a scan that fits badly everywhere is spread widely.
    """

    likelihood: float = 10.0
    distances: float = 1.3
    silence: float = 1.0  # Scales the cost of expected sources that were not heard.

    def weights(self, costs: Costs) -> Floats:
        """They sum to 1."""
        terms = [costs.heard + self.silence * costs.silent, *costs[2:5]]
        logs = np.log(np.maximum(terms, 1e-4))
        share = self.distances
        powers = [self.likelihood, share * EUCLIDEAN, share * SORENSEN, share * COSINE]
        score = costs.log_prior - np.dot(np.float32(powers), logs.reshape(4, -1)).reshape(
            costs.heard.shape
        )
        score -= np.maximum.reduce(score, axis=-1, keepdims=True)
        weights = np.exp(score, dtype=np.float64)
        weights /= np.add.reduce(weights, axis=-1, keepdims=True)
        return weights


class Estimate(NamedTuple):
    """Each field has one value per scan."""

    spot: Spots  # NaN if the answer is only a room.
    spread_m: Floats  # The candidates' mean distance from there.
    level: Indices
    room: Indices
    share: Floats  # Of the weight, for the room; if that has no name, for the level.


@dataclass(frozen=True, slots=True)
class Estimator:
    places: Places
    spots: Spots  # 0 for a point with only a room.
    placed: Floats | None  # 1 for a point with coordinates, if any has none.
    named: NDArray[np.bool_]  # Of each room.

    @classmethod
    def of(cls, places: Places) -> Self:
        placed = ~np.isnan(places.xy_m[:, 0])
        spots = np.nan_to_num(places.xy_m) @ np.array([1, 1j])
        named = np.array([room is not None for room in places.rooms])
        return cls(places, spots, None if placed.all() else placed.astype(float), named)

    def estimate(self, points: Indices, weights: Floats, torn_m: float) -> Estimate:
        """Candidates that spread over more than `torn_m` may be in two places."""
        places = self.places
        level, share = _vote(places.level, len(places.floors), points, weights)
        room = level * 0
        if len(places.rooms) > 1:
            there = weights * (places.level.take(points) == level[..., None])
            room, room_share = _vote(places.room, len(places.rooms), points, there)
            share = np.where(self.named[room], room_share, share)
        if self.placed is not None:
            weights = weights * self.placed.take(points)
            total = weights.sum(axis=-1, keepdims=True)
            # Where points without coordinates outweigh the others, the others are no answer.
            weights /= np.where(total < 0.5, np.nan, total)
        spots = self.spots.take(points)
        spot = np.vecdot(weights, spots)
        spread_m = np.vecdot(weights, np.abs(spots - spot[..., None]))
        if np.count_nonzero(torn := spread_m > torn_m):
            spot = np.array(spot)
            spot[torn] = _main_group(spots[torn], weights[torn], torn_m)
            spread_m = np.vecdot(weights, np.abs(spots - spot[..., None]))
        return Estimate(spot, spread_m, level, room, share)


def _vote(labels: Indices, count: int, points: Indices, weights: Floats) -> tuple[Any, Any]:
    """The label with the most weight, and that weight."""
    scans = points.size // points.shape[-1]
    if count == 1:
        return np.zeros(points.shape[:-1], np.intp)[()], np.ones(points.shape[:-1])[()]
    bins = labels.take(points)
    if scans > 1:
        bins += np.arange(0, scans * count, count)[:, None]
    votes = np.bincount(bins.ravel(), weights.ravel(), scans * count)
    votes = votes.reshape(*points.shape[:-1], count)
    return votes.argmax(axis=-1), np.maximum.reduce(votes, axis=-1)


def _main_group(spots: Spots, weights: Floats, eps_m: float) -> Spots:
    """The mean of the DBSCAN cluster that has most of the weight; of all, if none has.

    The mean of two far places is neither of them, and is often outside the building.
    """
    apart_m = np.abs(spots[:, :, None] - spots[:, None]).astype(np.float32)
    slight = weights < _SLIGHT
    apart_m[slight[:, :, None] | slight[:, None]] = np.inf
    labels = dbscan(apart_m, eps_m, min_points=1)
    together = labels[:, :, None] == labels[:, None]
    main = np.matvec(together, weights) > 0.5
    weights = weights * (main | ~main.any(axis=1, keepdims=True))
    return np.asarray(np.vecdot(weights, spots) / weights.sum(axis=1))
