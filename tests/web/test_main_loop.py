"""HTTP calls that need the main loop, in each state that the service can be in."""

import threading

import pytest

from locant.service import site_sync
from locant.service.positioner import Positioner
from locant.web.connections import Connections
from tests.service.home import COLLECTORS, PHONE, ROOMS
from tests.service.live import home_site
from tests.support import wait_for
from tests.web.served import served


def post_from_the_office(web):
    """The three passive scanners hear the phone there. Gives its position."""
    for name, dbm in zip(COLLECTORS, ROOMS["office"], strict=True):
        post = {"f": "home", "d": name, "s": {"wifi": {PHONE: dbm}}}
        assert web.call("POST", "/passive", post)["success"]
    return web.device("phone")["position"]


def test_posts_are_located_on_the_main_loop_alone(web, monkeypatch):
    threads, locate = set(), Positioner.locate

    def noting_the_thread(*arguments):
        threads.add(threading.current_thread())
        locate(*arguments)

    monkeypatch.setattr(Positioner, "locate", noting_the_thread)
    for path in ("/data", "/passive"):
        post = {"f": "home", "d": path[1:], "s": {"wifi": {PHONE: -60}}}
        assert web.call("POST", path, post)["success"]
    assert threads == {web.loop}


def test_posts_and_edits_work_while_the_broker_is_down(tmp_path, mosquitto):
    with served(home_site(tmp_path), mosquitto) as web:
        mosquitto.kill()
        wait_for(lambda: not web.call("GET", "/api/live")["broker_connected"])
        wait_for(lambda: post_from_the_office(web)["room"] == "office")

        web.call("DELETE", "/api/devices/phone")
        wait_for(lambda: not web.device("phone"))
        web.call("POST", "/api/devices", {"name": "tag", "macs": [PHONE]})
        wait_for(lambda: web.device("tag"))
        assert web.site.devices.removed() == ["phone"]  # Its topics are still to be cleared.
        mosquitto.start()
        wait_for(lambda: not web.site.devices.removed())


def test_calls_are_answered_before_the_first_map(tmp_path, mosquitto, monkeypatch):
    may_fit = threading.Event()

    def fit_when_allowed(function, *arguments):
        may_fit.wait(120)
        return function(*arguments)

    monkeypatch.setattr(site_sync, "run_in_subprocess", fit_when_allowed)
    with served(home_site(tmp_path), mosquitto, wait=False) as web:
        wait_for(lambda: post_from_the_office(web)["state"] == "unknown")
        assert web.call("GET", "/api/live")["rebuilding"]
        assert web.call("GET", "/api/health")["maps"] == {}
        may_fit.set()
        wait_for(lambda: post_from_the_office(web)["room"] == "office", 120)


def test_calls_are_refused_once_the_service_stops(web):
    web.stop_service()
    for path in ("/api/live", "/api/health", "/metrics"):
        assert "stopping" in web.refused("GET", path, status=503)
    post = {"f": "home", "d": "pixel", "l": "hall", "s": {"wifi": {PHONE: -60}}}
    assert "stopping" in web.refused("POST", "/data", post, 200)
    assert "stopping" in web.refused("POST", "/api/recordings", {"device": "a", "room": "b"}, 503)
    assert web.runs() == []


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_the_service_ends_if_its_web_server_does(site, mosquitto, monkeypatch):
    async def failing(*_):
        raise MemoryError

    monkeypatch.setattr(Connections, "accept", failing)
    with served(site, mosquitto, wait=False) as web:
        wait_for(lambda: not web.loop.is_alive())


def test_enrolments_go_on_after_a_removal_while_the_broker_is_down(web):
    web.site.devices.add("phone", ["02:00:00:00:00:a1"])
    wait_for(lambda: web.device("phone"))
    web.broker.kill()
    wait_for(lambda: not web.service.broker_connected)
    web.site.devices.remove("phone")
    wait_for(lambda: not web.device("phone"))
    web.site.devices.add("tablet", ["02:00:00:00:00:a2"])
    wait_for(lambda: web.device("tablet"))
    assert web.site.devices.removed() == ["phone"]
