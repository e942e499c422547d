"""Where a map's sources seem to be, by their fingerprints."""

import numpy as np

from locant.model.arrays import Indices, groups
from locant.model.places import Places
from locant.model.signal_model import SignalModel
from locant.operations.recording import Place
from locant.survey.scans import Floats


def estimated_places(model: SignalModel) -> dict[str, Place]:
    """By name: the centroid of Eq. 3, on the level where the source is strongest.

    A source beyond the mapped area is put near its edge. One that no point hears is left out.
    """
    entries, places = model.entries, model.places
    weight = entries.detection * 10 ** (entries.mean_dbm / np.float64(model.constants.centroid_db))
    heard = np.flatnonzero((weight > 0) & (entries.evidence > 0))
    has_coordinates, found = places.has_coordinates, {}
    for group in groups(entries.source[heard].astype(np.intp)):
        rows = heard[group]
        points = entries.point[rows]
        strongest = points[weight[rows].argmax()]
        alike = places.level[points] == places.level[strongest]
        alike &= has_coordinates[points] == has_coordinates[strongest]
        estimate = _centroid if has_coordinates[strongest] else _strongest_room
        if place := estimate(places, points[alike].astype(np.intp), weight[rows[alike]]):
            found[model.sources[entries.source[rows[0]]].name] = place
    return found


def _centroid(places: Places, points: Indices, weight: Floats) -> Place | None:
    """It is in the room of the nearest point."""
    xy_m = np.average(places.xy_m[points], axis=0, weights=weight)
    nearest = points[np.linalg.norm(places.xy_m[points] - xy_m, axis=1).argmin()]
    return _place(places, nearest, *xy_m.round(1).tolist())


def _strongest_room(places: Places, points: Indices, weight: Floats) -> Place | None:
    """By the mean over each room's points, so that a long recording counts for no more."""
    room, sizes = places.level_and_room[points], np.bincount(places.level_and_room)
    return _place(places, points[(np.bincount(room, weight)[room] / sizes[room]).argmax()])


def _place(
    places: Places, point: int, x_m: float | None = None, y_m: float | None = None
) -> Place | None:
    room, level = places.rooms[places.room[point]] or "", places.level[point]
    if x_m is None and not room:  # A table may label its scans with a floor alone.
        return None
    return Place(room, x_m, y_m, places.floors[level] or "", places.buildings[level] or "")
