"""Where to survey next, over HTTP and as pins in real Chromium."""

import math

import pytest
from playwright.sync_api import expect

from locant.simulation.radio import Air
from locant.simulation.site import floor_plan
from locant.survey.layout import Room
from tests.service.home import PHONE, survey_of
from tests.service.live import publishing
from tests.support import wait_for
from tests.web.browser import SCREENS
from tests.web.served import Cart, served
from tests.web.test_page import BUILDING, MARKUP, SIZE_M, browser, open_tab, record, snap  # noqa: F401


def suggestions(web, query=""):
    def answer():
        return web.call("GET", f"/api/suggestions{query}").get("suggestions")

    return wait_for(answer, 120)


def spot_m(place):
    return place["x_m"], place["y_m"]


def draw_office(site):
    site.layout.put_plan(*floor_plan(BUILDING))
    for room in BUILDING.rooms:
        site.layout.put_room(room)


def test_the_call_refuses_clearly_and_follows_the_plans_scale(web):
    for count in ("0", "501", "many"):
        assert "count" in web.refused("GET", f"/api/suggestions?count={count}")
    assert web.http.get("/api/suggestions").status_code == 202
    wait_for(lambda: "Draw the rooms" in web.http.get("/api/suggestions").text, 120)

    web.site.layout.put_plan(*floor_plan(BUILDING))
    assert spot_m(*suggestions(web, "?count=1")) == pytest.approx((17, 8), abs=0.5)
    web.call("PATCH", "/api/plan?floor=1", {"metres_per_px": 1 / 20})
    assert spot_m(*suggestions(web, "?count=1")) == pytest.approx((34, 16), abs=0.5)


@pytest.mark.parametrize("screen", SCREENS)
def test_a_pin_selects_its_spot_and_moves_on_once_recorded(web, open_tab, snap, screen):  # noqa: F811
    draw_office(web.site)
    cart = Cart(Air(BUILDING), spot_m(suggestions(web)[1]))
    with publishing(web.broker, cart.windows):
        tab = open_tab(web.url, screen)
        tab.go("Survey")
        tab.sees("Tap the map where you stand")
        expect(tab.row("no surveyed spot yet")).to_have_count(5)
        tab.tap((cart.at[0] + 0.3, cart.at[1]), SIZE_M)  # A finger is never exact.
        snap(tab, "chosen")
        record(tab, web, scans=3)
        assert spot_m(web.runs()[0]) == cart.at

        expect(tab.row("nearest surveyed spot")).to_have_count(5)
        after = suggestions(web)
        assert min(math.dist(spot_m(each), cart.at) for each in after) > 4
        tab.row("nearest surveyed spot").first.click()
        snap(tab, "next")
        record(tab, web, scans=3)
        assert spot_m(web.runs()[1]) == spot_m(after[0])
        assert tab.errors == []


def test_a_rooms_pin_selects_the_room(site, mosquitto, open_tab, snap):  # noqa: F811
    site.devices.add("phone", [PHONE])
    site.surveys.import_runs([("table", "fixed", survey_of())])
    site.layout.put_plan(*floor_plan(BUILDING))
    site.layout.put_room(Room(MARKUP, "", "1", [(1, 1), (8, 1), (8, 7), (1, 7)]))
    with served(site, mosquitto) as web:
        tab = open_tab(web.url, "phone")
        tab.go("Survey")
        expect(tab.row("It has no scans yet")).to_contain_text(MARKUP)
        tab.tap((4.5, 4), SIZE_M)
        expect(tab.page.get_by_label("Room", exact=True)).to_have_value(MARKUP)
        snap(tab, "room")
        assert tab.errors == []
