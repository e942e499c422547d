from collections import Counter

import pytest

from locant_collector.schedules import LOST_AFTER_S, FixedSchedule, MobileSchedule
from locant_common.messages import Listen, Window
from tests.collector.frames import AP, FAR_AP, OTHER_AP, PHONE

CHANNELS_MHZ = [*range(2412, 2473, 5), *range(5180, 5321, 20), *range(5955, 7116, 20)]
TABLET = "02:00:00:00:00:a2"


class Air:
    """Plays a schedule against transmitters that are heard whenever their channel is visited."""

    def __init__(self, start_s=1000.0):
        self.now_s = start_s
        self.sources, self.beacon_mhz, self.log = {}, set(), []

    def window(self, schedule):
        visits = []
        for visit in schedule.visits(CHANNELS_MHZ, self.now_s):
            visits.append(visit)
            self.log.append((self.now_s, visit.mhz))
            self.now_s += visit.dwell_s + 0.003
        tuned_mhz = {visit.mhz for visit in visits}
        self.heard = {mac: mhz for mac, mhz in self.sources.items() if mhz in tuned_mhz}
        window = Window(rss_dbm={}, source_mhz=self.heard)
        schedule.observe(window, self.beacon_mhz & tuned_mhz, self.now_s)
        return visits

    def seconds_until_heard(self, schedule, mac):
        start_s = self.now_s
        while self.window(schedule) and mac not in self.heard:
            assert self.now_s - start_s < 600
        return self.now_s - start_s

    def shares(self, schedule, windows):
        spent_s = Counter()
        for mhz, dwell_s, _ in (visit for _ in range(windows) for visit in self.window(schedule)):
            spent_s[mhz] += dwell_s
        return {mhz: seconds / spent_s.total() for mhz, seconds in spent_s.items()}

    def tuned_mhz(self, at_s):
        return max(entry for entry in self.log if entry[0] <= at_s)[1]


@pytest.mark.parametrize("window_s", [0.1, 1, 10])
def test_every_mobile_window_covers_the_channels_that_matter(window_s):
    air, schedule = Air(), MobileSchedule(window_s)
    air.sources = {AP: 2412, OTHER_AP: 5180, FAR_AP: 5975}
    air.window(schedule)
    for _ in range(50):
        visits = air.window(schedule)
        assert air.heard == air.sources
        assert min(visit.dwell_s for visit in visits) >= 0.11
        assert (
            window_s - 1e-9 <= sum(visit.dwell_s for visit in visits) <= max(window_s, 0.6) + 1e-9
        )


def test_the_sweep_finds_a_new_channel_within_a_minute_and_an_empty_one_is_given_up():
    air, schedule = Air(), MobileSchedule(1)
    air.sources = {AP: 2412, OTHER_AP: 2437}
    air.window(schedule)
    air.sources = {AP: 2412, FAR_AP: 7115}
    assert air.seconds_until_heard(schedule, FAR_AP) < 60
    air.shares(schedule, 120)
    shares = air.shares(schedule, 50)
    assert shares[7115] > 0.3
    assert shares[2437] < 0.01


def test_the_surveys_channels_come_first_in_crowded_air():
    air, schedule = Air(), MobileSchedule(1)
    air.sources = {str(mhz): mhz for mhz in CHANNELS_MHZ}
    schedule.follow(Listen(frequencies_mhz=[7095, 900]))
    air.window(schedule)
    for _ in range(20):
        visits = air.window(schedule)
        assert "7095" in air.heard
        assert sum(visit.dwell_s for visit in visits) < 1.7


def fixed(air, *macs):
    air.beacon_mhz = {2412, 2437, 5180}
    return FixedSchedule(1, macs, lambda: air.now_s)


def test_a_fixed_collector_finds_a_device_stays_with_it_and_follows_it_to_another_band():
    air = Air()
    schedule = fixed(air, PHONE)
    air.sources = {PHONE: 2437}
    assert air.seconds_until_heard(schedule, PHONE) < 6
    assert air.shares(schedule, 60) == {2437: 1}
    air.sources = {PHONE: 5180}
    assert air.seconds_until_heard(schedule, PHONE) < LOST_AFTER_S + 8
    assert air.shares(schedule, 60) == {5180: 1}


def test_the_search_for_an_absent_device_leaves_the_others_most_of_the_time():
    air = Air()
    schedule = fixed(air, PHONE, TABLET)
    air.sources = {PHONE: 2437}
    air.window(schedule)
    assert 0.75 < air.shares(schedule, 200)[2437] < 0.85


def test_fixed_collectors_that_start_apart_are_on_the_same_channel_at_the_same_time():
    airs = [Air(1000.0), Air(1003.3)]
    for air in airs:
        schedule = fixed(air)
        schedule.follow(Listen(macs=[PHONE, TABLET], device_mhz={PHONE: 2437, TABLET: 5180}))
        air.sources = {PHONE: 2437, TABLET: 5180}
        for _ in range(40):
            assert {visit.mhz for visit in air.window(schedule)} >= {2437, 5180}
    for slot in range(40):
        assert len({air.tuned_mhz(1010.25 + slot / 2) for air in airs}) == 1


def test_news_from_the_positioner_moves_a_collector_and_a_repeat_does_not():
    air = Air()
    schedule = fixed(air)
    schedule.follow(Listen(macs=[PHONE], device_mhz={PHONE: 2412}))
    air.sources = {PHONE: 5180}
    air.seconds_until_heard(schedule, PHONE)
    schedule.follow(Listen(macs=[PHONE], device_mhz={PHONE: 2412}))
    assert air.shares(schedule, 5) == {5180: 1}
    schedule.follow(Listen(macs=[PHONE], device_mhz={PHONE: 2437}))
    assert air.shares(schedule, 5) == {2437: 1}


def test_on_a_large_site_the_channels_heard_here_come_first():
    air, schedule = Air(), MobileSchedule(1)
    air.sources = {AP: 2437, OTHER_AP: 5300, FAR_AP: 5975}
    schedule.follow(Listen(frequencies_mhz=CHANNELS_MHZ[:21]))
    for _ in range(20):
        air.window(schedule)
        assert air.heard == air.sources
