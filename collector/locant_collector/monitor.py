"""Windows from a monitor interface."""

import time
from collections.abc import Iterator

from locant_collector.plans import MIN_DWELL_S, Plan, Visit
from locant_collector.radio import Radio
from locant_collector.sniffer import Sniffer
from locant_collector.windows import Windower
from locant_common.messages import Window

# Frames wait in the kernel and are read in batches. Waking for each would cost ten times the CPU.
BATCH_S = 0.025


class MonitorSource:
    """Follows the plan from channel to channel, or just listens if we may not tune the radio."""

    def __init__(self, radio: Radio, windower: Windower, plan: Plan, window_s: float) -> None:
        self._radio, self._windower, self._plan = radio, windower, plan
        self._window_s = max(window_s, MIN_DWELL_S)
        self._sniffer = Sniffer(radio.interface.name)
        self._opened_s: float | None = None
        self._visits: Iterator[Visit] = iter(())
        self._visited_mhz: set[int] = set()
        self._leave_s = 0.0
        self.wait_s = 0.0

    def step(self) -> Window | None:
        drained = self._sniffer.drain(self._windower.read)
        window = None
        if time.monotonic() >= self._leave_s and not self._move_on():
            window = self._close_window()
            self._open_window()
        left_s = max(self._leave_s - time.monotonic(), 0)
        self.wait_s = min(left_s, BATCH_S) if drained else 0
        return window

    def close(self) -> None:
        self._sniffer.close()

    def _move_on(self) -> bool:
        for mhz, dwell_s in self._visits:
            if self._radio.tune(mhz):
                self._visited_mhz.add(mhz)
                self._leave_s = time.monotonic() + dwell_s  # From now, as tuning can be slow.
                return True
        return False

    def _open_window(self) -> None:
        self._opened_s = time.monotonic()
        self._visited_mhz = set()
        if self._radio.channels_mhz:
            self._visits = self._plan.visits(self._radio.channels_mhz, self._opened_s)
            self._move_on()
        else:
            self._leave_s = self._opened_s + self._window_s

    def _close_window(self) -> Window | None:
        windower, now_s = self._windower, time.monotonic()
        if self._opened_s is None:
            windower.discard()
            return None
        windower.dropped_frames += self._sniffer.drops()
        tuned_mhz = windower.proven(self._visited_mhz) if self._visited_mhz else None
        window = windower.close(now_s, time.time(), now_s - self._opened_s, tuned_mhz)
        if window is not None:
            self._plan.observe(window, windower.beacon_mhz, now_s)
        return window
