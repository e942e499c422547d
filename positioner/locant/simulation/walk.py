"""A simulated walk from room to room, through the doors."""

import numpy as np

from locant.simulation.building import Building, Point

SPEED_M_PER_S = 1.0
STOPS = 40


class Walk:
    """A tour that pauses in each room that it visits, and repeats for ever."""

    def __init__(
        self, building: Building, seed: int = 0, pause_s: float = 5.0, head_start_s: float = 0.0
    ) -> None:
        self._head_start_s = head_start_s
        random = np.random.default_rng(seed)
        corridor, *rooms = (np.array(room.outline_m) for room in building.rooms)
        middle_m = corridor[:, 1].mean()
        visits = np.cumsum(random.integers(1, len(rooms), STOPS)) % len(rooms)
        points_m, pauses_s = [], []
        for outline in (rooms[visit] for visit in visits):
            stop = random.uniform(outline[0] + 1, outline[2] - 1)
            x_m, y_m = outline.mean(axis=0)
            way_out = [(x_m, (y_m + middle_m) / 2 + np.sign(y_m - middle_m) / 2), (x_m, middle_m)]
            points_m += [*way_out[::-1], stop, stop, *way_out]
            pauses_s += [0, 0, pause_s, 0, 0, 0]
        path_m = np.roll(points_m, -3, axis=0)  # Set off from inside the first room.
        self._path_m = np.vstack([path_m, path_m[:1]])
        legs_s = np.linalg.norm(np.diff(self._path_m, axis=0), axis=1) / SPEED_M_PER_S
        self._times_s = np.cumsum([0, *(legs_s + np.roll(pauses_s, -3))])

    def at(self, time_s: float) -> Point:
        tour_s = (time_s + self._head_start_s) % self._times_s[-1]
        x_m, y_m = (np.interp(tour_s, self._times_s, v) for v in self._path_m.T)
        return float(x_m), float(y_m)
