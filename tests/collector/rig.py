"""The monitor backend on a simulated radio and clock."""

import random
from types import SimpleNamespace

import pytest

from locant_collector import monitor
from locant_collector.fixed_windows import FixedWindower
from locant_collector.schedules import FixedSchedule
from locant_common.messages import Listen


class Rig:
    """A radio, its sniffer and the clock. `air` holds the frames to be heard on each channel."""

    channels_mhz = (*range(2412, 2473, 5), *range(5180, 5321, 20))
    interface = SimpleNamespace(name="wlan0")
    restarts_to_tune = False

    def __init__(self, air, tuning_s=(0.003, 0.003), seed=0):
        self.air, self.tuning_s, self.rng = air, tuning_s, random.Random(seed)
        self.now_s = 1000 + 9 * self.rng.random()
        self.arrived_s = self.now_s
        self.mhz, self.log = None, {}  # The log has the channel at each hundredth of a second.

    def time(self):
        return self.now_s

    monotonic = time

    def tune(self, mhz):
        if mhz != self.mhz:
            self.now_s += self.rng.uniform(*self.tuning_s)
            self.mhz, self.arrived_s = mhz, self.now_s
        return True

    def drain(self, read):
        for frame in self.air.get(self.mhz, ()):
            read(frame)
        return True

    def drops(self):
        return 0

    def windows(self, windower, schedule, seconds):
        windows, end_s = [], self.now_s + seconds
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(monitor, "time", self)
            patch.setattr(monitor, "Sniffer", lambda name: self)
            backend = monitor.MonitorBackend(self, windower, schedule, 1)
            while self.now_s < end_s:
                windows.append(backend.step())
                since_s, self.now_s = self.now_s, self.now_s + max(backend.wait_s, 0.001)
                ticks = range(int(since_s * 100), int(self.now_s * 100))
                self.log |= dict.fromkeys(ticks, self.mhz)
        return list(filter(None, windows))

    def fixed_windows(self, device_mhz, seconds):
        schedule = FixedSchedule(1, device_mhz, self.time)
        schedule.follow(Listen(device_mhz=device_mhz))
        return self.windows(FixedWindower(device_mhz), schedule, seconds)
