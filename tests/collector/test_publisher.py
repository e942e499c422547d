import json
import signal
import time
from contextlib import closing

import pytest

from locant_collector.publisher import Publisher
from locant_common.broker import broker_from
from locant_common.messages import Window
from locant_common.topics import Topics
from tests.collector.frames import AP, PHONE
from tests.support import wait_for

WINDOWS, STATUS = "locant/home/collectors/pi/window", "locant/home/collectors/pi/status"


def publisher(mosquitto):
    return closing(Publisher(broker_from(mosquitto.url), Topics("home"), "pi", "mobile"))


def work_until(condition, *publishers):
    wait_for(lambda: [one.poll(0.01) for one in publishers] and condition())


def payloads(peer):
    return [json.loads(message.payload) for message in list(peer.messages.queue)]


@pytest.fixture
def pi(mosquitto):
    with publisher(mosquitto) as sink:
        sink.connect()
        yield sink


def test_a_window_is_kept_until_acknowledged_even_through_a_restart(mosquitto, pi):
    mosquitto.process.send_signal(signal.SIGSTOP)
    pi.send(Window(rss_dbm={AP: -60}))
    pi.poll(0.3)
    assert pi.pending == 1
    mosquitto.kill()
    pi.poll(0.1)
    pi.send(Window(rss_dbm={AP: -61}))
    mosquitto.start()
    peer = mosquitto.client(WINDOWS)
    work_until(lambda: pi.pending == 0 and len(payloads(peer)) == 2, pi)
    first, second = payloads(peer)
    assert (first["seq"], second["seq"]) == (0, 1)
    assert first["age_s"] > second["age_s"] + 0.25


def test_a_stale_will_does_not_stand(mosquitto, pi):
    peer = mosquitto.client(STATUS)
    peer.publish(STATUS, '{"state":"offline","boot":"earlier"}', retain=True)
    work_until(lambda: [one["state"] for one in payloads(peer)[-2:]] == ["offline", "online"], pi)
    assert payloads(peer)[-1]["problem"] is None


def test_a_retained_status_from_before_a_power_cut_is_no_clash(mosquitto, caplog):
    mosquitto.client().publish(STATUS, '{"state":"online","boot":"x","uptime_s":99}', retain=True)
    with publisher(mosquitto) as sink:
        sink.connect()
    assert "clash" not in caplog.text


def test_of_two_with_one_name_both_report_it_and_only_the_first_sends(mosquitto, pi, caplog):
    time.sleep(1)
    windows, statuses = mosquitto.client(WINDOWS), mosquitto.client(STATUS)

    def reporters():
        return {one["boot"] for one in payloads(statuses) if "clash" in (one["problem"] or "")}

    with publisher(mosquitto) as duplicate:
        work_until(lambda: len(reporters()) == 2, pi, duplicate)
        duplicate.send(Window(rss_dbm={AP: -80}))
        pi.send(Window(rss_dbm={AP: -60}))
        work_until(lambda: payloads(windows) and not pi.pending + duplicate.pending, pi, duplicate)
    assert [window["boot"] for window in payloads(windows)] == [pi.boot]
    assert "No broker" not in caplog.text


def test_a_bad_listen_message_is_ignored_and_an_empty_one_clears_the_list(mosquitto, pi):
    heard, peer = [], mosquitto.client()
    pi.on_listen = heard.append
    for payload in ('{"macs":7}', b"\xff", json.dumps({"macs": [PHONE]}), ""):
        peer.publish("locant/home/listen", payload)
    work_until(lambda: len(heard) == 2, pi)
    assert [listen.macs for listen in heard] == [[PHONE], []]
