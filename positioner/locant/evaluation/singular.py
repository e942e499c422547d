"""The Singular RSS Phenomenon: points that are far apart in space and close in signal."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from locant.matching.fingerprints import EUCLIDEAN
from locant.matching.search import ClusterSearch, smallest
from locant.model.arrays import groups
from locant.model.radio_map import RadioMap
from locant_common.readings import SILENT_DBM

# Far is beyond both a length that matters to people and the survey's own coarseness.
FAR_M = 10.0
FAR_SPACINGS = 3


class SingularPair(NamedTuple):
    first: int  # Points of the radio map.
    second: int
    apart_m: float
    apart_db: float  # Euclidean.


def singular_pairs(radio_map: RadioMap) -> list[SingularPair]:
    """Points whose closest match in signal lies far away on their own level; farthest first."""
    search, places = ClusterSearch(radio_map, full_search=False), radio_map.places
    above_floor_db, unmeasured = search.fingerprints.means_db, radio_map.unmeasured()
    listed = above_floor_db + unmeasured * np.nan
    pairs = {}
    for points in groups(places.level):
        spacing_m = np.median(KDTree(places.xy_m[points]).query(places.xy_m[points], [2])[0])
        for point in points[search.fingerprints.squares[points] > 0].tolist():
            entries = slice(*listed.indptr[point : point + 2])
            near, distances = search.distances(
                listed.indices[entries], listed.data[entries] + SILENT_DBM, 2
            )
            apart_db = np.where(near == point, np.inf, distances[EUCLIDEAN])
            other = int(near[smallest(apart_db, 1)[0]])
            apart_m = float(np.hypot(*places.xy_m[point] - places.xy_m[other]))
            far = apart_m > max(FAR_M, FAR_SPACINGS * spacing_m)
            if far and places.level[other] == places.level[point]:
                ends = min(point, other), max(point, other)
                pairs[ends] = SingularPair(*ends, apart_m, float(apart_db.min()))
    return sorted(pairs.values(), key=lambda pair: -pair.apart_m)
