"""Labelling a survey's scans with the rooms that are drawn around them."""

from collections.abc import Sequence
from dataclasses import replace

from locant.survey.layout import Room
from locant.survey.scans import Scans


def with_drawn_rooms(survey: Scans, rooms: Sequence[Room]) -> Scans:
    """Attach the rooms, and give each scan without a room label the smallest that it lies in."""
    if not rooms:
        return survey
    import shapely

    labels = survey.labels
    names = labels.room.copy()
    outlines = [(shapely.Polygon(room.outline_m), room) for room in rooms]
    for outline, room in sorted(outlines, key=lambda pair: pair[0].area):
        free = (names == "") & (labels.floor == room.floor) & (labels.building == room.building)
        names[free & shapely.intersects_xy(outline, labels.x_m, labels.y_m)] = room.name
    return replace(survey, labels=replace(labels, room=names), drawn_rooms=tuple(rooms))
