"""Coordinates that cannot be right: degrees, rooms on top of each other, and mistyped points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from locant.model.arrays import Flags, Indices, groups, numbered_rows
from locant.model.constants import Constants
from locant.model.places import Places
from locant.model.radio_map import SAME_SPOT_M, RadioMap
from locant.model.signal_distance import near_in_signal
from locant.model.statistics import PointStatistics
from locant.survey.scans import Floats, Labels, Scans
from locant_common.errors import LocantError

_DEGREES_SPAN = 0.05  # Some 5 km in degrees, and less than a phone's width in metres.
_NAMED_ROOMS = 5  # In a message.


class Doubt(NamedTuple):
    """Scans whose coordinates are not used."""

    scans: Indices
    cause: str  # It names the remedy too.


def with_sound_coordinates(survey: Scans, constants: Constants) -> tuple[RadioMap, list[Doubt]]:
    """The survey's points, without the coordinates that cannot be right."""
    doubts = list(filter(None, [_degrees(survey.labels) or _overlaps(survey.labels, constants)]))
    survey = _without_coordinates(survey, doubts)
    radio_map = RadioMap.of(survey, constants.point_size_m)
    rows = np.flatnonzero(survey.labels.placed)
    if typos := [
        _typo(survey, rows[radio_map.point == p]) for p in _outliers(radio_map, constants)
    ]:
        radio_map = RadioMap.of(_without_coordinates(survey, typos), constants.point_size_m)
    return radio_map, doubts + typos


def isolated(places: Places, c: Constants) -> Flags:
    """The points that are far from all others. Levels are ignored: a floor may have one point."""
    found = np.zeros(len(places), bool)
    placed = np.flatnonzero(places.has_coordinates)
    if len(placed) > 2:
        # In a larger survey, two or three outliers must not vouch for each other.
        neighbour = min(1 + len(placed) // 10, 3)
        xy_m = places.xy_m[placed]
        distance_m = KDTree(xy_m).query(xy_m, [1 + neighbour])[0][:, 0]
        across_m = 2 * np.median(np.hypot(*(xy_m - np.median(xy_m, axis=0)).T))
        spacings_m = c.isolated_spacings * np.median(distance_m)
        found[placed] = distance_m > np.max([c.isolated_m, spacings_m, across_m])
    return found


def _outliers(radio_map: RadioMap, constants: Constants) -> Indices:
    """Isolated points whose signals are like the rest's. A real shed's are not."""
    alone = isolated(radio_map.places, constants)
    suspects = np.flatnonzero(alone)
    if not len(suspects):
        return suspects
    statistics = PointStatistics.of(radio_map, constants)
    rest = np.flatnonzero(~alone & radio_map.places.has_coordinates)
    return suspects[near_in_signal(statistics, list(suspects[:, None]), rest, constants)]


def _typo(survey: Scans, scans: Indices) -> Doubt:
    x_m, y_m = survey.labels.xy_m[scans[0]]
    return Doubt(
        scans,
        f"({x_m:.10g}, {y_m:.10g}) is far from the rest of the survey, but its signals are not. "
        "It looks mistyped, and is not used until it is corrected",
    )


def _degrees(labels: Labels) -> Doubt | None:
    scans = np.flatnonzero(np.isfinite(labels.x_m + labels.y_m))
    xy = labels.xy_m[scans]
    if not (len(scans) and 0 < np.ptp(xy, axis=0).max() < _DEGREES_SPAN and abs(xy).max() <= 180):
        return None
    if len(np.unique(xy, axis=0)) < 3 and len(set(labels.room[scans])) < 2:
        return None  # One spot, typed with more digits the second time.
    cause = f"x and y span only {np.ptp(xy, axis=0).max():.2g}, so they look like degrees"
    if (labels.room[scans] == "").any():
        raise LocantError(f"The survey's {cause}. Give metres, such as UTM's, or room names.")
    return Doubt(scans, f"{cause}. Only the rooms are used. For positions, give metres")


def _overlaps(labels: Labels, constants: Constants) -> Doubt | None:
    """Rooms that lie on top of another, as when each is measured from its own corner."""
    rows = np.flatnonzero(np.isfinite(labels.x_m + labels.y_m) & (labels.room != ""))
    if not len(rows):
        return None
    building, floor, room = (getattr(labels, name)[rows].astype(str) for name in _LEVEL_AND_ROOM)
    found = list[Indices]()
    for on_level in groups(numbered_rows(building, floor)):
        rooms = [rows[on_level[each]] for each in groups(numbered_rows(room[on_level]))]
        xy_m = labels.xy_m
        spots_m = [np.unique((xy_m[each] / SAME_SPOT_M).round(), axis=0) for each in rooms]
        overlapping = _overlapping([SAME_SPOT_M * each for each in spots_m], constants)
        found += [rooms[number] for number in overlapping]
    if not found:
        return None
    names = sorted({labels.room[scans[0]] for scans in found})
    listed = ", ".join(map(repr, names[:_NAMED_ROOMS])) + (
        " and more" * (len(names) > _NAMED_ROOMS)
    )
    return Doubt(
        np.sort(np.concatenate(found)),
        f"the coordinates of {listed} lie on top of another room's, so only the room is used. "
        "For positions, measure all the rooms of a floor from one origin",
    )


_LEVEL_AND_ROOM = ("building", "floor", "room")


def _overlapping(rooms_m: list[Floats], constants: Constants) -> set[int]:
    """The rooms most of whose spots are among one other room's, and nearer to those than to their
    own. A desk inside a lounge is not such a room, unless it is one spot beside another.
    """
    hulls = shapely.convex_hull([shapely.multipoints(spots_m) for spots_m in rooms_m])
    trees = [KDTree(spots_m) for spots_m in rooms_m]
    found = set()
    pairs = shapely.STRtree(hulls).query(hulls, "dwithin", constants.coincident_m)
    for room, other in pairs.T[pairs[0] != pairs[1]].tolist():
        spots_m = rooms_m[room]
        to_other_m = trees[other].query(spots_m)[0]
        if len(spots_m) == 1:
            among = to_other_m < constants.coincident_m
        else:
            inside = shapely.dwithin(hulls[other], shapely.points(spots_m), SAME_SPOT_M)
            among = inside & (to_other_m < trees[room].query(spots_m, [2])[0][:, 0])
        if 2 * np.count_nonzero(among) > len(among):
            found.add(room)
    return found


def _without_coordinates(survey: Scans, doubts: list[Doubt]) -> Scans:
    x_m, y_m = survey.labels.x_m.copy(), survey.labels.y_m.copy()
    for scans, _ in doubts:
        x_m[scans] = y_m[scans] = np.nan
    return replace(survey, labels=replace(survey.labels, x_m=x_m, y_m=y_m))
