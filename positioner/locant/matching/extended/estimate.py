"""From weighted candidates to a place: votes, WKNN and DBSCAN (docs/model.md, Eq. 12)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from locant.matching.dbscan import dbscan
from locant.matching.extended.stacks import dot, plain
from locant.matching.weighted_mean import position_weights, weight_by_label
from locant.model.arrays import Flags, Indices, Positions
from locant.model.constants import Constants
from locant.model.places import Places
from locant.survey.scans import Floats


class Estimate(NamedTuple):
    """Each field has one value for each scan, or one for all."""

    position_m: Positions  # NaN if the answer is only a room.
    spread_m: Floats  # The candidates' mean distance from there.
    level: Indices
    room: Indices
    share: Floats  # Of the weight, for the room; if that has no name, for the level.


@dataclass(frozen=True, slots=True)
class Estimator:
    constants: Constants
    places: Places
    positions_m: Positions  # For a point with only a room, 0; NaN if all are such.
    mixed: bool  # Whether some points have coordinates and some have none.
    is_named: Flags  # Of each room.
    among_coordinates: Flags  # Of each room: whether it lies among the points that have them.

    @classmethod
    def of(cls, places: Places, among_coordinates: Flags, constants: Constants) -> Self:
        mixed = bool(places.has_coordinates.any() and not places.has_coordinates.all())
        positions_m = np.nan_to_num(places.positions_m) if mixed else places.positions_m
        return cls(constants, places, positions_m, mixed, places.is_named, among_coordinates)

    def estimate(self, points: Indices, weights: Floats, multimodal_m: float) -> Estimate:
        """Candidates that spread over more than `multimodal_m` may be in two places."""
        places = self.places
        level: Any = 0
        room: Any = 0
        share: Any = 1.0
        if len(places.floors) > 1:
            level, share = _vote(places.level, len(places.floors), points, weights)
        if len(places.rooms) > 1:
            there = weights * (places.level.take(points) == np.asarray(level)[..., None])
            room, room_share = _vote(places.room, len(places.rooms), points, there)
            share = plain(np.where(self.is_named[room], room_share, share))
        if self.mixed:
            weights = position_weights(places, points, weights, room, self.among_coordinates[room])
        positions_m = self.positions_m[points]
        mean_m = dot(weights, positions_m)
        spread_m = plain(dot(weights, np.abs(positions_m - mean_m[..., None])))
        wide = spread_m > multimodal_m
        if self.constants.dbscan and (wide.any() if points.ndim > 1 else wide):
            mean_m = np.array(mean_m)
            mean_m[wide] = self._main_cluster_m(positions_m[wide], weights[wide], multimodal_m)
            spread_m = plain(dot(weights, np.abs(positions_m - mean_m[..., None])))
        return Estimate(mean_m, spread_m, level, room, share)

    def _main_cluster_m(self, positions_m: Positions, weights: Floats, eps_m: float) -> Positions:
        """The mean of the DBSCAN cluster that has most of the weight; of all, if none has.

        The mean of two far places is neither of them, and is often outside the building.
        """
        by_weight = (-weights).argsort(axis=1, kind="stable")
        best = np.arange(len(weights))[:, None], by_weight[:, : self.constants.dbscan_candidates]
        positions_m, weights = positions_m[best], weights[best]
        distances_m = np.abs(positions_m[:, :, None] - positions_m[:, None]).astype(np.float32)
        light = weights < self.constants.dbscan_least_weight
        distances_m[light[:, :, None] | light[:, None]] = np.inf
        labels = dbscan(distances_m, eps_m, min_points=1)
        main = np.matvec(labels[:, :, None] == labels[:, None], weights) > 0.5
        weights = weights * (main | ~main.any(axis=1, keepdims=True))
        return np.asarray(np.vecdot(weights, positions_m) / weights.sum(axis=1))


def _vote(labels: Indices, count: int, points: Indices, weights: Floats) -> tuple[Any, Any]:
    """The label with the most weight, and that weight."""
    if points.ndim == 1:
        votes = np.bincount(labels[points], weights).tolist()
        return votes.index(share := max(votes)), share
    table = weight_by_label(labels[points], weights, count)
    return table.argmax(axis=1), table.max(axis=1)
