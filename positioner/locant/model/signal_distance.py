"""Whether scans were taken among the surveyed coordinates, by their distance in signal."""

import numpy as np

from locant.model.arrays import Flags, Indices
from locant.model.constants import Constants
from locant.model.statistics import PointStatistics

_SAMPLED_POINTS = 50  # Enough for an upper quartile.


def near_in_signal(
    statistics: PointStatistics, groups: list[Indices], among: Indices, constants: Constants
) -> Flags:
    """For each group of points, whether its mean fingerprint is near one of two or more others.

    Near is by the upper quartile of those points' distances to their own nearest.
    """
    fingerprints = statistics.above_floor_db.astype(float)
    others = fingerprints[among]
    squares = others.power(2).sum(axis=1)

    def distance_db(points: Indices) -> float:
        mean = fingerprints[points].mean(axis=0)
        distances_db2 = squares + mean @ mean - 2 * (others @ mean)
        return float(max(distances_db2[~np.isin(among, points)].min(), 0) ** 0.5)

    sample = among[:: len(among) // _SAMPLED_POINTS + 1, None]
    limit_db = constants.near_in_signal * np.quantile([*map(distance_db, sample)], 0.75)
    return np.array([distance_db(group) <= limit_db for group in groups], bool)


def rooms_among_coordinates(statistics: PointStatistics, constants: Constants) -> Flags:
    """For each room, whether its scans without coordinates are near points that have them."""
    places = statistics.places
    placed = places.has_coordinates
    found, rooms = np.zeros(len(places.rooms), bool), np.unique(places.room[~placed])
    if len(rooms) and np.count_nonzero(placed) > 1:
        groups = [np.flatnonzero(~placed & (places.room == room)) for room in rooms]
        found[rooms] = near_in_signal(statistics, groups, np.flatnonzero(placed), constants)
    return found
