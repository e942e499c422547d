"""Windows from a monitor interface."""

import time
from collections import deque
from collections.abc import Iterator
from statistics import median_low

from locant_collector.radio import Radio
from locant_collector.schedules import MIN_DWELL_S, ChannelSchedule, Visit
from locant_collector.sniffer import Sniffer
from locant_collector.windows import Windower
from locant_common.messages import MAX_WINDOW_VISITS, Window

# Frames wait in the kernel and are read in batches. Waking for each would cost ten times the CPU.
BATCH_S = 0.025


class MonitorBackend:
    """Follows the schedule from channel to channel, or just listens if it may not tune."""

    def __init__(
        self, radio: Radio, windower: Windower, schedule: ChannelSchedule, window_s: float
    ) -> None:
        self._radio, self._windower, self._schedule = radio, windower, schedule
        self._window_s = max(window_s, MIN_DWELL_S)
        self._sniffer = Sniffer(radio.interface.name)
        self._opened_s: float | None = None
        self._visits: Iterator[Visit] = iter(())
        self._stays: list[tuple[int, float, float]] = []  # The open window's: MHz, from, until.
        self._arrived_s: float | None = None  # On the present channel, while a visit lasts.
        self._missed_mhz: set[int] = set()  # Visited, but we cannot vouch for a silence there.
        self._mhz: int | None = None
        self._frames_before_visit = 0
        self._tunings_s = deque[float](maxlen=9)
        self._leave_s = self._drained_s = 0.0
        self.wait_s = 0.0
        windower.doubt(radio.channels_mhz)

    def step(self) -> Window | None:
        drained = self._drain()
        window = None
        if time.monotonic() >= self._leave_s and not self._move_on():
            window = self._close_window()
            self._open_window()
        left_s = max(self._leave_s - time.monotonic(), 0)
        self.wait_s = min(left_s, BATCH_S) if drained else 0
        return window

    def close(self) -> None:
        self._sniffer.close()

    def _drain(self) -> bool:
        since_s, self._drained_s = self._drained_s, time.monotonic()
        self._windower.offset_s = None
        # The frames came since the last read. After a slow change of channel, that says too little.
        if self._opened_s is not None and self._drained_s - since_s <= 4 * BATCH_S:
            offset_s = (since_s + self._drained_s) / 2 - self._opened_s
            self._windower.offset_s = round(max(offset_s, 0.0), 3)
        return self._sniffer.drain(self._windower.read)

    def _move_on(self) -> bool:
        if self._mhz and self._arrived_s is not None:
            self._stays.append((self._mhz, self._arrived_s, time.monotonic()))
            self._arrived_s = None
        carried_mhz = self._windower.channels_since(self._frames_before_visit)
        if self._mhz and carried_mhz and self._mhz not in carried_mhz:
            self._missed_mhz.add(self._mhz)  # The driver agreed to tune, but stayed where it was.
        return any(map(self._begin, self._visits))

    def _begin(self, visit: Visit) -> bool:
        asked_s = time.monotonic()
        tuned = self._radio.tune(visit.mhz)
        if self._radio.restarts_to_tune:
            self._sniffer.forgive_restart()
        if not tuned:
            return False
        arrived_s = time.monotonic()
        if visit.mhz != self._mhz:
            self._tunings_s.append(arrived_s - asked_s)
        self._mhz, self._arrived_s = visit.mhz, arrived_s
        self._drain()  # What still waits is from the channel before.
        self._frames_before_visit = self._windower.frames
        if visit.turn_s is None:
            self._leave_s = arrived_s + visit.dwell_s
        else:
            deadline_s = asked_s + visit.dwell_s
            self._leave_s = max(deadline_s, arrived_s + MIN_DWELL_S)  # However late, hear a beacon.
            if deadline_s - arrived_s <= visit.turn_s / 2:
                self._missed_mhz.add(visit.mhz)
        return True

    def _open_window(self) -> None:
        self._opened_s = time.monotonic()
        self._stays, self._missed_mhz = [], set()
        if self._radio.channels_mhz:
            tuning_s = median_low(self._tunings_s or [0.0])
            self._visits = self._schedule.visits(self._radio.channels_mhz, self._opened_s, tuning_s)
            self._move_on()
        else:
            self._leave_s = self._opened_s + self._window_s

    def _close_window(self) -> Window | None:
        windower, now_s = self._windower, time.monotonic()
        if self._opened_s is None:
            windower.discard()
            return None
        windower.dropped_frames += self._sniffer.drops()
        visited_mhz = {mhz for mhz, _, _ in self._stays}
        tuned_mhz = windower.proven(visited_mhz - self._missed_mhz) if visited_mhz else None
        window = windower.close(now_s, time.time(), now_s - self._opened_s, tuned_mhz)
        if window is not None:
            self._schedule.observe(window, windower.beacon_mhz, now_s)
            if window.mode == "fixed" and 0 < len(self._stays) <= MAX_WINDOW_VISITS:
                window.visits = [
                    (mhz, round(from_s - self._opened_s, 3), round(until_s - self._opened_s, 3))
                    for mhz, from_s, until_s in self._stays
                ]
        return window
