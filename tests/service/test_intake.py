import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locant import Engine, Locator
from locant.matching.fix import UNKNOWN
from locant.service import intake
from locant_common.link import Message
from tests.service.home import ROOT, Home, survey_of

SCAN = {"pi-a": -45, "pi-b": -70, "pi-c": -80}


def cart(home, **fields):
    """Send a mobile window, and say whether it gave a position."""
    before = len(home.sightings)
    home.send("cart", {"rss_dbm": SCAN, "duration_s": 1, **fields})
    return len(home.sightings) > before


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff\xfe",
        b"[1]",
        b"{}",
        b'{"rss_dbm":[]}',
        b'{"rss_dbm":{"a":"loud"}}',
        b'{"rss_dbm":{"a":NaN}}',
        b'{"rss_dbm":{"\\ud800":-50}}',
        b'{"rss_dbm":{},"v":2}',
        b'{"rss_dbm":{},"age_s":-1}',
        b'{"rss_dbm":{},"age_s":"nan"}',
        pytest.param(b'{"rss_dbm":{},"x":' + b"[" * 200_000, id="nested"),
        pytest.param(b'{"rss_dbm":{},"x":"' + b"x" * 600_000 + b'"}', id="large"),
        pytest.param({"rss_dbm": dict.fromkeys(map(str, range(5000)), -50)}, id="many sources"),
    ],
)
def test_a_malformed_window_is_counted_and_the_next_is_answered(payload):
    home = Home(devices={})
    home.send("cart", payload)
    assert (home.health().dropped, home.positions("cart")) == ({"malformed": 1}, [])
    assert cart(home)


NUMBERS = st.floats() | st.integers() | st.integers(-100, 0) | st.none()
SOURCES = st.sampled_from([*SCAN, "02:00:00:00:00:a1"]) | st.text(max_size=4)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"rss_dbm": st.dictionaries(SOURCES, NUMBERS)},
            optional={
                "mode": st.sampled_from(["mobile", "fixed"]),
                "boot": st.sampled_from("abcdef"),
                "time": st.text() | st.datetimes().map(str),
                "frequencies_mhz": st.lists(st.integers()),
                "source_mhz": st.dictionaries(SOURCES, st.integers()),
                "frames": st.dictionaries(SOURCES, st.integers(0)),
                **dict.fromkeys(["seq", "age_s", "clock_s", "duration_s"], NUMBERS),
            },
        ),
        max_size=8,
    )
)
def test_no_run_of_odd_windows_stops_the_service(windows):
    home = Home()
    for window in windows:
        home.send("odd", window)
        home.wait(3)
    assert cart(home)
    assert home.positions("cart")[-1]["room"] == "kitchen"


def test_a_flood_of_bad_messages_is_one_line_a_minute(caplog):
    home = Home()
    home.deliver(*[Message(f"{ROOT}/collectors/cart/window", b"?")] * 1000)
    assert len(caplog.records) == 1
    assert home.health().dropped == {"malformed": 1000}


@pytest.mark.parametrize(
    "scan", [{}, {"other": -50}, {"pi-a": 40}, {"pi-a": "inf"}, {"pi-a": None}]
)
def test_nothing_known_or_nothing_possible_is_unknown(scan):
    home = Home()
    home.send("cart", {"rss_dbm": scan})
    (position,) = home.positions("cart")
    assert (position["state"], position["room"], position["confidence"]) == ("unknown", None, None)


def test_repeats_and_overtaken_windows_are_dropped_but_a_restart_is_not():
    home = Home()
    assert [cart(home, boot="a", seq=seq) for seq in (5, 5, 7, 6)] == [True, False, True, False]
    assert home.health().dropped == {"repeated": 2, "missed": 1}
    assert cart(home, boot="b", seq=0)
    assert not cart(home, boot="a", seq=8)
    assert cart(home, boot="b", seq=1)
    assert home.collector("cart").state == "online"


def test_a_sender_with_no_boot_may_count_again_after_a_pause():
    home = Home()
    assert cart(home, seq=90)
    assert not cart(home, seq=90)
    home.wait(6)
    assert cart(home, seq=0)


def test_an_old_window_is_never_the_current_position():
    home = Home()
    assert not cart(home, age_s=30)
    retained = Message(
        f"{ROOT}/collectors/cart/window", json.dumps({"rss_dbm": SCAN}).encode(), True
    )
    home.deliver(retained)
    assert not home.sightings
    assert cart(home, age_s=2)
    assert home.positions("cart")[0]["time"] == "2026-12-31T23:59:58.000Z"


def test_windows_held_up_in_a_stalled_broker_are_known_to_be_old():
    home = Home()
    assert cart(home, boot="a", clock_s=0)
    home.wait(20)
    assert [sent_s for sent_s in range(1, 21) if cart(home, boot="a", clock_s=sent_s)] == [
        *range(15, 21)
    ]


def test_a_laptop_that_slept_is_believed_again():
    home = Home()
    assert cart(home, boot="a", clock_s=0)
    home.wait(3600)
    answered = []
    for sent_s in range(1, 10):
        answered.append(cart(home, boot="a", clock_s=sent_s))
        home.wait(1)
    assert answered[5:] == [True] * 4


def test_two_collectors_with_one_name_are_reported_and_not_merged():
    home = Home()
    for seq in range(5):
        first, second = cart(home, boot="a", seq=seq), cart(home, boot="b", seq=seq)
        assert (first, second) == (seq == 0, True)
        home.wait(1)
    assert home.collector("cart").state == "clash"
    assert home.said("collectors/cart/health")[-1] == "clash"


def test_the_will_of_an_earlier_start_is_ignored():
    home = Home()
    cart(home, boot="a", seq=0)
    cart(home, boot="b", seq=0)
    home.send("cart", {"state": "offline", "boot": "a"}, "status")
    assert home.rooms("cart") == ["kitchen"]


def test_collectors_past_the_limit_are_refused_until_others_are_long_gone(monkeypatch):
    monkeypatch.setattr(intake, "MAX_COLLECTORS", 3)
    home = Home()
    for name in "abc":
        home.send(name, {"rss_dbm": SCAN})
    assert not cart(home)
    assert home.health().dropped == {"limit": 1}
    home.wait(3600)
    assert cart(home)


def test_a_source_on_a_channel_that_was_not_visited_is_unmeasured(monkeypatch):
    locator, asked = Locator(replace(survey_of(), source_mhz={"pi-a": 5180})), []
    home = Home(maps={"mobile": locator})
    monkeypatch.setattr(Engine, "update_many", lambda *given: asked.extend(given[2]) or [UNKNOWN])
    for window in (
        {"frequencies_mhz": [2412]},
        {"frequencies_mhz": [2412, 5180], "source_mhz": {"PI-C": 2412}},
        {"frequencies_mhz": [5180]},
    ):
        home.send("cart", {"rss_dbm": {"pi-b": -70}, **window})
    assert asked == [{"pi-a": None, "pi-b": -70}, {"pi-b": -70}, {"pi-b": -70, "pi-c": None}]


def test_a_window_of_an_unannounced_start_does_not_displace_the_live_one():
    home = Home()
    home.send("cart", {"state": "online", "boot": "live"}, "status")
    assert cart(home, boot="live", seq=0)
    assert not cart(home, boot="old", seq=500)
    assert cart(home, boot="live", seq=1)
    home.send("cart", {"state": "online", "boot": "next"}, "status")
    assert cart(home, boot="next", seq=0)
