"""Simulated signal strength: log-distance path loss, walls, correlated shadowing, lost frames."""

import numpy as np
from numpy.typing import ArrayLike

from locant.simulation.building import FLOOR, Building
from locant.survey.scans import Floats, Scans
from locant_common.readings import SILENT_DBM

AT_1_M_DBM = -38.0
PATH_LOSS_EXPONENT = 2.6
HEIGHT_M = 1.2  # Of the radios above the device.
WALL_DB = 4.5
SHADOWING_DB = 3.5
SHADOWING_M = 3.0  # The distance over which it changes.
FADING_DB = 3.0  # From frame to frame.
BODY_DB = 1.5  # From second to second, as people move.
SENSITIVITY_DBM = -90.0
LOST_SHARE = 0.1

_WAVES = 64


class Air:
    """The radio field of a building. The same seed gives the same field and the same noise."""

    def __init__(self, building: Building, seed: int = 0) -> None:
        self.building = building
        self.sources = list(building.radios_m)
        self._radios_m = np.array(list(building.radios_m.values()), float)
        self._random = np.random.default_rng(seed)
        # A sum of random plane waves is a Gaussian field with this correlation length.
        self._waves = self._random.normal(0, 1 / SHADOWING_M, (len(self.sources), _WAVES, 2))
        self._phases = self._random.uniform(0, 2 * np.pi, (len(self.sources), _WAVES))

    def mean_dbm(self, point_m: ArrayLike) -> Floats:
        """Each source's strength at a point, before noise."""
        point_m = np.asarray(point_m, float)
        distance_m = np.hypot(np.linalg.norm(self._radios_m - point_m, axis=1), HEIGHT_M)
        shadowing = np.cos(self._waves @ point_m + self._phases).sum(axis=1) * np.sqrt(2 / _WAVES)
        loss_db = 10 * PATH_LOSS_EXPONENT * np.log10(distance_m) + WALL_DB * self._walls(point_m)
        return np.asarray(AT_1_M_DBM - loss_db + SHADOWING_DB * shadowing)

    def frames_dbm(self, point_m: ArrayLike, count: int) -> Floats:
        """(count, sources): whole dBm of the frames in one second, with NaN for those lost."""
        shape = (count, len(self.sources))
        level_dbm = self.mean_dbm(point_m) + self._random.normal(0, BODY_DB, shape[1])
        dbm = np.round(level_dbm + self._random.normal(0, FADING_DB, shape))
        lost = (dbm < SENSITIVITY_DBM) | (self._random.random(shape) < LOST_SHARE)
        return np.where(lost, np.nan, dbm)

    def scans(self, points_m: ArrayLike, *, each: int = 1, frames: int = 10) -> Scans:
        """One-second scans at each point, labelled with the truth."""
        xy_m = np.repeat(np.asarray(points_m, float), each, axis=0)
        dbm = np.array([self.frames_dbm(point_m, frames) for point_m in xy_m])
        counts = np.isfinite(dbm).sum(axis=1)
        means = np.where(counts, np.nansum(dbm, axis=1) / np.maximum(counts, 1), SILENT_DBM)
        rooms = [self.building.room_at(*point_m) for point_m in xy_m]
        return Scans.from_dense(
            self.sources, means.round(1), x_m=xy_m[:, 0], y_m=xy_m[:, 1], floor=FLOOR, room=rooms
        )

    def _walls(self, point_m: Floats) -> Floats:
        """How many walls lie between a point and each radio."""

        def side(start: Floats, end: Floats, other: Floats) -> Floats:
            along, across = end - start, other - start
            return np.asarray(along[..., 0] * across[..., 1] - along[..., 1] * across[..., 0])

        radios, (a, b) = self._radios_m[:, None], self.building.walls_m.transpose(1, 0, 2)
        parted = side(a, b, point_m) * side(a, b, radios) < 0
        return np.asarray(
            (parted & (side(point_m, radios, a) * side(point_m, radios, b) < 0)).sum(1)
        )
