"""Windows from ordinary scans, for a radio that has no monitor mode or carries the uplink."""

import errno
import time

from locant_collector.nl80211 import Kernel
from locant_collector.radio import Radio
from locant_collector.radiotap import BEACON
from locant_collector.schedules import ChannelSchedule
from locant_collector.windows import Windower
from locant_common.messages import Window
from locant_common.readings import STRONGEST_DBM, WEAKEST_DBM

# Between scans, for the uplink's traffic. It also parts one scan's entries from the next one's.
REST_S = 0.4
_AGE_SLACK_S = 0.02  # The kernel counts ages in ticks of up to 10 ms.


class ScanBackend:
    """One scan of the schedule's channels makes one window."""

    wait_s = 0.05

    def __init__(
        self,
        kernel: Kernel,
        radio: Radio,
        windower: Windower,
        schedule: ChannelSchedule,
        window_s: float,
    ) -> None:
        self._kernel, self._radio = kernel, radio
        self._windower, self._schedule = windower, schedule
        self._index = radio.interface.index
        self._window_s = window_s
        self._events = kernel.scan_events()
        self._scanning_mhz: set[int] = set()
        self._started_s: float | None = None
        self._next_s = 0.0

    def step(self) -> Window | None:
        finished = self._events.outcome(self._index)
        now_s = time.monotonic()
        if self._started_s is None:
            if now_s >= self._next_s:
                self._start(now_s)
            return None
        if finished is None:
            return None
        started_s, self._started_s = self._started_s, None
        self._next_s = max(started_s + self._window_s, now_s + REST_S)
        return self._collect(started_s) if finished else None

    def close(self) -> None:
        self._events.close()

    def _start(self, now_s: float) -> None:
        if not self._scanning_mhz:  # Or else the last attempt did not get through.
            visits = self._schedule.visits(self._radio.channels_mhz, now_s)
            self._scanning_mhz = {visit.mhz for visit in visits}
        try:
            self._kernel.start_scan(self._index, sorted(self._scanning_mhz))
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.EAGAIN):  # wpa_supplicant scans too.
                raise
            self._next_s = now_s + REST_S / 4
        else:
            self._started_s = now_s

    def _collect(self, started_s: float) -> Window | None:
        results = self._kernel.scan_results(self._index)
        now_s = time.monotonic()
        scanned_mhz, self._scanning_mhz = self._scanning_mhz, set()
        for mac, dbm, mhz, age_s in results:
            # The cache holds access points for 30 s, and those that leak from other channels.
            if age_s > now_s - started_s + _AGE_SLACK_S or mhz not in scanned_mhz:
                continue
            if WEAKEST_DBM <= dbm < STRONGEST_DBM:
                self._windower.add((mac, dbm, mhz, BEACON))
            else:
                self._windower.dropped_frames += 1
        window = self._windower.close(now_s, time.time(), now_s - started_s, scanned_mhz)
        if window is not None:
            self._schedule.observe(window, self._windower.beacon_mhz, now_s)
        return window
