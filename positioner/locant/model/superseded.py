"""Scans from before all of a site's sources were replaced (docs/model.md, Eq. 2).

Later runs then share no source with them, so only their places show it. Left in the survey, they
would say that each new source is silent everywhere else.
"""

from collections.abc import Collection

import numpy as np
from scipy.spatial import KDTree

from locant.model.arrays import Flags, numbered_rows
from locant.model.constants import Constants
from locant.model.places import BETWEEN_FLOORS_M
from locant.model.scorer import powed
from locant.survey.scans import Floats, Labels, Scans


def superseded(survey: Scans, c: Constants, learned: Collection[str] = ()) -> Flags:
    """For each scan, whether runs at several of the same spots have found its sources gone.

    Sources that were `learned` from traffic on the earlier runs' map link the later runs to them.
    """
    runs, run = np.unique(survey.labels.run, return_inverse=True)
    old = np.zeros(len(survey), bool)
    if len(runs) < 2:
        return old
    heard = survey.keeping(~np.isnan(survey.rss_dbm))
    rows, power = heard.rows, powed(heard.rss_dbm, c)
    whole = np.bincount(rows, power, len(survey))
    first_run = np.full(len(survey.sources), len(runs))
    np.minimum.at(first_run, heard.columns, run[rows])
    first_run[np.isin(survey.sources, list(learned))] = 0

    def share_of(sources: Flags) -> Floats:
        """Of each scan's powed RSS. It is NaN for a scan that heard nothing."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.bincount(rows, power * sources[heard.columns], len(old)) / whole)

    known = np.bincount(run[rows], power * (first_run[heard.columns] < run[rows]), len(runs))
    is_break = known < c.replaced_share * np.bincount(run, whole)
    for number in np.flatnonzero(is_break[1:]) + 1:
        earlier = np.flatnonzero((run < number) & (whole > 0))
        foreign = (run >= number) & (share_of(first_run < number) < c.replaced_share)
        places_m = _places_m(survey.labels)
        later_m, earlier_m = places_m[foreign], places_m[earlier]
        gap_m, nearest = KDTree(earlier_m).query(later_m, distance_upper_bound=c.replaced_m)
        there = np.isfinite(gap_m)
        if len(np.unique(later_m[there] // c.replaced_m, axis=0)) >= c.replaced_spots:
            gone = np.zeros(len(first_run), bool)
            gone[heard.take(earlier[nearest[there]]).columns] = True
            gone[heard.take(run >= number).columns] = False
            old |= share_of(gone) > 0.5
    return old


def _places_m(labels: Labels) -> Floats:
    """(scans, 3). Only scans of one floor are near, or without coordinates those of one room."""
    room = np.where(np.isfinite(labels.x_m + labels.y_m), "", labels.room)
    floor = numbered_rows(*(each.astype(str) for each in (labels.building, labels.floor, room)))
    return np.column_stack([np.nan_to_num(labels.xy_m), floor * BETWEEN_FLOORS_M])
