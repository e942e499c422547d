"""Windows from ordinary scans, for a radio that has no monitor mode or carries the uplink."""

import errno
import math
import time

from locant_collector.channels import leak_free_groups
from locant_collector.nl80211 import Kernel
from locant_collector.radio import Radio
from locant_collector.radiotap import BEACON
from locant_collector.schedules import ChannelSchedule
from locant_collector.windows import Windower
from locant_common.errors import LocantError
from locant_common.messages import Window
from locant_common.readings import STRONGEST_DBM, WEAKEST_DBM

REST_S = 0.4  # Between windows, for the uplink's traffic, and after a refusal.
GAP_S = 0.1  # After any scan, so that its entries in the cache are clearly older than the next's.
MAX_GAP_S = 2.0  # Scans that are further apart may not be of one place: that is a few steps.
PATIENCE_S = 20.0  # Twice brcmfmac's limit on a scan, so one of wpa_supplicant's and ours fit.
_AGE_SLACK_S = 0.02  # The kernel counts ages in ticks of up to 10 ms.
# wpa_supplicant is scanning or joining. brcmfmac gives EBADE whenever its firmware says no.
_PASSING_ERRORS = (errno.EBUSY, errno.EAGAIN, errno.EBADE)


class ScanBackend:
    """Scans the schedule's channels for each window, and never two that overlap in one scan.

    Drivers file a beacon that leaks from a neighbouring channel under the access point's own, and
    brcmfmac lets that weak reading replace the true one. Only a separate scan tells them apart.
    """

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
        self._groups_mhz: list[list[int]] = []  # The open window's scans.
        self._done = 0  # How many of those have been read.
        self._scanning = False
        self._opened_s = self._next_s = 0.0
        self._stale_s = -math.inf  # What the cache has from before this is not from our scan.
        self._read_s = time.monotonic()  # When a scan of ours last got through.

    def step(self) -> Window | None:
        finished = self._events.outcome(self._index)
        now_s = time.monotonic()
        try:
            if finished is not None:
                return self._scan_ended(finished, now_s)
            if not self._scanning and now_s >= self._next_s:
                self._start(now_s)
        except OSError as error:
            if error.errno not in _PASSING_ERRORS:
                raise
            self._next_s = now_s + REST_S
        if now_s - self._read_s > self._window_s + PATIENCE_S:
            raise LocantError(
                f"{self._radio.interface.name} has refused or not finished every scan for "
                f"{PATIENCE_S:.0f} s. It may be trying to join a network, or another program may "
                "be scanning all the time. If this lasts, see `dmesg`."
            )
        return None

    def close(self) -> None:
        self._events.close()

    def _start(self, now_s: float) -> None:
        if not self._groups_mhz:
            visits = self._schedule.visits(self._radio.channels_mhz, now_s)
            self._groups_mhz = leak_free_groups(visit.mhz for visit in visits)
        if not self._done or now_s - self._read_s > MAX_GAP_S:
            self._windower.discard()
            self._done, self._opened_s = 0, now_s
        self._kernel.start_scan(self._index, self._groups_mhz[self._done])
        self._scanning = True
        self._stale_s = max(self._stale_s, now_s - REST_S)

    def _scan_ended(self, finished: bool, now_s: float) -> Window | None:
        ours, self._scanning = self._scanning, False
        stale_s, self._stale_s = self._stale_s, now_s + _AGE_SLACK_S
        if not (ours and finished):
            self._next_s = max(self._next_s, now_s + (REST_S if ours else GAP_S))
            return None
        self._read(self._groups_mhz[self._done], max_age_s=now_s - stale_s)
        self._done += 1
        self._read_s = time.monotonic()
        if self._done < len(self._groups_mhz):
            self._next_s = self._read_s + GAP_S
            return None
        return self._close_window(self._read_s)

    def _read(self, scanned_mhz: list[int], max_age_s: float) -> None:
        for mac, dbm, mhz, age_s in self._kernel.scan_results(self._index):
            # The cache holds access points for 30 s, and those that leak from other channels.
            if age_s > max_age_s or mhz not in scanned_mhz:
                continue
            if WEAKEST_DBM <= dbm < STRONGEST_DBM:
                self._windower.add((mac, dbm, mhz, BEACON))
            else:
                self._windower.dropped_frames += 1

    def _close_window(self, now_s: float) -> Window | None:
        scanned_mhz = [mhz for group_mhz in self._groups_mhz for mhz in group_mhz]
        self._groups_mhz, self._done = [], 0
        self._next_s = max(self._opened_s + self._window_s, now_s + REST_S)
        window = self._windower.close(now_s, time.time(), now_s - self._opened_s, scanned_mhz)
        if window is not None:
            self._schedule.observe(window, self._windower.beacon_mhz, now_s)
        return window
