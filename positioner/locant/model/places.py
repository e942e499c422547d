"""Where the reference points are."""

from dataclasses import dataclass, replace

import numpy as np

from locant.model.arrays import Flags, Indices, Positions
from locant.survey.scans import Floats, Texts

# Along the third axis of `stacked_m`. No neighbour is looked for half as far away.
BETWEEN_FLOORS_M = 1e5


@dataclass(frozen=True, slots=True)
class Places:
    """A level is one floor of one building. A label that the survey lacks is None."""

    xy_m: Floats  # (points, 2); NaN where a point has only a room.
    level: Indices  # Each point's, into `floors` and `buildings`.
    room: Indices  # Each point's, into `rooms`.
    cluster: Indices  # Each point's SEC cluster. A room without coordinates is a cluster.
    floors: Texts
    buildings: Texts
    rooms: Texts

    def __len__(self) -> int:
        return len(self.xy_m)

    def take(self, points: Indices) -> "Places":
        names = ("xy_m", "level", "room", "cluster")
        return replace(self, **{name: getattr(self, name)[points] for name in names})

    @property
    def levels(self) -> list[tuple[str | None, str | None]]:
        """The floor and the building of each level."""
        return list(zip(self.floors, self.buildings, strict=True))

    @property
    def positions_m(self) -> Positions:
        return np.asarray(self.xy_m @ np.array([1, 1j]))

    @property
    def has_coordinates(self) -> Flags:
        return np.asarray(~np.isnan(self.xy_m[:, 0]))

    @property
    def is_named(self) -> Flags:
        """Of each of `rooms`: False for the one that stands for no room."""
        return np.array([room is not None for room in self.rooms])

    @property
    def level_and_room(self) -> Indices:
        """One number for each distinct pair."""
        return self.level * len(self.rooms) + self.room

    def stacked_m(self) -> Floats:
        """(points, 3) positions in which only points of one floor can be neighbours.

        The scans of a room without coordinates lie on a line of their own, a metre apart in the
        order taken: those near in time were near in space.
        """
        placed = self.has_coordinates
        floor = self.level * (len(self.rooms) + 1) + np.where(placed, 0, self.room + 1)
        line_m = np.column_stack([np.arange(len(self)), np.zeros(len(self))])
        xy_m = np.where(placed[:, None], self.xy_m, line_m)
        return np.column_stack([xy_m, floor * BETWEEN_FLOORS_M])
