"""Home Assistant itself reads our discovery. It needs a Python of its own: see docs/testing.md."""

import json
import os
from pathlib import Path

from tests.service.live import home_site, phone_heard, serving
from tests.support import lacking, running, wait_for


def test_its_entities_show_the_room_home_and_away(tmp_path, mosquitto):
    python = os.environ.get("LOCANT_TEST_HASS_PYTHON")
    if not python:
        lacking("LOCANT_TEST_HASS_PYTHON does not name a Python with Home Assistant")
    site, where = home_site(tmp_path), ["kitchen"]
    site.devices.add("Küche/bed #2", ["02:00:00:00:00:b2"])
    (tmp_path / "configuration.yaml").write_text("")
    out, log = tmp_path / "states", tmp_path / "log"
    command = (python, "-P", Path(__file__).with_name("hass_core.py"), tmp_path, mosquitto.port)

    def states():
        return json.loads(["{}", *out.read_text().split("\n")][-2])

    def shows(name, state, zones=None):
        wait_for(lambda: states().get(name) == [state, zones], 120)

    with (
        out.open("w") as stdout,
        log.open("w") as stderr,
        running(*command, stdout=stdout, stderr=stderr),
    ):
        with serving(site.path, mosquitto, "--home-assistant", "--away-after", 3):
            with phone_heard(mosquitto, where):
                shows("phone Room", "kitchen")
                shows("phone", "home", ["zone.home"])
                shows("pi-a collector Health", "online")
                shows("Küche/bed #2", "not_home", [])
                where[0] = "office"
                shows("phone Room", "office")
                where[0] = None
                shows("phone Room", "away")
                shows("phone", "not_home", [])
            shows("pi-a collector Health", "offline")
            shows("phone", "unavailable")
            site.devices.remove("phone")
            wait_for(lambda: not {"phone", "phone Room"} & set(states()))
        shows("pi-a collector Health", "unavailable")
    complaints = [line for line in log.read_text().splitlines() if "components.mqtt" in line]
    # It clears a removed device's topic once more itself, and then remarks on its own message.
    assert [line for line in complaints if "No device components to cleanup" not in line] == []
