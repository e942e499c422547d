"""The retained `health` message, which `locant status` and the web page show."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from locant.service.collectors import Collector, CollectorState
from locant.survey.sources import Source
from locant_common.readings import Mode

MOST_NAMED_SOURCES = 200  # Of each kind of change. It keeps the message small.


class CollectorHealth(Struct, kw_only=True):
    name: str
    state: CollectorState
    mode: Mode | None
    clock_skew_s: float | None  # Its wall clock less the positioner's. Nothing depends on it.
    frames_per_s: float | None = None
    dropped_frames: int | None = None
    dropped_windows: int | None = None
    version: str | None = None
    problem: str | None = None


class MapHealth(Struct, kw_only=True):
    """How the sources differ from the survey, as far as that has been learned."""

    sources: int
    vanished: list[str]
    appeared: list[str]
    shifted_db: dict[str, float]


class Health(Struct, kw_only=True):
    v: Literal[1] = 1
    time: str
    version: str
    problem: str | None  # Why there is no map or no use for it, or the site file cannot be read.
    windows: int
    positions: int
    dropped: dict[str, int]
    devices: dict[str, int]  # How many are in each state.
    collectors: list[CollectorHealth]
    maps: dict[Mode, MapHealth]


def map_health(sources: Sequence[Source]) -> MapHealth:
    by_name = sorted(sources, key=lambda source: source.name)
    serving = [source for source in by_name if not source.retired]
    shifted = [source for source in serving if source.change in ("moved", "power")]
    return MapHealth(
        sources=len(sources),
        vanished=[source.name for source in by_name if source.retired][:MOST_NAMED_SOURCES],
        appeared=[source.name for source in serving if source.change == "new"][:MOST_NAMED_SOURCES],
        shifted_db={source.name: source.shift_db for source in shifted[:MOST_NAMED_SOURCES]},
    )


def collector_health(collector: Collector, now_s: float, unix_s: float) -> CollectorHealth:
    health = CollectorHealth(
        name=collector.name,
        state=collector.state(now_s),
        mode=collector.mode,
        clock_skew_s=_skew_s(collector, unix_s - now_s),
    )
    if status := collector.status:
        for name in ("frames_per_s", "dropped_frames", "dropped_windows", "version", "problem"):
            setattr(health, name, getattr(status, name))
    if health.state == "clash":
        health.problem = "Two collectors have this name. Give one of them another --name."
    return health


def _skew_s(collector: Collector, unix_less_monotonic_s: float) -> float | None:
    if collector.sender_time is None:
        return None
    text, heard_s = collector.sender_time
    try:
        return round(datetime.fromisoformat(text).timestamp() - heard_s - unix_less_monotonic_s, 1)
    except (ValueError, OverflowError):
        return None
