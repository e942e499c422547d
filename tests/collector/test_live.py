"""The real daemon on a tap device, with a real broker."""

import json
import queue
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import pytest

from locant_collector.sniffer import Sniffer
from tests.collector.frames import AP, OTHER_AP, PHONE, beacon, data, stranger
from tests.collector.tap import Tap, namespace, resident_mb, set_link
from tests.support import COLLECTOR, Mosquitto, free_port, program, running, wait_for

RUN = (COLLECTOR, "run", "--interface", "mon0", "--name", "pi")


@pytest.fixture
def tap():
    with namespace():
        device = Tap()
        yield device
        device.unplug()


@contextmanager
def collector(folder, *options):
    with Mosquitto(folder) as broker:
        peer = broker.client("locant/home/collectors/pi/#")
        with running(*RUN, "--window", 0.2, "--broker", broker.url, *options) as process:
            until(peer, lambda message: message.get("state") == "online")
            yield peer, process


def until(peer, matches, meanwhile=lambda: None):
    deadline_s = time.monotonic() + 30
    while time.monotonic() < deadline_s:
        with suppress(OSError):  # A tap that is down takes no frames.
            meanwhile()
        with suppress(queue.Empty):
            if matches(message := json.loads(peer.next(timeout_s=0.05).payload)):
                return message
    pytest.fail("no such message")


def hears(mac):
    return lambda message: message.get("frames", {}).get(mac)


def test_frames_become_windows_and_a_stop_is_announced(tap, tmp_path):
    with collector(tmp_path) as (peer, process):
        tap.write(beacon(dbm=-61, mhz=2437))
        window = until(peer, hears(AP))
        assert (window["rss_dbm"], window["frequencies_mhz"]) == ({AP: -61}, [2437])
        process.terminate()
        assert process.wait() == 0
        until(peer, lambda message: message.get("state") == "offline")


def test_windows_resume_after_the_link_goes_down_and_after_a_replug(tap, tmp_path):
    with collector(tmp_path) as (peer, _):
        set_link("mon0", "down")
        assert "link went down" in until(peer, lambda m: m.get("state") == "deaf")["problem"]
        until(peer, hears(AP), lambda: tap.write(beacon(AP)))
        tap.unplug()
        until(peer, lambda message: "no adapter mon0" in (message.get("problem") or ""))
        tap.plug()
        until(peer, hears(OTHER_AP), lambda: tap.write(beacon(OTHER_AP)))
        until(peer, lambda m: m.get("state") == "online", lambda: tap.write(beacon()))


def test_a_socket_outlives_our_own_restart_of_the_link(tap):
    heard = []
    with closing(Sniffer("mon0")) as sniffer:
        set_link("mon0", "down")
        set_link("mon0", "up")
        sniffer.forgive_restart()
        tap.write(beacon())
        wait_for(lambda: sniffer.drain(heard.append) and beacon() in heard)


def test_a_fixed_collector_takes_up_a_device_that_is_enrolled_later(tap, tmp_path):
    with collector(tmp_path, "--mode", "fixed") as (peer, _):
        assert until(peer, lambda m: "rss_dbm" in m, lambda: tap.write(data()))["rss_dbm"] == {}
        peer.publish("locant/home/listen", json.dumps({"macs": [PHONE]}), retain=True)
        assert until(peer, hears(PHONE), lambda: tap.write(data()))["source_mhz"] == {PHONE: 2412}


def test_a_crowd_with_the_broker_down_costs_no_memory_and_leaves_no_trace(tap):
    options = "--mode", "fixed", "--mac", PHONE, "--broker", f"mqtt://127.0.0.1:{free_port()}"
    crowd = [data(stranger(n)) for n in range(800)] + [data()]
    with running(*RUN, *options, stderr=subprocess.PIPE) as process:
        log = process.stderr.readline() + process.stderr.readline()
        tap.stream(crowd * 50, 100_000)
        before_mb = resident_mb(process.pid)
        tap.stream(crowd * 200, 100_000)
        assert resident_mb(process.pid) < min(before_mb + 1, 80)
        process.terminate()
        log += process.stderr.read()
    assert b"No broker" in log
    assert b"06:00:" not in log


def test_a_missing_adapter_is_an_error_at_a_terminal(tap):
    command = [COLLECTOR, "run", "--interface", "wlan9"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "no adapter wlan9" in done.stderr


def overhear(tap, frame, *command):
    with running(COLLECTOR, *command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            tap.write(frame)
            time.sleep(0.05)
        return process.returncode, process.stdout.read()


def test_listen_on_an_interface(tap):
    _, listed = overhear(tap, data(), "listen", "--interface", "mon0", "--seconds", 0.5, "--csv")
    assert listed.splitlines()[1].split(",")[::2] == [PHONE, "-50.00"]


@pytest.mark.parametrize(
    ("name", "password", "frame", "failure"),
    [
        ("pi", "right", beacon(), None),
        ("other", "right", beacon(), "credentials"),
        ("pi", "wrong", beacon(), "broker"),
        ("pi", "right", beacon(dbm=0), "frames"),
    ],
    ids=["healthy", "another's name", "wrong password", "no signal"],
)
def test_doctor(tap, tmp_path, name, password, frame, failure):
    users, acl, secret = tmp_path / "users", tmp_path / "acl", tmp_path / "secret"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", users, "pi", "right"], check=True)
    acl.write_text("pattern readwrite locant/home/collectors/%u/#\n")
    secret.write_text(f"{password}\n")
    with Mosquitto(tmp_path, f"password_file {users}\nacl_file {acl}") as broker:
        login = "--broker", broker.url, "--username", "pi", "--password-file", secret
        status, report = overhear(tap, frame, "doctor", "--name", name, *login)
    failures = [line.split()[1] for line in report.splitlines() if line.startswith("FAIL")]
    assert (status, failures) == ((1, [f"{failure}:"]) if failure else (0, []))
    assert "frames:" in report
