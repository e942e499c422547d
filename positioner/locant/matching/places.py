"""Where the reference points are, and the fix that some weighted points give."""

from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np

from locant.matching.fix import Fix
from locant.matching.readings import Indices
from locant.survey.scans import Floats, Texts

FITTING = 0.1  # Points with this share of the weight fit nearly as well as the best.


@dataclass(frozen=True, slots=True)
class Places:
    """A level is one floor of one building. A label that the survey lacks is None."""

    xy_m: Floats  # (points, 2); NaN where a point has only a room.
    level: Indices  # Each point's, into `floors` and `buildings`.
    room: Indices  # Each point's, into `rooms`.
    floors: Texts
    buildings: Texts
    rooms: Texts

    def __len__(self) -> int:
        return len(self.xy_m)

    def take(self, points: Indices) -> "Places":
        return replace(
            self, xy_m=self.xy_m[points], level=self.level[points], room=self.room[points]
        )

    def estimate(self, points: Indices, weights: Floats) -> list[Fix]:
        """The weighted mean (Eq. 7) of each row's points, with level and room by weighted vote."""
        xy_m = self.xy_m.take(points, axis=0)
        levels = self.level[points]
        level = vote(levels, weights)
        room = vote(self.room[points], weights * (levels == level[:, None]))
        if np.isnan(xy_m).any():
            weights, xy_m = self.placing(points, weights, room), np.nan_to_num(xy_m)
        mean_m = np.einsum("sk,skd->sd", weights, xy_m) / weights.sum(axis=1)[:, None]
        return self.fixes(mean_m, level, room)

    def placing(
        self, points: Indices, weights: Floats, room: Indices, mapped: Any = False
    ) -> Floats:
        """The (..., candidates) weights for a position, where some points have only a room.

        Points with coordinates answer if they have half of the weight, or if the winning `room`
        is `mapped`: known to lie among them. Failing that, those do that are in the room, or
        that are in no named room and fit well.
        The weights sum to 1, or are NaN if the room is the whole answer.
        """
        whole = weights.sum(axis=-1, keepdims=True)
        placed = np.where(np.isnan(self.xy_m[points, 0]), 0, weights)
        rooms = self.room[points]
        unnamed = np.equal(self.rooms, np.array(None))[rooms]
        fitting = (placed * unnamed).sum(axis=-1, keepdims=True) > FITTING * whole
        agreeing = (rooms == np.asarray(room)[..., None]) | (unnamed & fitting)
        placed *= (
            agreeing
            | np.asarray(mapped)[..., None]
            | (2 * placed.sum(axis=-1, keepdims=True) >= whole)
        )
        total = placed.sum(axis=-1, keepdims=True)
        return np.asarray(placed / np.where(total > 0, total, np.nan))

    def fixes(self, xy_m: Floats, level: Indices, room: Indices) -> list[Fix]:
        missing = np.isnan(xy_m)
        x_m, y_m = (np.where(missing, None, xy_m) if missing.any() else xy_m).T.tolist()  # type: ignore[call-overload]
        labels = self.floors[level].tolist(), self.buildings[level].tolist()
        nothing = repeat(None)
        rows = zip(repeat("located"), x_m, y_m, *labels, self.rooms[room].tolist(), *[nothing] * 3)
        return list(map(tuple.__new__, repeat(Fix), rows))  # Thrice as fast as Fix(...).


def vote(labels: Indices, weights: Floats) -> Indices:
    """The label with the most weight in each row; of equals, the first."""
    if (labels == labels[:, :1]).all():
        return labels[:, 0]
    support = np.einsum("sij,sj->si", labels[:, :, None] == labels[:, None, :], weights)
    return np.asarray(labels[np.arange(len(labels)), support.argmax(axis=1)])
