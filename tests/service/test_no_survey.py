"""`locant serve` on a site that has only placed sources."""

import json

from locant import Placement
from locant.operations.sources import place_sources
from locant.storage.site import Site
from tests.service.home import COLLECTORS, PHONE, ROOT, fixed_window
from tests.service.live import publishing, saying, serving


def test_rooms_come_as_soon_as_the_third_collector_is_placed(tmp_path, mosquitto):
    site = Site(tmp_path / "home.locant", create=True)
    site.devices.add("phone", [PHONE])
    placements = [Placement(name, room=f"Room {n}") for n, name in enumerate(COLLECTORS)]
    place_sources(site, placements[:2])
    rooms, health = (mosquitto.client(f"{ROOT}/{t}") for t in ("devices/phone/room", "health"))
    windows = dict(zip(COLLECTORS, map(fixed_window, (-70, -48, -72)), strict=True))
    with serving(site.path, mosquitto), publishing(mosquitto, lambda: windows, 0.2):
        health.next(lambda message: "Only 2" in (json.loads(message.payload)["problem"] or ""))
        place_sources(site, placements[2:])
        rooms.next(saying("Room 1"))
