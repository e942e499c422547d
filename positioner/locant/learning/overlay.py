"""The map that a survey and what was learned make together (docs/model.md, Eq. 34)."""

import zlib
from dataclasses import replace

import msgspec
import numpy as np

from locant.learning.constants import LearningConstants
from locant.learning.entries import entries_at, kept, mixed, no_entries, side_by_side
from locant.learning.learned import Learned, SourceRecord
from locant.learning.records import is_forgotten
from locant.matching.archive import pack
from locant.matching.extended.matcher import Fitted
from locant.matching.extended.placed_traffic import taught
from locant.model.arrays import Flags, Indices, groups
from locant.model.constants import Constants
from locant.model.places import Places
from locant.model.signal_model import Entries, SignalModel
from locant.survey.scans import Floats, row_cells
from locant.survey.sources import Source

_SAME_PLACE_M = 3.0  # Judged: half of the widest pitch of added points. Evidence halves at this.
_COVERING_SHARE = 0.7  # Judged: a few spots must not undo what was learned of a whole site.


def aligned(learned: Learned | None, surveyed: Fitted) -> Learned:
    """By the points of a survey's map, and by its sources, which the learned ones follow."""
    model = surveyed.model
    checksum = zlib.crc32(model.entries.mean_dbm.tobytes())
    records = {source.name: SourceRecord(source.name) for source in model.sources}
    if learned is None:
        return Learned(model.places, tuple(records.values()), no_entries(), checksum)
    records |= {each.name: each for each in learned.sources if each.change or each.name in records}
    learned = learned.with_sources(list(records.values()))
    if pack(learned.places) != pack(model.places):
        entries = _moved_to(model.places, learned.places, learned.entries)
        learned = replace(learned, places=model.places, entries=entries)
    if checksum == learned.survey_checksum:
        return learned
    # What refined a poorer survey would spoil this one.
    learned = replace(learned, sources=_less_surveyed(learned, model), survey_checksum=checksum)
    return learned.without_refinements()


def _less_surveyed(learned: Learned, model: SignalModel) -> tuple[SourceRecord, ...]:
    """The records, with each new source that the survey now covers handed over to it."""
    surveyed_area, learned_area = (
        np.bincount(e.source, e.detection * model.prior[e.point], len(learned.sources))
        for e in (model.entries, learned.entries)
    )
    covered = surveyed_area > _COVERING_SHARE * learned_area
    return tuple(
        SourceRecord(record.name) if is_covered and record.change == "new" else record
        for record, is_covered in zip(learned.sources, covered, strict=True)
    )


def accumulated(
    old: Entries, new: Entries, settled: Flags, c: Constants, lc: LearningConstants
) -> Entries:
    """Eq. 34: the mean of the rounds' estimates, by their evidence.

    A `settled` source changes only where a round has more evidence than it has. With no survey to
    hold it, a fingerprint that went on learning would drift.
    """
    keys, before, now = side_by_side(old, new, c)
    spent = before.evidence * settled[entries_at(keys, now).source]
    now = now._replace(evidence=np.maximum(now.evidence - spent, 0))
    values = mixed(before, now, now.evidence / (before.evidence + now.evidence))
    evidence = np.minimum(values.evidence, lc.most_evidence)
    return entries_at(keys, values._replace(evidence=evidence))


def with_learned(
    surveyed: Fitted, learned: Learned, constants: LearningConstants | None = None
) -> Fitted:
    """Eq. 34, for what was learned as `aligned` gives it."""
    surveyed = taught(surveyed, learned.placed)
    lc, model, relearned = constants or LearningConstants(), surveyed.model, learned.relearned
    weight = np.zeros(len(relearned), np.float32)
    weight[: len(model.sources)] = model.source_weight
    weight[relearned] = lc.learned_weight
    weight[[is_forgotten(each, lc) for each in learned.sources]] = 0

    own = kept(model.entries, ~relearned[model.entries.source])
    keys, survey, traffic = side_by_side(own, learned.entries, model.constants, first_evidence=1)
    alone = relearned[entries_at(keys, survey).source] | (survey.evidence == 0)
    refining = lc.refining_share / (1 + survey.evidence / lc.refining_scans)
    share = np.where(alone, 1, refining) * (traffic.evidence > 0)
    entries = entries_at(keys, mixed(survey, traffic, share))
    entries = kept(entries, weight[entries.source] > 0)

    sources = list(model.sources)
    sources += (Source(each.name, sources[0].kind) for each in learned.sources[len(sources) :])
    for number, record in enumerate(learned.sources):
        if record.gone_on or record.heard_days or record.change:
            news = {"change": record.change, "shift_db": record.shift_db}
            retired = record.gone_on is not None
            sources[number] = msgspec.structs.replace(sources[number], retired=retired, **news)
    in_service = np.array([source.in_service() for source in sources])
    heard = np.bincount(entries.source, entries.detection, len(sources)) * weight * in_service
    widening = 1 + lc.learned_widening * float(heard[relearned].sum() / max(heard.sum(), 1e-6))
    calibration = surveyed.calibration._replace(
        radius_scale=surveyed.calibration.radius_scale * widening,
        least_radius_m=surveyed.calibration.least_radius_m * widening,
        confidence_slope=surveyed.calibration.confidence_slope / widening,
    )
    model = replace(
        model, sources=tuple(sources), source_weight=weight, entries=entries, level_digests=()
    )
    return replace(surveyed, model=model, calibration=calibration)


def _moved_to(places: Places, old: Places, entries: Entries) -> Entries:
    """Each point takes the entries of the nearest old one, if its floor or room had any."""
    from scipy.spatial import KDTree  # Slow to load, and needed only after the survey has changed.

    number: dict[object, int] = {}
    (old_floor, old_m), (floor, at_m) = _positions(old, number), _positions(places, number)
    nearest, distance_m = np.zeros(len(places), np.intp), np.full(len(places), np.inf)
    for points in groups(floor):
        if len(before := np.flatnonzero(old_floor == floor[points[0]])):
            distance_m[points], found = KDTree(old_m[before]).query(at_m[points])
            nearest[points] = before[found]
    points = np.flatnonzero(np.isfinite(distance_m))
    starts, rows = row_cells(entries.point.searchsorted(np.arange(len(old) + 1)), nearest[points])
    point = np.repeat(points, np.diff(starts)).astype(np.int32)
    trust = (1 / (1 + (distance_m[point] / _SAME_PLACE_M) ** 2)).astype(np.float32)
    return kept(entries, rows)._replace(point=point, evidence=entries.evidence[rows] * trust)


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
