"""Wi-Fi 7 devices, which send from addresses other than the one that was enrolled."""

import random

import pytest

from locant_collector.capture import read_capture
from locant_collector.fixed_windows import FixedWindower
from locant_common.link_addresses import MAX_DEVICES, MAX_LINKS, LinkAddresses
from locant_common.messages import Listen, encode
from tests.collector.frames import (
    PHONE,
    START_S,
    data,
    multi_link_authentication,
    multi_link_request,
    stranger,
)
from tests.support import shared

LINKS = ["7a:00:00:00:00:01", "7a:00:00:00:00:02", "7a:00:00:00:00:03"]
NEW_LINK = "7a:00:00:00:00:04"


def window_of(windower, *frames):
    for raw in frames:
        windower.read(raw)
    return windower.close(0, START_S, 1.0, None)


def links_heard(windower):
    window_of(windower)
    return [link for link in [*LINKS, NEW_LINK] if window_of(windower, data(link)).rss_dbm]


@pytest.mark.parametrize("again", [False, True], ids=["association", "reassociation"])
@pytest.mark.parametrize("profile_bytes", [20, 235, 300], ids=["whole", "split", "split twice"])
def test_every_link_of_an_enrolled_device_counts_for_its_mac(again, profile_bytes):
    windower = FixedWindower([PHONE])
    assert links_heard(windower) == []
    request = multi_link_request(PHONE, *LINKS, again=again, profile_bytes=profile_bytes)
    window = window_of(windower, request, data(LINKS[2], -60))
    assert (window.rss_dbm, window.link_macs) == ({PHONE: -55}, {PHONE: LINKS})
    assert links_heard(windower) == LINKS
    assert window_of(windower, data(PHONE)).link_macs == {}


def test_authenticating_adds_a_link_and_associating_replaces_them():
    windower = FixedWindower([PHONE])
    windower.read(multi_link_request(PHONE, *LINKS[:2]))
    windower.read(multi_link_authentication(PHONE, NEW_LINK))
    assert links_heard(windower) == [*LINKS[:2], NEW_LINK]
    windower.read(multi_link_request(PHONE, NEW_LINK, LINKS[2]))
    assert links_heard(windower) == [LINKS[2], NEW_LINK]


def test_nothing_is_kept_of_a_device_that_is_not_enrolled_or_is_struck_off():
    windower = FixedWindower([])
    windower.follow(Listen(macs=[PHONE], link_macs={stranger(1): [NEW_LINK]}))
    joining = (
        multi_link_request(stranger(1), *LINKS),
        multi_link_authentication(stranger(1), LINKS[0]),
    )
    assert b"7a:00" not in encode(window_of(windower, *joining, data(LINKS[0])))
    windower.follow(Listen(macs=[PHONE, stranger(1)]))
    assert links_heard(windower) == []
    windower.read(multi_link_request(PHONE, *LINKS))
    windower.follow(Listen())
    assert window_of(windower, data(LINKS[0])).link_macs == {}
    windower.follow(Listen(macs=[PHONE]))
    assert links_heard(windower) == []


def test_news_from_the_positioner_is_followed_and_a_repeat_is_not():
    windower, told = FixedWindower([]), Listen(macs=[PHONE], link_macs={PHONE: LINKS})
    windower.follow(told)
    assert links_heard(windower) == LINKS
    windower.read(multi_link_request(PHONE, NEW_LINK))
    windower.follow(told)
    assert links_heard(windower) == [NEW_LINK]


def test_a_real_request_without_the_element_teaches_nothing():
    [(_, request)] = read_capture(str(shared("captures", "linux-6g.pcapng")))
    window = window_of(FixedWindower(["2e:3d:0c:6f:cb:49"]), request)
    assert (window.rss_dbm, window.link_macs) == ({"2e:3d:0c:6f:cb:49": -55}, {})


def test_damaged_requests_raise_nothing_and_name_nobody_else():
    rng, windower, learned = random.Random(1), FixedWindower([PHONE]), 0
    seeds = [multi_link_request(PHONE, *LINKS), multi_link_authentication(PHONE, LINKS[0])]
    for _ in range(10_000):
        raw = bytearray(rng.choice(seeds))
        for _ in range(3):
            raw[rng.randrange(len(raw))] = rng.choice([0, 242, 0xFF, rng.randrange(256)])
        window = window_of(windower, bytes(raw[: rng.randrange(2 * len(raw))]), data(stranger(1)))
        assert {*window.rss_dbm, *window.link_macs} <= {PHONE}
        learned += len(window.link_macs)
    assert learned > 1000


def test_the_addresses_that_are_kept_are_bounded():
    addresses = LinkAddresses()
    for number in range(MAX_DEVICES + 1):
        addresses.learn(stranger(number), map(stranger, range(99)))
    assert list(addresses.by_mac) == [stranger(n + 1) for n in range(MAX_DEVICES)]
    assert {len(links) for links in addresses.by_mac.values()} == {MAX_LINKS}
