"""Whether scans sound as if they were taken among the surveyed coordinates."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from locant.matching.extended.signal import lift_of
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices

ALIKE = 1.5  # Times the usual distance in signal from one point to the most alike.
_COMPARED = 50  # So many points show what is usual.


def sound_like(radio_map: RadioMap, groups: list[Indices], among: Indices) -> NDArray[np.bool_]:
    """For each group of points, whether its mean is like one of two or more other points."""
    lifts = radio_map.mean(lift_of(radio_map.survey.rss_dbm).astype(float))
    others: csr_array = lifts[among]
    squares = others.power(2).sum(axis=1)

    def apart_db(points: Indices) -> float:
        mean = lifts[points].mean(axis=0)
        apart = squares + mean @ mean - 2 * (others @ mean)
        return float(max(apart[~np.isin(among, points)].min(), 0) ** 0.5)

    sample = among[:: len(among) // _COMPARED + 1, None]
    usual_db = np.quantile([apart_db(point) for point in sample], 0.75)
    return np.array([apart_db(group) <= ALIKE * usual_db for group in groups], bool)


def mapped_rooms(radio_map: RadioMap) -> NDArray[np.bool_]:
    """For each room, whether it has scans without coordinates that sound like points with them."""
    places = radio_map.places
    unplaced = np.isnan(places.xy_m[:, 0])
    mapped, rooms = np.zeros(len(places.rooms), bool), np.unique(places.room[unplaced])
    if len(rooms) and np.count_nonzero(~unplaced) > 1:
        groups = [np.flatnonzero(unplaced & (places.room == room)) for room in rooms]
        mapped[rooms] = sound_like(radio_map, groups, np.flatnonzero(~unplaced))
    return mapped
