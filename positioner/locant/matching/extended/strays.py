"""Surveyed points that lie far from all others, and those of them that must be mistyped."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from locant.matching.extended.alike import sound_like
from locant.matching.places import Places
from locant.matching.radio_map import RadioMap

# A point is isolated if its neighbours are farther than this, than so many usual spacings, and
# than the bulk of the site is across.
ISOLATED_M = 25.0
ISOLATED_SPACINGS = 8.0


def isolated(places: Places) -> NDArray[np.bool_]:
    """Levels are ignored: a floor may have a single point."""
    found = np.zeros(len(places), bool)
    placed = np.flatnonzero(~np.isnan(places.xy_m[:, 0]))
    if len(placed) > 2:
        # In a larger survey, two or three strays must not vouch for each other.
        neighbour = min(1 + len(placed) // 10, 3)
        xy_m = places.xy_m[placed]
        apart_m = KDTree(xy_m).query(xy_m, [1 + neighbour])[0][:, 0]
        across_m = 2 * np.median(np.hypot(*(xy_m - np.median(xy_m, axis=0)).T))
        limit_m = np.max([ISOLATED_M, ISOLATED_SPACINGS * np.median(apart_m), across_m])
        found[placed] = apart_m > limit_m
    return found


def without_strays(radio_map: RadioMap) -> RadioMap:
    """An isolated point that sounds like the rest loses its coordinates. A real shed does not."""
    alone = isolated(radio_map.places)
    if not alone.any():
        return radio_map
    survey, suspects = radio_map.survey, np.flatnonzero(alone)
    rest = np.flatnonzero(~alone & ~np.isnan(radio_map.places.xy_m[:, 0]))
    stray = np.isin(radio_map.point, suspects[sound_like(radio_map, list(suspects[:, None]), rest)])
    labels = replace(survey.labels, x_m=np.where(stray, np.nan, survey.labels.x_m))
    return RadioMap.of(replace(survey, labels=labels))
