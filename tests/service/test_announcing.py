"""What the positioner owes the broker, and how it tells that the broker has it."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locant import LocantError, Locator, Scans
from locant.service.heartbeat import MOST_UNANSWERED, RoundTrip
from locant.service.history import History
from locant_common.messages import (
    MAX_MESSAGE_BYTES,
    Heartbeat,
    Listen,
    Position,
    decode,
    encode,
    first_that_fit,
)
from locant_common.seniority import started_later
from tests.service.home import PHONE, ROOT, Home


def test_a_phone_that_a_restored_site_lacks_is_cleared_and_never_away():
    home = Home(home_assistant_prefix="homeassistant")
    home.live(3, "kitchen")
    home.positioner.enrol({}, [], home.now)
    home.live(301)
    assert home.said("devices/phone/presence") == ["None", "home", ""]
    latest = {each.topic: each.payload for each in home.sent if "phone" in each.topic}
    assert set(latest.values()) == {b""}


def test_online_comes_after_all_that_it_vouches_for_and_positions_overtake_the_rest():
    home = Home(devices={f"tag-{n}": [f"02:00:00:00:01:{n:02x}"] for n in range(50)})
    home.wait(1)
    announcer = home.positioner.announcer
    announcer.repeat()
    topics = [each.topic for each in announcer.take_resent(500)]
    assert 0 < len(topics) < 10
    home.positioner.enrol({"phone": [PHONE]}, [], home.now)
    assert f"{ROOT}/devices/phone/position" in [each.topic for each in announcer.take()]
    topics += [each.topic for each in announcer.take_resent(math.inf)]
    assert topics.index(f"{ROOT}/status") > topics.index(f"{ROOT}/devices/tag-49/room")


def test_a_clearing_that_was_lost_with_the_connection_is_sent_again():
    home = Home()
    home.live(3, "kitchen")
    announcer, cleared = home.positioner.announcer, (f"{ROOT}/devices/phone/room", b"", True)
    home.positioner.enrol({}, ["phone"], home.now)
    assert cleared in announcer.take_resent(math.inf)
    announcer.repeat()
    announcer.confirm_resent()
    assert not announcer.all_cleared
    assert cleared in announcer.take_resent(math.inf)
    announcer.confirm_resent()
    assert announcer.all_cleared


def test_listen_fits_a_message_and_a_collector_whatever_the_sources_are_called():
    names = [f"{number:04}{'é' * 120}" for number in range(3000)] + ["x" * 129]
    rows = [dict.fromkeys(names[::-1], dbm) for dbm in (-50, -70)]
    home = Home(maps={"mobile": Locator(Scans.from_dicts(rows, room=["a", "b"]), "wknn")})
    home.wait(1)
    (payload,) = home.said("listen")
    assert 1000 < len(decode(payload.encode(), Listen, MAX_MESSAGE_BYTES).sources) < 3000


@given(st.lists(st.text()), st.integers(2, 60))
def test_first_that_fit_takes_as_many_as_fit(items, max_bytes):
    def size(part):
        return len(json.dumps(part, separators=(",", ":"), ensure_ascii=False).encode())

    taken = first_that_fit(items, max_bytes)
    assert taken == items[: len(taken)]
    assert size(taken) <= max_bytes
    assert taken == items or size(items[: len(taken) + 1]) > max_bytes


def test_our_own_stall_is_not_blamed_on_the_broker():
    trip = RoundTrip("us", 0.0)
    assert trip.due(0.0)
    assert trip.due(600.0)
    assert not trip.broken
    for second in range(MOST_UNANSWERED):
        trip.due(601.0 + second)
    assert trip.broken


@pytest.mark.parametrize(
    "payload", [b"", b"{", encode(Heartbeat(boot="earlier", seq=9, uptime_s=1e6, heard="other"))]
)
def test_no_stray_heartbeat_stops_the_positioner_or_proves_anything(payload):
    trip = RoundTrip("us", 0.0)
    trip.next_payload(1.0)
    trip.hear(payload, 1.0)
    assert not trip.must_give_way
    assert not trip.proven


@given(st.floats(-3, 3), st.floats(0.001, 10), st.floats(0.001, 10))
def test_two_daemons_never_both_give_way(lead_s, delay_s, other_delay_s):
    assert not (
        started_later("a", 100, "b", 100 + lead_s - delay_s)
        and started_later("b", 100 + lead_s, "a", 100 - other_delay_s)
    )


def test_history_outlasts_a_write_that_fails():
    class Store:
        full, rows = True, ()

        def add_history(self, rows, unix_s):
            if self.full:
                raise LocantError("The disk is full.")
            self.rows += tuple(rows)

    history = History(store := Store(), keep_days=1)
    history.add(Position(device="phone", state="away", time="then"), 100.0)
    with pytest.raises(LocantError):
        history.write(100.0)
    store.full = False
    history.write(130.0)
    history.write(160.0)
    assert [row[0] for row in store.rows] == ["phone"]
