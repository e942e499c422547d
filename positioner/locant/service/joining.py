"""Fixed mode: the windows of several collectors become one scan for each device."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from locant.service.sighting import Sighting
from locant_common.readings import SILENT_DBM

LATE_S = 0.5  # Allowed for the network, on top of a window's length.
# Windows that end within this share of their length of each other cover the same time.
SAME_TIME_SHARE = 0.05
# A collector in good range often misses one frame or two. Missing more says that it is far away.
TELLING_FRAMES = 3


class Reading(NamedTuple):
    dbm: float | None
    frames: int | None = None
    mhz: int | None = None


class Report(NamedTuple):
    """One collector's window, cut down to the enrolled devices that it heard or could not."""

    collector: str
    heard_s: float
    period_s: float
    frequencies_mhz: Sequence[int] | None
    readings: Mapping[str, Reading]


@dataclass(slots=True)
class _Round:
    """A device's scan in the making."""

    heard_s: float
    period_s: float
    due_s: float
    waiting: set[str | None]  # None stands for collectors that may yet turn up.
    reports: dict[str, Report] = field(default_factory=dict)


class Joiner:
    """Collectors cut their windows at different moments, so one burst arrives over a whole period.

    A device's first reading opens a round. It ends when every listening collector has sent its
    next window, or one has sent two, or the period is over.
    """

    def __init__(self) -> None:
        self._latest: dict[str, tuple[int, Report]] = {}
        self._rounds: dict[str, _Round] = {}
        self._closed_at: dict[str, int] = {}  # The count of reports when each last round closed.
        self._count = 0
        self._newcomer_s = -float("inf")  # When a collector last started, or came back.

    def add(self, report: Report, listening: Collection[str], now_s: float) -> list[Sighting]:
        name = report.collector
        lapped = [device for device, round_ in self._rounds.items() if name in round_.reports]
        done = [self._close(device, listening) for device in lapped]
        before = self._latest.get(name)
        interval_s = report.heard_s - before[1].heard_s if before else float("inf")
        if interval_s > 3 * report.period_s:
            self._newcomer_s = now_s
        # A replay sends windows faster than they were heard.
        same_time_s = report.heard_s - SAME_TIME_SHARE * min(report.period_s, interval_s)
        self._count += 1
        self._latest[name] = (self._count, report)
        for device, reading in report.readings.items():
            if reading.dbm is not None and device not in self._rounds:
                self._rounds[device] = self._open(device, report, same_time_s, listening, now_s)
        for round_ in self._rounds.values():
            round_.reports[name] = report
            round_.waiting.discard(name)
        complete = [device for device, round_ in self._rounds.items() if not round_.waiting]
        return done + [self._close(device, listening) for device in complete]

    def close_due(self, listening: Collection[str], now_s: float) -> list[Sighting]:
        due = [device for device, round_ in self._rounds.items() if now_s >= round_.due_s]
        return [self._close(device, listening) for device in due]

    def forget_device(self, device: str) -> None:
        self._rounds.pop(device, None)
        self._closed_at.pop(device, None)

    def forget_collector(self, name: str) -> None:
        self._latest.pop(name, None)

    def _open(
        self,
        device: str,
        first: Report,
        same_time_s: float,
        listening: Collection[str],
        now_s: float,
    ) -> _Round:
        round_ = _Round(first.heard_s, first.period_s, now_s, set(listening))
        if now_s - self._newcomer_s < first.period_s:  # They tend to come together.
            round_.waiting.add(None)
        closed_at = self._closed_at.get(device, 0)
        for name in listening:
            count, report = self._latest[name]
            round_.due_s = max(round_.due_s, now_s + report.period_s + LATE_S)
            if report.heard_s > same_time_s and count > closed_at:
                round_.reports[name] = report
                round_.waiting.discard(name)
        return round_

    def _close(self, device: str, listening: Collection[str]) -> Sighting:
        round_ = self._rounds.pop(device)
        self._closed_at[device] = self._count
        readings = {
            name: report.readings[device]
            for name, report in round_.reports.items()
            if device in report.readings
        }
        heard = [reading for reading in readings.values() if reading.dbm is not None]
        channels = {reading.mhz for reading in heard if reading.mhz}
        telling = any(each.frames is None or each.frames >= TELLING_FRAMES for each in heard)
        scan: dict[str, float | None] = dict.fromkeys(listening)
        for name, report in round_.reports.items():
            tuned = report.frequencies_mhz
            on_channel = tuned is None or bool(channels.intersection(tuned) if channels else tuned)
            scan[name] = SILENT_DBM if telling and on_channel else None
        scan.update((name, reading.dbm) for name, reading in readings.items())
        return Sighting(device, "fixed", scan, round_.heard_s, round_.period_s)
