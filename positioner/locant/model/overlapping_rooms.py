"""Rooms whose coordinates lie on top of one another, though their signals say that they do not.

Coordinates alone cannot tell: a desk lies inside a lounge, and two rooms may share a doorway.
But there, spots that are near each other also have like signals.
"""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from locant.model.arrays import Flags, Indices, groups, numbered_rows
from locant.model.constants import Constants
from locant.survey.scans import Floats, Scans

# These were set on the simulated homes and office, surveyed with right and with wrong origins.
_NEAR_M = 3.0  # Spots that are farther apart may differ by any amount.
_USUAL_RANK = 0.15  # The mean rank of true neighbours' signal distance, among all pairs'.
_ODD_SHARE = 0.1  # Of true neighbours, whose rank may be anything, as across a thick wall.
_CLOSE_LOG_ODDS = 1.5  # For two rooms' only spots within `Constants.coincident_m`.
_SURE_LOG_ODDS = 3.0  # Twenty to one.
_SAMPLED_PAIRS = 2000  # Enough for ranks within a percent or two.


def overlapping(level: Scans, c: Constants) -> Flags:
    """Which of a level's scans are in such a room. Each scan has a room and coordinates."""
    scan_room = numbered_rows(level.labels.room.astype(str))
    # Squares, or the nearest spot to any along a walk would be the walk's previous one.
    spot = numbered_rows(scan_room, *(level.labels.xy_m // c.coincident_m).T)
    mean = csr_array((1 / np.bincount(spot)[spot], (spot, np.arange(len(spot)))))
    xy_m, room = mean @ level.labels.xy_m, scan_room[np.unique(spot, return_index=True)[1]]
    spots, others = _among_other_rooms(xy_m, room)
    if not len(spots):
        return np.zeros(len(level), bool)

    above_db = np.nan_to_num(level.rss_dbm - c.noise_floor_dbm).clip(0)
    shape = len(level), len(level.sources)
    fingerprints = mean @ csr_array((above_db, level.columns, level.starts), shape)
    rank = _signal_ranks(fingerprints, spots, others)
    # With wrong origins, any rank is as likely as another.
    log_odds = -np.log(_ODD_SHARE + (1 - _ODD_SHARE) * np.exp(-rank / _USUAL_RANK) / _USUAL_RANK)
    size = np.bincount(room)
    only_spots = (size[room[spots]] == 1) & (size[room[others]] == 1)
    apart_m = np.hypot(*(xy_m[spots] - xy_m[others]).T)
    log_odds += _CLOSE_LOG_ODDS * (only_spots & (apart_m < c.coincident_m))
    # The map would make one point of these, whatever their signals.
    same = np.unique(room[spots[only_spots & (apart_m < c.point_size_m)]])

    # Two spots that are each other's nearest are one piece of evidence.
    pair = numbered_rows(np.minimum(spots, others), np.maximum(spots, others))
    total = (log_odds / np.bincount(pair)[pair]).sum()
    if 3 * len(spots) > len(room) and total > _SURE_LOG_ODDS:
        return np.ones(len(level), bool)  # Then the few rooms that stick out are wrong too.
    mostly_among = 2 * np.bincount(room[spots], minlength=len(size)) > size
    found = mostly_among & (np.bincount(room[spots], log_odds, len(size)) > 2 * _SURE_LOG_ODDS)
    found[same] = True
    return np.asarray(found[scan_room])


def _among_other_rooms(xy_m: Floats, room: Indices) -> tuple[Indices, Indices]:
    """The spots that lie inside another room, or nearer to one than to their own.

    With them comes each one's nearest spot in such a room.
    """
    rooms = groups(room)
    hulls = shapely.convex_hull([shapely.multipoints(xy_m[spots]) for spots in rooms])
    trees = [KDTree(xy_m[spots]) for spots in rooms]
    own_m = np.concatenate([tree.query(tree.data, [2])[0][:, 0] for tree in trees])
    nearest, nearest_m = np.full(len(room), -1), np.full(len(room), _NEAR_M)
    pairs = shapely.STRtree(hulls).query(hulls, "dwithin", _NEAR_M)
    for first, second in pairs.T[pairs[0] != pairs[1]].tolist():
        spots = rooms[first]
        apart_m, other = trees[second].query(xy_m[spots])
        inside = shapely.intersects_xy(hulls[second], *xy_m[spots].T)
        nearer = (inside | (apart_m < own_m[spots])) & (apart_m < nearest_m[spots])
        nearest[spots[nearer]] = rooms[second][other[nearer]]
        nearest_m[spots[nearer]] = apart_m[nearer]
    among = np.flatnonzero(nearest >= 0)
    return among, nearest[among]


def _signal_ranks(fingerprints: csr_array, spots: Indices, others: Indices) -> Floats:
    """For some pairs of spots, the share of all pairs that are nearer in signal."""

    def distances_db2(first: Indices, second: Indices) -> Floats:
        return np.asarray((fingerprints[first] - fingerprints[second]).power(2).sum(axis=1))

    first, second = np.random.default_rng(0).integers(
        fingerprints.shape[0], size=(2, _SAMPLED_PAIRS)
    )
    apart = first != second
    given_db2 = distances_db2(spots, others)
    every_db2 = np.sort(np.append(distances_db2(first[apart], second[apart]), given_db2[0]))
    below, up_to = every_db2.searchsorted(given_db2), every_db2.searchsorted(given_db2, "right")
    return np.asarray((below + up_to) / (2 * len(every_db2)))
