"""`locant serve` and its companions as processes, with a real mosquitto."""

import json
import os
import subprocess
import sys

import pytest

from tests.service.home import PHONE, ROOT
from tests.service.live import home_site, locant, phone_heard, retained, saying, serving
from tests.support import LOCANT, running, wait_for

ROOM = f"{ROOT}/devices/phone/room"


@pytest.fixture
def site(tmp_path):
    return home_site(tmp_path)


def test_a_kill_leaves_offline_and_a_restart_clears_the_old_room(site, mosquitto):
    rooms, status, where = mosquitto.client(ROOM), mosquitto.client(f"{ROOT}/status"), ["kitchen"]
    with phone_heard(mosquitto, where):
        with serving(site.path, mosquitto) as positioner:
            rooms.next(saying("kitchen"))
            positioner.kill()
            status.next(saying("offline"))
        where[0] = None
        with serving(site.path, mosquitto, "--away-after", 2):
            assert retained(mosquitto, f"{ROOT}/status") == {f"{ROOT}/status": "online"}
            assert [rooms.next().payload for _ in range(2)] == [b"unavailable", b"away"]
    status.next(saying("offline"))


def test_a_broker_restart_brings_back_every_retained_topic(site, mosquitto):
    with serving(site.path, mosquitto, "--home-assistant"):
        wait_for(lambda: f"{ROOT}/listen" in retained(mosquitto, "#"))
        before = set(retained(mosquitto, "#"))
        mosquitto.kill()
        mosquitto.start()
        wait_for(lambda: set(retained(mosquitto, "#")) == before)
        with phone_heard(mosquitto, ["office"]):
            mosquitto.client(ROOM).next(saying("office"))


def test_edits_to_the_site_take_effect_while_it_runs(site, mosquitto):
    rooms, listen = mosquitto.client(ROOM), mosquitto.client(f"{ROOT}/listen")
    with serving(site.path, mosquitto, "--history-days", 1), phone_heard(mosquitto, ["office"]):
        rooms.next(saying("office"))
        assert locant("survey", "remove", site.path, 1, 2).returncode == 0
        rooms.next(saying("unknown"))

        record = ("--device", "phone", "--room", "Küche", "--seconds", 3, "--broker", mosquitto.url)
        assert locant("survey", "record", site.path, *record).returncode == 0
        rooms.next(saying("Küche"))
        assert "Küche" in locant("survey", "list", site.path).stdout

        assert locant("devices", "add", site.path, "tag", "02-00-00-00-00-B2").returncode == 0
        listen.next(lambda m: json.loads(m.payload)["macs"] == [PHONE, "02:00:00:00:00:b2"])
        assert locant("devices", "remove", site.path, "phone").returncode == 0
        rooms.next(saying(""))
        wait_for(lambda: not site.devices.removed())
        assert retained(mosquitto, f"{ROOT}/devices/phone/#") == {}
    assert locant("devices", "history", site.path, "phone").stdout == ""


def test_a_device_removed_while_it_was_stopped_is_cleared_at_the_next_start(site, mosquitto):
    with serving(site.path, mosquitto), phone_heard(mosquitto, ["office"]):
        mosquitto.client(ROOM).next(saying("office"))
    site.devices.remove("phone")
    with serving(site.path, mosquitto):
        wait_for(lambda: not site.devices.removed())
        wait_for(lambda: retained(mosquitto, f"{ROOT}/devices/#") == {})


@pytest.mark.parametrize("days", [0, 1])
def test_history_is_kept_only_when_asked_for(site, mosquitto, days):
    flags = ("--history-days", days) if days else ()
    with serving(site.path, mosquitto, *flags), phone_heard(mosquitto, ["office"]):
        mosquitto.client(ROOM).next(saying("office"))
    assert ('"room":"office"' in locant("devices", "history", site.path, "phone").stdout) == days


def test_watch_and_status_show_the_site(site, mosquitto):
    broker = ("--broker", mosquitto.url)
    assert "No positioner is online" in locant("status", *broker).stderr
    with serving(site.path, mosquitto), phone_heard(mosquitto, ["office"]):
        with running(LOCANT, "watch", *broker, stdout=subprocess.PIPE, text=True) as watch:
            assert any("phone  office" in line for line in watch.stdout)
        wait_for(lambda: "pi-b       online  fixed" in locant("status", *broker).stdout)


def test_a_survey_that_hears_nothing_warns_fails_and_harms_nothing(site, mosquitto):
    before = site.surveys.runs()
    record = ("--device", "phone", "--room", "hall", "--seconds", 5, "--broker", mosquitto.url)
    with phone_heard(mosquitto, [None]):
        result = locant("survey", "record", site.path, *record)
    warning, error = result.stderr.splitlines()[-2:]
    assert warning.startswith("Nothing is heard")
    assert error.startswith("Error: No scan was recorded")
    assert (result.returncode, site.surveys.runs()) == (1, before)


def test_two_sites_share_a_broker_and_nothing_else(site, mosquitto, tmp_path):
    (table := tmp_path / "barn.csv").write_text("room,pi-a,pi-b,pi-c\nloft,-45,-70,-80\n")
    peer, window = (
        mosquitto.client("locant/+/devices/cart/room"),
        {"pi-a": -45, "pi-b": -70, "pi-c": -80},
    )
    barn = (LOCANT, "serve", table, "--name", "barn", "--broker", mosquitto.url, "--http", "off")
    with serving(site.path, mosquitto), running(*barn):
        mosquitto.client("locant/barn/status").next(saying("online"))
        for name, room in (("barn", b"loft"), ("home", b"kitchen")):
            peer.publish(f"locant/{name}/collectors/cart/window", json.dumps({"rss_dbm": window}))
            message = peer.next()
            assert (message.topic, message.payload) == (f"locant/{name}/devices/cart/room", room)


def test_a_command_computes_on_one_thread(site):
    script = (
        "import sys, threadpoolctl; from locant.cli import main; "
        "main(['survey', 'list', sys.argv[1]], standalone_mode=False); "
        "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})"
    )
    plain = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    said = subprocess.check_output([sys.executable, "-c", script, site.path], env=plain, text=True)
    assert said.endswith("{1}\n")
