"""The daemon and the doctor, on the faults of real drivers."""

import errno
from contextlib import nullcontext

import pytest

from locant_collector import doctor
from locant_collector.adapters import choose
from locant_collector.nl80211 import MONITOR, STATION
from tests.collector.frames import AP, FAR_AP, OTHER_AP, PHONE, data, stranger
from tests.collector.machine import (
    CHANNELS_2_GHZ_MHZ,
    CHANNELS_MHZ,
    AccessPoint,
    Brcmfmac,
    Machine,
    Mt7612u,
    Mt7921u,
    settings,
)

HOME = [AccessPoint(AP, -45, 2412), AccessPoint(OTHER_AP, -60, 2437)]
LEVELS = {AP: -45, OTHER_AP: -60}
CROWDED = [AccessPoint(stranger(n), -40 - n, 2407 + 5 * n) for n in (1, 3, 6, 7, 9, 11)]


@pytest.mark.parametrize("channels_mhz", [CHANNELS_MHZ, CHANNELS_2_GHZ_MHZ], ids=["Pi 4", "Zero"])
@pytest.mark.parametrize("access_points", [HOME, CROWDED], ids=["home", "crowded"])
def test_the_onboard_radio_gives_true_levels_in_every_window(channels_mhz, access_points):
    machine = Brcmfmac(access_points, channels_mhz)
    with machine.collector():
        windows = machine.run(60)
    assert len(windows) > 25
    for window in windows:
        assert window.rss_dbm == {ap.mac: ap.dbm for ap in access_points}
    assert {mhz for scan in machine.scans[-60:] for mhz in scan} >= set(CHANNELS_2_GHZ_MHZ)


@pytest.mark.parametrize("dump_s", [0.005, 0.4])
def test_a_leak_from_the_scan_before_does_not_stand_in_for_a_missed_beacon(dump_s):
    machine = Brcmfmac(CROWDED, CHANNELS_2_GHZ_MHZ)
    machine.missed_share, machine.dump_s = 0.3, dump_s
    with machine.collector():
        windows = machine.run(120)
    for ap in CROWDED:
        assert {window.rss_dbm.get(ap.mac, -100) for window in windows} == {ap.dbm, -100}


def test_a_leak_from_another_programs_scan_is_left_out():
    machine = Brcmfmac(HOME)
    with machine.collector(only_mhz=(2412, 2437)):
        for delay_s in range(20):
            while not machine.run(0.01):
                pass
            machine.run(delay_s / 100)
            machine.start_scan(7, CHANNELS_2_GHZ_MHZ)
            machine.missed_share = 1
            while len(machine.scans[-1]) > 2:
                machine.run(0.01)
            assert machine.run(0.5) == []
            machine.missed_share = 0


@pytest.mark.parametrize("number", [errno.EBADE, errno.EBUSY, errno.EAGAIN])
def test_a_refused_scan_is_tried_again_and_only_a_lasting_refusal_is_a_fault(number):
    machine = Brcmfmac(HOME)
    with machine.collector():
        machine.run(10)
        machine.scan_error = number
        machine.run(8)
        machine.scan_error = None
        assert machine.run(3)[0].rss_dbm == LEVELS
        assert machine.problems == []
        machine.scan_error = number
        machine.run(25)
        assert "refused or not finished every scan" in machine.supervisor.problem
        machine.scan_error = None
        assert machine.run(5)
        assert machine.supervisor.problem is None


def test_scans_that_a_refusal_has_parted_do_not_share_a_window():
    machine = Brcmfmac([AccessPoint(AP, -45, 2412), AccessPoint(OTHER_AP, -60, 2417)])
    with machine.collector(only_mhz=(2412, 2417)):
        machine.run(0.15)
        machine.scan_error = errno.EBADE
        machine.run(8)
        machine.access_points = [ap._replace(dbm=-80) for ap in machine.access_points]
        machine.scan_error = None
        assert machine.run(2)[0].rss_dbm == {AP: -80, OTHER_AP: -80}


@pytest.mark.parametrize(
    ("kind", "options", "iftype"),
    [
        (Machine, {}, MONITOR),
        (Mt7612u, {}, STATION),
        (Mt7612u, {"source": "monitor"}, MONITOR),
        (Mt7612u, {"only_mhz": (2412,)}, MONITOR),
    ],
    ids=["quick", "slow", "slow but asked for", "slow on one channel"],
)
def test_auto_scans_with_a_radio_that_tunes_slowly(kind, options, iftype):
    machine = kind(HOME)
    machine.up = False
    with machine.collector(**options):
        for _ in range(2):
            window = machine.run(30)[-1]
            assert (machine.iftype, window.rss_dbm[AP]) == (iftype, -45)
            assert window.duration_s < 1.5 or options == {"source": "monitor"}
            machine.supervisor.close()
    assert (machine.iftype, machine.up) == (STATION, False)


def test_a_slow_monitor_that_somebody_else_set_up_stays_one():
    machine = Mt7612u(HOME)
    machine.iftype = MONITOR
    with machine.collector():
        assert machine.run(30)[-1].rss_dbm == LEVELS
        assert machine.iftype == MONITOR


@pytest.mark.parametrize("options", [{"source": "monitor"}, {"macs": (PHONE,)}])
def test_a_slow_sweep_over_empty_channels_is_no_fault_but_a_dead_radio_is(options):
    machine = Mt7612u(HOME)
    with machine.collector(**options):
        assert machine.run(40)
        assert machine.problems == []
        machine.access_points = []
        machine.run(15)
        assert "hears no frame" in machine.supervisor.problem


def test_auto_scans_with_a_radio_that_goes_deaf_when_it_tunes():
    machine = Mt7921u(HOME)
    with machine.collector():
        assert machine.run(45)[-1].rss_dbm == LEVELS
        assert len(machine.run(60)) > 40
        assert (machine.iftype, machine.supervisor.problem) == (STATION, None)


def test_a_fixed_collector_restarts_the_link_of_a_radio_that_goes_deaf_when_it_tunes():
    machine = Mt7921u(HOME)
    machine.traffic = {2437: [data(mhz=2437)]}
    with machine.collector(macs=(PHONE,)):
        [first] = machine.run(20)
        assert first.frequencies_mhz == [2412]  # It cannot vouch for the others.
        machine.run(30)
        windows = machine.run(60)
    assert len(windows) > 50
    assert all(window.rss_dbm == {PHONE: -50} for window in windows)
    assert len(machine.problems) == 1


def test_a_sound_radio_stays_a_monitor_through_a_silence():
    machine = Machine([])
    with machine.collector():
        machine.run(40)
        machine.access_points = HOME
        assert machine.run(10)[-1].rss_dbm == LEVELS
        assert machine.iftype == MONITOR


@pytest.mark.parametrize(
    ("kind", "source", "beside_a_collector", "ending"),
    [
        (Mt7612u, "monitor", False, "strength: 1"),
        (Mt7612u, "auto", False, "by scans: 1"),
        (Mt7612u, "auto", True, "by scans: 1"),
        (Mt7921u, "monitor", False, "strength: 1"),
    ],
)
def test_the_doctor_hears_what_the_daemon_would(kind, source, beside_a_collector, ending):
    machine = kind([AccessPoint(FAR_AP, -70, 5745)])
    with machine.installed(), machine.collector() if beside_a_collector else nullcontext():
        if beside_a_collector:
            machine.run(10)
        choice = choose(machine.interfaces(), None, source, False)
        assert doctor._frames(machine, choice, settings(source)).endswith(ending)
