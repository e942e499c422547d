"""The radio's logic, on a kernel that keeps nl80211's rules. The lab runs it on a real one."""

import errno
import os
import time
from contextlib import closing
from dataclasses import replace

import pytest

from locant_collector.adapters import Choice
from locant_collector.nl80211 import MONITOR, STATION, Bss, Interface
from locant_collector.radio import AdapterInUse, Radio, explained
from locant_collector.scan import ScanBackend
from locant_collector.schedules import MobileSchedule
from locant_collector.windows import MobileWindower
from locant_common.errors import LocantError
from tests.collector.frames import AP, FAR_AP, OTHER_AP, address
from tests.support import wait_for


class FakeKernel:
    def __init__(self, iftype=STATION):
        self.iftype, self.up = iftype, True
        self.errors = {}  # By method or by channel.
        self.scans, self.outcomes, self.cache = [], [], []

    def choice(self, backend="monitor"):
        interface = Interface(7, "wlan0", (), self.up, self.iftype == MONITOR, connected=False)
        radio = {"phy": os.getpid(), "iftype": self.iftype, "channels_mhz": (2412, 2437, 5180)}
        return Choice(replace(interface, **radio), backend, shared=False)

    def _may(self, what):
        if what in self.errors:
            raise OSError(self.errors[what], os.strerror(self.errors[what]))

    def set_up(self, index, up):
        self._may("up" if up else "down")
        self.up = up

    def set_type(self, index, iftype):
        self.up, self.iftype = False, iftype

    def tune(self, index, mhz):
        assert (self.up, self.iftype) == (True, MONITOR)
        self._may(mhz)

    def start_scan(self, index, channels_mhz):
        self._may("scan")
        self.scans.append(channels_mhz)

    def scan_events(self):
        return self

    def outcome(self, index):
        return self.outcomes.pop() if self.outcomes else None

    def scan_results(self, index):
        return self.cache


def test_the_adapter_is_given_back_as_it_was(tmp_path):
    kernel = FakeKernel()
    kernel.up = False
    with closing(Radio(kernel, kernel.choice())):
        assert (kernel.iftype, kernel.up) == (MONITOR, True)
    assert (kernel.iftype, kernel.up) == (STATION, False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("backend", ["monitor", "scan"])
def test_the_adapter_is_given_back_after_an_earlier_crash(tmp_path, backend):
    kernel = FakeKernel()
    with closing(Radio(kernel, kernel.choice())):
        [record] = tmp_path.iterdir()
        left_behind = record.read_bytes()
    record.write_bytes(left_behind)
    kernel.iftype = MONITOR
    Radio(kernel, kernel.choice(backend)).close()
    assert (kernel.iftype, kernel.up) == (STATION, True)


def test_somebody_elses_monitor_stays_one_and_is_only_overheard_if_it_cannot_be_tuned():
    kernel = FakeKernel(MONITOR)
    kernel.errors[2412] = errno.EBUSY
    with closing(Radio(kernel, kernel.choice())) as radio:
        assert radio.channels_mhz == []
    assert kernel.iftype == MONITOR


@pytest.mark.parametrize(
    ("what", "number", "remedy"),
    [("up", 132, "rfkill unblock"), ("down", errno.EPERM, "sudo"), (2412, errno.EBUSY, "Release")],
)
def test_a_failed_set_up_is_explained_and_undone(what, number, remedy):
    kernel = FakeKernel()
    kernel.errors[what] = number
    with pytest.raises(LocantError, match=remedy), explained("wlan0"):
        Radio(kernel, kernel.choice())
    assert kernel.iftype == STATION


def test_a_channel_that_the_driver_refuses_is_given_up():
    kernel = FakeKernel()
    kernel.errors[5180] = errno.EINVAL
    with closing(Radio(kernel, kernel.choice())) as radio:
        assert (radio.tune(2437), radio.tune(5180)) == (True, False)
        assert radio.channels_mhz == [2412, 2437]


def test_two_collectors_cannot_share_a_radio():
    kernel = FakeKernel()
    with closing(Radio(kernel, kernel.choice())):
        with pytest.raises(AdapterInUse):
            Radio(kernel, kernel.choice())
        assert kernel.iftype == MONITOR


def test_a_scan_waits_its_turn_survives_an_abort_and_drops_stale_entries():
    kernel = FakeKernel()
    kernel.cache = [
        Bss(address(AP), -61, 2412, age_s=0.0),
        Bss(address(OTHER_AP), -40, 2437, age_s=18.0),
        Bss(address(FAR_AP), 19, 5180, age_s=0.0),
    ]
    with closing(Radio(kernel, kernel.choice("scan"))) as radio:
        backend = ScanBackend(kernel, radio, MobileWindower(), MobileSchedule(0.1), 0.1)
        kernel.errors["scan"] = errno.EBUSY
        kernel.outcomes.append(True)  # Somebody else's scan.
        assert backend.step() is None
        kernel.errors.clear()
        wait_for(lambda: backend.step() or kernel.scans)
        kernel.outcomes.append(False)
        aborted_s = time.monotonic()
        assert backend.step() is None
        wait_for(lambda: backend.step() or len(kernel.scans) == 2)
        assert time.monotonic() - aborted_s > 0.3
        kernel.outcomes.append(True)
        window = backend.step()
    assert (window.rss_dbm, window.frequencies_mhz) == ({AP: -61}, [2412, 2437, 5180])
