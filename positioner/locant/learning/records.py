"""Keeping each source's record: heard, missed, retired and forgotten (docs/model.md, Eq. 31)."""

from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from locant.learning.constants import LearningConstants
from locant.learning.learned import SourceRecord
from locant.survey.sources import Change


class Period(NamedTuple):
    """When some traffic was heard."""

    last_day: date
    days: int  # How many days it adds to what was learned: 0 for a second round on one day.


def heard(record: SourceRecord, period: Period) -> SourceRecord:
    heard_days = record.heard_days + period.days
    return replace(record, heard_days=heard_days, missed=0.0, gone_on=None, absent_days=0)


def missed(
    record: SourceRecord, places: float, period: Period, lc: LearningConstants
) -> SourceRecord:
    """Eq. 31, for a source that so many places should have heard, and none did."""
    if record.gone_on:
        return replace(record, absent_days=record.absent_days + period.days)
    places += record.missed
    gone_on = period.last_day if places >= lc.gone_hearings else None
    return replace(record, missed=places, gone_on=gone_on)


def changed(
    record: SourceRecord, change: Change, shift_db: float, period: Period, lc: LearningConstants
) -> SourceRecord:
    """For a source that has been given a fingerprint from traffic."""
    if record.change and not is_settled(record, lc):
        return record  # Its first estimate was a rough one. That is no second change.
    return SourceRecord(record.name, change, period.last_day, round(shift_db, 1), period.days)


def is_settled(record: SourceRecord, lc: LearningConstants) -> bool:
    """Whether traffic alone gives its fingerprint, and has had time to."""
    return record.change is not None and record.heard_days > lc.settling_days


def is_forgotten(record: SourceRecord, lc: LearningConstants) -> bool:
    """Whether it has been away so long that it need not be in the map."""
    brief = record.change == "new" and record.absent_days > lc.forget_lifetimes * record.heard_days
    return brief or record.absent_days > lc.forget_days
