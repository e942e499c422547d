"""Carrying what was learned over to a survey that may have changed since."""

import zlib
from dataclasses import replace

import numpy as np

from locant.learning.entries import no_entries, side_by_side, source_of
from locant.learning.learned import Anchors, Learned, SourceRecord
from locant.matching.archive import pack
from locant.matching.extended.matcher import Fitted
from locant.model.arrays import Indices, groups
from locant.model.places import Places
from locant.model.signal_model import Entries, SignalModel
from locant.survey.scans import Floats, row_cells

# All of these are judged.
_SAME_PLACE_M = 3.0  # Half of the widest pitch of added points. Evidence halves at this distance.
_SAME_RSS_DB = 8.0  # Two surveys of one spot seldom differ by more.
_AGREEING_SHARE = 0.5  # Of the points. With fewer, it is another survey, or one in other axes.
_COVERING_SHARE = 0.7  # Of a source's area. A few spots must not undo what was learned of a site.


def aligned(learned: Learned | None, surveyed: Fitted) -> Learned:
    """By the points of a survey's map, and by its sources, which the learned ones follow."""
    model = surveyed.model
    records = {source.name: SourceRecord(source.name) for source in model.sources}
    checksum = zlib.crc32(pack((list(records), model.places, model.entries.mean_dbm)))
    if learned:
        kept = {each.name: each for each in learned.sources if each.change or each.name in records}
        learned = learned.with_sources(list((records | kept).values()))
        if checksum == learned.survey_checksum:
            return learned
    blank = Learned(model.places, _anchors(model), tuple(records.values()), no_entries(), checksum)
    if not learned:
        return blank
    blank = replace(blank, placed=learned.placed if surveyed.propagated else None)
    nearest, distance_m = _nearest(model.places, learned.places)
    taken_over = learned.placed and not surveyed.propagated  # A survey has replaced the grid.
    if taken_over or not _agrees(model, learned.anchors, nearest, distance_m):
        return blank
    entries = _moved(learned.entries, len(learned.places), nearest, distance_m)
    sources = _handed_over(learned.sources, entries, model)
    # What refined a poorer survey would spoil this one.
    carried = replace(blank, sources=sources, entries=entries, learned_on=learned.learned_on)
    return carried.without_refinements()


def _anchors(model: SignalModel) -> Anchors:
    entries, names = model.entries, np.array([each.name for each in model.sources], object)
    strength_db = entries.detection * (entries.mean_dbm - model.constants.noise_floor_dbm)
    rising = entries.take(strength_db.argsort(kind="stable"))
    anchors = Anchors(
        np.full(len(model.places), "", object), np.zeros(len(model.places), np.float32)
    )
    # Of several values for one point, the last stays.
    anchors.source[rising.point], anchors.mean_dbm[rising.point] = (
        names[rising.source],
        rising.mean_dbm,
    )
    return anchors


def _agrees(model: SignalModel, anchors: Anchors, nearest: Indices, distance_m: Floats) -> bool:
    """Whether the survey still has the old points' strongest sources where they were."""
    number = {source.name: n for n, source in enumerate(model.sources)}
    anchor = np.array([number.get(name, -1) for name in anchors.source])[nearest]
    entries, near = model.entries, distance_m <= _SAME_PLACE_M
    own = entries.take((entries.source == anchor[entries.point]) & near[entries.point])
    same = abs(own.mean_dbm - anchors.mean_dbm[nearest[own.point]]) < _SAME_RSS_DB
    return bool(np.count_nonzero(same | (own.evidence == 0)) > _AGREEING_SHARE * near.sum())


def _handed_over(
    records: tuple[SourceRecord, ...], entries: Entries, model: SignalModel
) -> tuple[SourceRecord, ...]:
    """The records, less the change of each source that the survey now has as traffic found it."""
    keys, survey, traffic = side_by_side(model.entries, entries, model.constants)
    same = abs(survey.mean_dbm - traffic.mean_dbm) < _SAME_RSS_DB
    shared = np.minimum(survey.detection, traffic.detection) * same
    source = source_of(keys)
    covered, area = (np.bincount(source, p, len(records)) for p in (shared, traffic.detection))
    return tuple(
        SourceRecord(record.name) if record.change and is_covered else record
        for record, is_covered in zip(records, covered > _COVERING_SHARE * area, strict=True)
    )


def _moved(entries: Entries, old_points: int, nearest: Indices, distance_m: Floats) -> Entries:
    """Each point takes the entries of the nearest old one."""
    points = np.flatnonzero(np.isfinite(distance_m))
    starts, rows = row_cells(entries.point.searchsorted(np.arange(old_points + 1)), nearest[points])
    point = np.repeat(points, np.diff(starts)).astype(np.int32)
    trust = (1 / (1 + (distance_m[point] / _SAME_PLACE_M) ** 2)).astype(np.float32)
    return entries.take(rows)._replace(point=point, evidence=entries.evidence[rows] * trust)


def _nearest(places: Places, old: Places) -> tuple[Indices, Floats]:
    """For each point, an old one and its distance, which is infinite if its floor had none."""
    from scipy.spatial import KDTree  # Slow to load, and needed only after the survey has changed.

    number: dict[object, int] = {}
    (old_floor, old_m), (floor, at_m) = _positions(old, number), _positions(places, number)
    nearest, distance_m = np.zeros(len(places), np.intp), np.full(len(places), np.inf)
    for points in groups(floor):
        if len(before := np.flatnonzero(old_floor == floor[points[0]])):
            distance_m[points], found = KDTree(old_m[before]).query(at_m[points])
            nearest[points] = before[found]
    return nearest, distance_m


def _positions(places: Places, number: dict[object, int]) -> tuple[Indices, Floats]:
    """Each point's floor, by `number`, and its position there.

    A room without coordinates counts as a floor, with its points in a line as they were recorded.
    """
    floor, at_m = np.zeros(len(places), np.intp), places.xy_m.copy()
    room = np.where(places.has_coordinates, -1, places.room)
    for points in groups(places.level * (len(places.rooms) + 1) + room):
        first = points[0]
        name = places.levels[places.level[first]], room[first] >= 0 and places.rooms[room[first]]
        floor[points] = number.setdefault(name, len(number))
        if room[first] >= 0:
            at_m[points] = np.arange(len(points))[:, None] * (1, 0)
    return floor, at_m
