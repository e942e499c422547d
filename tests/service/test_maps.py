"""Which map the service uses for a window, and what happens when a map is replaced."""

import json

import pytest

from locant import Locator, Scans
from locant.operations.maps import site_locators
from locant.simulation import building
from locant.simulation.radio import Air
from locant.storage.site import Site
from tests.commands import imported, relabelled
from tests.service.home import COLLECTORS, ROOMS, ROOT, Home, fixed_window, survey_of
from tests.service.live import publishing, saying, serving
from tests.support import wait_for

SSIDS = ("smiths", "guest", "printer")
LIKE_ACCESS_POINTS = ("ap1", "ap2", "ap3")


def heard_from(sources, rooms=ROOMS):
    survey = survey_of(rooms)
    return Scans.from_dense(sources, survey.dense(), room=survey.labels.room)


def mobile_window(sources, levels):
    return {"mode": "mobile", "duration_s": 1.0, "rss_dbm": dict(zip(sources, levels, strict=True))}


def maps_of(site):
    return site_locators(site.path, "extended")


def settle(home, site):
    for mode, heard in home.positioner.heard_of_other_mode.items():
        site.surveys.settle_mode(mode, heard)
    home.positioner.use_maps(maps_of(site))
    home.wait(0.1)


def test_a_table_of_ssids_that_was_guessed_fixed_serves_mobile_windows(tmp_path, mosquitto):
    site = Site(imported(tmp_path, heard_from(SSIDS)))
    assert site.surveys.modes() == ["fixed"]
    rooms, listen = (mosquitto.client(f"{ROOT}/{each}") for each in ("devices/cart/room", "listen"))
    windows = {"cart": mobile_window(SSIDS, ROOMS["office"])}
    with serving(site.path, mosquitto), publishing(mosquitto, lambda: windows):
        rooms.next(saying("office"))
        wait_for(lambda: site.surveys.modes() == ["mobile"])
        listen.next(lambda message: set(json.loads(message.payload)["sources"]) == set(SSIDS))
        windows["cart"] = mobile_window(SSIDS, ROOMS["kitchen"])
        assert rooms.next().payload == b"kitchen"


def test_collectors_that_are_named_like_access_points_locate_a_phone(tmp_path):
    site = Site(imported(tmp_path, heard_from(LIKE_ACCESS_POINTS)))
    assert site.surveys.modes() == ["mobile"]
    home = Home(maps=maps_of(site))

    def live(room):
        for _ in range(10):
            for name, dbm in zip(LIKE_ACCESS_POINTS, ROOMS[room], strict=True):
                home.send(name, fixed_window(dbm))
            home.wait(1)

    live("office")
    settle(home, site)
    assert site.surveys.modes() == ["fixed"]
    assert json.loads(home.said("listen")[-1])["sources"] == []
    live("kitchen")
    assert home.rooms() == ["unavailable", "office", "kitchen"]


def test_a_site_with_both_modes_does_not_mix_them(tmp_path):
    outside = {"yard": ROOMS["kitchen"], "shed": ROOMS["office"]}
    site = Site(imported(tmp_path, heard_from(COLLECTORS), heard_from(LIKE_ACCESS_POINTS, outside)))
    home = Home(maps=maps_of(site))
    for _ in range(5):
        home.live(1, "office")
        home.send("cart", mobile_window(LIKE_ACCESS_POINTS, ROOMS["office"]))
        # A collector may run a hotspot under its own name.
        home.send("van", mobile_window((*LIKE_ACCESS_POINTS, "pi-a"), (*ROOMS["kitchen"], -85)))
    settle(home, site)
    assert [home.rooms(name)[-1] for name in ("phone", "cart", "van")] == ["office", "shed", "yard"]
    assert [run.mode for run in site.surveys.runs()] == ["fixed", "mobile"]


@pytest.mark.parametrize("changed", [False, True], ids=["the same map", "a map with a new room"])
def test_no_track_or_steady_room_restarts_with_a_new_map(changed):
    air = Air(building.office())
    survey = relabelled(air.scans(air.building.grid_m(2.5), each=3), run=1)
    added = relabelled(air.scans([(30, 13)], each=3), room="Archive", run=2)
    maps = [Locator(survey), Locator(Scans.concat([survey, added] if changed else [survey]))]
    # The first scan on the new map is from another room. A new track would jump there.
    scans = list(air.scans([(4, 3)] * 20 + [(22, 12)] + [(4, 3)] * 3))
    kept, swapped = Home({}, {"mobile": maps[0]}), Home({}, {"mobile": maps[0]})
    for number, scan in enumerate(scans):
        if number == 20:
            swapped.positioner.use_maps({"mobile": maps[1]})
        for home in (kept, swapped):
            home.send("cart", mobile_window(scan, scan.values()))
            home.wait(1)
    assert swapped.rooms("cart") == ["Reception"]
    for name in ("x_m", "y_m"):
        found, expected = ([each[name] for each in h.positions("cart")] for h in (swapped, kept))
        assert found == pytest.approx(expected, abs=0.3 * changed)
