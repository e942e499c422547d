"""The daemon on a simulated machine, whose driver has a real one's faults, as its source shows."""

import errno
import os
import random
from contextlib import closing, contextmanager
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from locant_collector import daemon, doctor, monitor, radio, sampling, scan
from locant_collector.fixed_windows import FixedWindower
from locant_collector.nl80211 import MONITOR, STATION, Bss, Interface
from locant_collector.settings import Settings
from locant_collector.windows import MobileWindower
from locant_common.topics import Topics
from tests.collector.frames import address, beacon

CHANNELS_2_GHZ_MHZ = tuple(range(2412, 2473, 5))
CHANNELS_MHZ = (
    *CHANNELS_2_GHZ_MHZ,
    *(*range(5180, 5321, 20), *range(5500, 5721, 20), *range(5745, 5826, 20)),
)
LEAK_LOSS_DB = 18


class AccessPoint(NamedTuple):
    mac: str
    dbm: int
    mhz: int


def refusal(number):
    return OSError(number, os.strerror(number))


class Machine:
    """The clock, the kernel and the packet socket, for a sound radio beside an Ethernet link."""

    driver, can_monitor, tuning_s = "ath9k_htc", True, 0.003

    def __init__(self, access_points, channels_mhz=CHANNELS_MHZ):
        self.access_points, self.channels_mhz = access_points, channels_mhz
        self.traffic = {}  # Further frames, by channel.
        self.now_s, self.rng = 1000.0, random.Random(1)
        self.iftype, self.up, self.mhz = STATION, True, None
        self.scan_error, self.dump_s = None, 0.005
        self.scans, self.problems = [], []
        self._scan, self._cache, self._link_fell = None, {}, False

    def time(self):
        return self.now_s

    monotonic = time

    def sleep(self, seconds):
        self.now_s += seconds

    def close(self):
        pass

    def interfaces(self):
        wifi = os.getpid(), self.iftype, self.can_monitor, self.channels_mhz, self.driver
        return [
            Interface(2, "eth0", (), up=True, radiotap=False, connected=True),
            Interface(7, "wlan0", (), self.up, self.iftype == MONITOR, False, *wifi),
        ]

    def set_up(self, index, up):
        self.up = up
        self._link_fell |= not up

    def set_type(self, index, iftype):
        self.set_up(index, False)
        self.iftype = iftype

    def tune(self, index, mhz):
        assert (self.up, self.iftype) == (True, MONITOR)
        self.now_s += self.tuning_s
        self.mhz = mhz

    def open_socket(self, name):
        self.forgive_restart()
        return self

    def forgive_restart(self):
        self._link_fell = False

    def drain(self, read):
        if self._link_fell:
            raise refusal(errno.ENETDOWN)
        for frame in self.frames():
            read(frame)
        return True

    def frames(self):
        beacons = [beacon(*ap) for ap in self.access_points if ap.mhz == self.mhz]
        return beacons + self.traffic.get(self.mhz, [])

    def drops(self):
        return 0

    def scan_events(self):
        return self

    def start_scan(self, index, channels_mhz):
        assert (self.up, self.iftype) == (True, STATION)
        if self.scan_error or self._scan:
            raise refusal(self.scan_error or errno.EBUSY)
        self.scans.append(channels_mhz)
        self._scan = self.now_s + 0.12 * len(channels_mhz), channels_mhz

    def outcome(self, index):
        if not self._scan or self.now_s < self._scan[0]:
            return None
        (end_s, channels_mhz), self._scan = self._scan, None
        self._cache |= {ap: (dbm, end_s) for ap, dbm in self.scanned(channels_mhz)}
        return True

    def scanned(self, channels_mhz):
        return [(ap, ap.dbm) for ap in self.access_points if ap.mhz in channels_mhz]

    def scan_results(self, index):
        results = [
            Bss(address(ap.mac), dbm, ap.mhz, self.now_s - seen_s)
            for ap, (dbm, seen_s) in self._cache.items()
        ]
        self.now_s += self.dump_s
        return results

    @contextmanager
    def installed(self):
        with pytest.MonkeyPatch.context() as patch:
            for module in (daemon, doctor, monitor, radio, sampling, scan):
                patch.setattr(module, "time", self)
            for module in (monitor, sampling):
                patch.setattr(module, "Sniffer", self.open_socket)
            patch.setattr(daemon, "Kernel", lambda: self)
            yield

    @contextmanager
    def collector(self, source="auto", macs=(), only_mhz=()):
        """Start the daemon. Enrolled MACs mean fixed mode."""
        windower = FixedWindower(macs) if macs else MobileWindower()
        with self.installed():
            started = daemon.Daemon(settings(source, macs, only_mhz), windower, SimpleNamespace())
            with closing(started.supervisor) as self.supervisor:
                yield

    def run(self, seconds):
        windows, end_s = [], self.now_s + seconds
        while self.now_s < end_s:
            windows.append(self.supervisor.step())
            if self.supervisor.problem not in (None, *self.problems):
                self.problems.append(self.supervisor.problem)
            self.now_s += max(self.supervisor.wait_s, 0.001)
        return list(filter(None, windows))


def settings(source="auto", macs=(), only_mhz=()):
    source, mode = ("monitor", "fixed") if macs else (source, "mobile")
    return Settings(None, source, False, mode, 1.0, macs, only_mhz, None, Topics("home"), "pi")


class Brcmfmac(Machine):
    """A Pi's onboard radio. A leak is filed under the true channel, and replaces a true reading."""

    driver, can_monitor = "brcmfmac", False
    missed_share = 0.0  # Of the beacons on their own channel.

    def scanned(self, channels_mhz):
        heard = {}
        for mhz in channels_mhz:
            for ap in self.access_points:
                if ap.mhz == mhz and self.rng.random() >= self.missed_share:
                    heard[ap] = ap.dbm
                elif 0 < abs(ap.mhz - mhz) <= 20 and mhz < 5000:
                    heard[ap] = ap.dbm - LEAK_LOSS_DB
        return heard.items()


class Mt7612u(Machine):
    driver, tuning_s = "mt76x2u", 0.5


class Mt7921u(Machine):
    """As on Linux 6.17: it hears only on the first channel since its link came up."""

    driver, tunings = "mt7921u", 0

    def set_up(self, index, up):
        super().set_up(index, up)
        self.tunings = 0

    def tune(self, index, mhz):
        super().tune(index, mhz)
        self.tunings += 1

    def frames(self):
        return super().frames() if self.tunings < 2 else []
