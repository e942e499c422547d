import pytest

from locant_collector.fixed_windows import FixedWindower
from locant_collector.windows import (
    LATELY_S,
    MAX_LISTED,
    MAX_STRANGERS,
    MobileWindower,
)
from locant_common.messages import Listen, Window, decode, encode
from tests.collector.frames import (
    AP,
    FAR_AP,
    OTHER_AP,
    PHONE,
    START_S,
    beacon,
    data,
    frame,
    probe,
    stranger,
)


def window_of(windower, *frames, now_s=0, tuned_mhz=None):
    for raw in frames:
        windower.read(raw)
    return windower.close(now_s, START_S, 1.0, tuned_mhz)


def test_a_mobile_window_is_the_mean_of_beacons_on_their_own_channel():
    window = window_of(
        MobileWindower(),
        beacon(dbm=-60, channel=1),
        beacon(dbm=-63, channel=1),
        beacon(dbm=-85, mhz=2417, channel=1),
        data(AP, -30),
        data(PHONE),
        probe(PHONE),
    )
    assert (window.rss_dbm, window.frames, window.source_mhz) == ({AP: -61.5}, {AP: 2}, {AP: 2412})
    assert b"secret" not in encode(window)


def test_a_missed_access_point_is_silent_only_if_its_channel_was_visited():
    windower = MobileWindower()
    window_of(windower, beacon(AP), beacon(OTHER_AP, mhz=2437), beacon(FAR_AP, mhz=5180))
    window = window_of(windower, beacon(AP), now_s=1, tuned_mhz=[2412, 2437])
    assert window.rss_dbm == {AP: -60, OTHER_AP: -100, FAR_AP: None}
    assert window.frames == {AP: 1, OTHER_AP: 0, FAR_AP: 0}
    assert window_of(windower, beacon(AP), now_s=LATELY_S + 1).rss_dbm == {AP: -60}


def test_a_surveyed_access_point_is_silent_only_if_all_the_surveys_channels_were_visited():
    windower = MobileWindower()
    windower.follow(Listen(sources=[FAR_AP.upper(), "WAP001"], frequencies_mhz=[2412, 5180]))
    assert window_of(windower, beacon(), tuned_mhz=[2412, 5180]).rss_dbm == {AP: -60, FAR_AP: -100}
    assert window_of(windower, beacon(), tuned_mhz=[2412]).rss_dbm == {AP: -60}


@pytest.mark.parametrize("windower", [MobileWindower(), FixedWindower([PHONE])])
def test_no_usable_frame_means_no_window(windower):
    assert window_of(windower, beacon(), data())
    assert window_of(windower, beacon(dbm=0), b"junk", tuned_mhz=[2412]) is None
    assert windower.dropped_frames == 2


def test_a_radio_that_dies_in_mid_round_does_not_claim_the_other_channels():
    windower, claims = MobileWindower(), []
    for heard_mhz in ([2412, 5180], [2412], [2412]):
        for mhz in heard_mhz:
            windower.read(beacon(mhz=mhz))
        claims.append(windower.proven([2412, 2437, 5180]))
        window_of(windower)
    assert claims == [{2412, 2437, 5180}, {2412, 2437}, {2412, 2437, 5180}]


def test_a_beacon_flood_cannot_crowd_out_the_survey_or_outgrow_a_message():
    windower = MobileWindower()
    windower.follow(Listen(sources=[stranger(10**6 + n) for n in range(5000)]))
    for first in (0, 5000):
        flood = [beacon(stranger(first + n)) for n in range(5000)]
        surveyed = [beacon(stranger(10**6 + n)) for n in range(5000)]
        window = decode(encode(window_of(windower, *flood, *surveyed)), Window)
        assert window.rss_dbm[stranger(10**6)] == -60
        assert stranger(first + MAX_STRANGERS) not in window.rss_dbm


@pytest.mark.parametrize("spelling", ["02:00:00:00:00:A1", "02-00-00-00-00-A1", "0200.0000.00a1"])
def test_a_fixed_window_holds_enrolled_devices_in_any_spelling_and_nobody_else(spelling):
    windower = FixedWindower([])
    windower.follow(Listen(macs=[spelling]))
    window = window_of(windower, data(dbm=-50), probe(dbm=-54, mhz=2437), beacon(), data(FAR_AP))
    assert (window.rss_dbm, window.frames) == ({PHONE: -52}, {PHONE: 2})
    assert window.source_mhz == {PHONE: 2412}  # A probe says nothing of the phone's channel.


def test_a_fixed_window_without_any_device_still_says_where_it_listened():
    window = window_of(FixedWindower([PHONE]), beacon(mhz=2437))
    assert (window.mode, window.rss_dbm, window.frequencies_mhz) == ("fixed", {}, [2437])


def test_a_device_that_is_struck_off_leaves_the_open_window_too():
    windower = FixedWindower([])
    windower.follow(Listen(macs=[PHONE]))
    windower.read(data())
    windower.follow(Listen())
    assert window_of(windower, data()).rss_dbm == {}


def test_a_devices_frames_that_leak_to_a_neighbouring_channel_are_left_out():
    windower = FixedWindower([PHONE])
    window = window_of(windower, data(dbm=-40, mhz=2437), data(dbm=-75, mhz=2442))
    assert (window.rss_dbm, window.source_mhz) == ({PHONE: -40}, {PHONE: 2437})
    window = window_of(windower, data(dbm=-75, mhz=2442), now_s=1)
    assert (window.rss_dbm, window.source_mhz) == ({PHONE: None}, {})
    assert window_of(windower, data(dbm=-75, mhz=2442), now_s=20).source_mhz == {PHONE: 2442}


def test_the_most_devices_at_their_busiest_fit_in_a_message():
    macs = [stranger(n) for n in range(MAX_LISTED)]
    windower = FixedWindower(macs)
    windower.follow(Listen(link_macs={mac: [f"7{n}{mac[2:]}" for n in "26ae"] for mac in macs}))
    for tenth in range(16):
        windower.offset_s = 500.001 + tenth / 8
        for mac in macs:
            windower.read(data(mac, -100 - tenth % 3))
    window = window_of(windower, *(data(f"72{mac[2:]}") for mac in macs))
    assert len(decode(encode(window), Window).frame_times) == MAX_LISTED


def test_a_wifi_direct_phone_is_no_access_point():
    window = window_of(
        MobileWindower(),
        frame(0x50, PHONE, -50, 2412, bytes(12)),
        frame(0x50, AP, -60, 2412, bytes(10) + b"\x01\x00"),
        frame(0x50, OTHER_AP, -70, 2412),
    )
    assert window.rss_dbm == {AP: -60, OTHER_AP: -70}
