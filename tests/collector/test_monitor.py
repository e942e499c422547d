"""The monitor backend, with its schedule and windower, on a simulated radio and clock."""

import pytest

from locant_collector.fixed_windows import FixedWindower
from locant_collector.schedules import FixedSchedule, MobileSchedule
from locant_collector.windows import MobileWindower
from locant_common.messages import Window
from tests.collector.frames import AP, OTHER_AP, PHONE, beacon, data, stranger
from tests.collector.rig import Rig


@pytest.mark.parametrize("beacons_mhz", [[2437], [2437, 2442], [2442]])
def test_a_fixed_collector_does_not_settle_where_a_device_only_leaks(beacons_mhz):
    air = {mhz: [data(dbm=-40 if mhz == 2437 else -60, mhz=mhz)] for mhz in (2432, 2437, 2442)}
    for mhz in beacons_mhz:
        air[mhz].append(beacon(AP, mhz=mhz))
    rig, schedule = Rig(air), FixedSchedule(1, [PHONE], lambda: rig.now_s)
    first_mhz = 2442 if 2437 in beacons_mhz else 2437
    schedule.observe(Window(rss_dbm={}, source_mhz={PHONE: first_mhz}), beacons_mhz, rig.now_s)
    for window in rig.windows(FixedWindower([PHONE]), schedule, 90)[-40:]:
        assert (window.rss_dbm, window.source_mhz) == ({PHONE: -40}, {PHONE: 2437})


@pytest.mark.parametrize("tuning_s", [(0.003, 0.003), (0.1, 0.15), (0.43, 0.58)])
@pytest.mark.parametrize("homes_mhz", [[2437, 5180], [2412, 2437, 5180]])
def test_fixed_collectors_keep_in_step_however_slowly_they_tune(tuning_s, homes_mhz):
    devices = {stranger(mhz): mhz for mhz in homes_mhz}
    air = {mhz: [beacon(mhz=mhz), data(mac, mhz=mhz)] for mac, mhz in devices.items()}
    one, other = (Rig(air, tuning_s, seed) for seed in (1, 2))
    for rig in (one, other):
        for window in rig.fixed_windows(devices, 120)[3:]:
            assert (window.source_mhz, window.frequencies_mhz) == (devices, homes_mhz)
    ticks = [tick for tick in range(103_000, 112_000) if tick in one.log]
    assert len(ticks) > 0.65 * 9000
    assert sum(one.log[tick] == other.log.get(tick) for tick in ticks) > 0.9 * len(ticks)


def test_a_turn_that_is_mostly_spent_tuning_is_heard_but_not_claimed():
    devices = {stranger(mhz): mhz for mhz in (2437, 5180)}
    air = {mhz: [data(mac, mhz=mhz)] for mac, mhz in devices.items()}
    first = Rig(air, (0.5, 0.5)).fixed_windows(devices, 10)[0]
    assert (first.source_mhz, first.frequencies_mhz) == (devices, [])


@pytest.mark.parametrize(("stuck", "other_dbm"), [(True, None), (False, -100)])
def test_a_radio_that_stays_on_one_channel_does_not_claim_the_others(stuck, other_dbm):
    rig = Rig({2412: [beacon(AP)], 5180: [beacon(OTHER_AP, mhz=5180)]})
    windower, schedule = MobileWindower(), MobileSchedule(1)
    assert rig.windows(windower, schedule, 5)[-1].rss_dbm == {AP: -60, OTHER_AP: -60}
    rig.air = {mhz: [beacon(AP)] for mhz in (rig.channels_mhz if stuck else [2412])}
    for window in rig.windows(windower, schedule, 10)[1:]:
        assert window.rss_dbm == {AP: -60, OTHER_AP: other_dbm}
