"""FIND3's clients, by the requests that they send."""

import json
import random
import time

import pytest
from websockets.sync.client import connect

from locant.operations.recorder import LEARNING_S, PAUSE_S, Recorder
from locant.survey.sighting import Sighting
from locant_common.errors import LocantError
from tests.service.home import COLLECTORS, PHONE, ROOMS, survey_of
from tests.service.live import home_site
from tests.support import shared, wait_for
from tests.web.served import served

STORED = {"success": True, "message": "inserted data"}
UNENROLLED = "02:00:00:00:00:ee"
APS = [f"02:00:00:00:01:0{number}" for number in (1, 2, 3)]
NOISE = random.Random(0)


def scan(room, label="", **fields):
    wifi = {ap: round(NOISE.gauss(dbm, 2)) for ap, dbm in zip(APS, ROOMS[room], strict=True)}
    post = {"t": round(1000 * time.time()), "f": "home", "d": "pixel", "l": label, "gps": {}}
    return {**post, "s": {"wifi": wifi, "bluetooth": {}}, **fields}


def follow(web, device):
    socket = connect(f"{web.url.replace('http', 'ws')}ws?family=home&device={device}", proxy=None)
    socket.send("Hello")
    return socket


def pushed(socket):
    return json.loads(socket.recv(30))


@pytest.fixture
def learned(web):
    for room in ROOMS:
        for _ in range(12):
            assert web.call("POST", "/data", scan(room, f" {room.title()} ")) == STORED
    web.settle()
    return web


def test_the_app_learns_tracks_and_is_told_where_it_is(learned):
    runs = [(run["room"], run["scans"], run["name"]) for run in learned.runs()]
    assert runs == [("kitchen", 12, "pixel"), ("office", 12, "pixel")]
    room_topic = learned.broker.client("locant/home/devices/tablet/room")
    with follow(learned, "Tablet") as socket, follow(learned, "all") as family:
        learned.call("POST", "/data", scan("office"))
        learned.call("POST", "/data", post := scan("kitchen", d="Tablet"))
        push = pushed(socket)
        assert [pushed(family)["location"] for _ in range(2)] == ["office", "kitchen"]
    del post["gps"]
    assert push["sensors"] == {**post, "d": "tablet"}
    assert push["location"] == push["guesses"][0]["location"] == "kitchen"
    room_topic.next(lambda message: message.payload == b"kitchen")
    answer = learned.call("GET", "/api/v1/location/home/tablet")
    assert answer["analysis"]["guesses"] == push["guesses"]
    basic = learned.call("GET", "/api/v1/location_basic/home/tablet")["data"]
    assert (basic["loc"], basic["seen"] < 60) == ("kitchen", True)
    learned.refused("GET", "/api/v1/location/home/nobody", None, 200)
    assert abs(int(learned.http.get("/now").text) / 1000 - time.time()) < 60
    assert len(learned.runs()) == 2
    wait_for(lambda: not learned.service._positioner.on_position)


def test_an_empty_scan_makes_no_row_and_no_fix(web):
    for label in ("kitchen", ""):
        for wifi in ({}, {APS[0]: 55}):
            post = {"f": "home", "d": "pixel", "l": label, "s": {"wifi": wifi, "bluetooth": {}}}
            assert "empty" in web.refused("POST", "/data", post, 200)
    for wrong in ({"f": " "}, {"d": ""}, {"t": -1}, {"l": "away"}, {"d": "x" * 100}):
        web.refused("POST", "/data", scan("kitchen", **wrong), 200)
    assert web.runs() == []
    assert web.device("pixel") is None


def test_any_clock_gives_a_current_position_and_its_skew_is_reported(learned):
    slow_s = round(time.time()) - 3 * 86_400
    for t, skew_s in ((0, 0), (slow_s, -3 * 86_400), (1000 * slow_s, -3 * 86_400), (1, None)):
        name = f"clock {t}"
        assert learned.call("POST", "/data", scan("office", t=t, d=name)) == STORED
        assert learned.device(name)["room"] == "office"
        assert learned.call("GET", f"/api/v1/location_basic/home/{name}")["data"]["seen"] < 60
        collectors = {c["name"]: c for c in learned.call("GET", "/api/health")["collectors"]}
        assert skew_s is None or collectors[name]["clock_skew_s"] == pytest.approx(skew_s, abs=60)


def test_names_that_mqtt_reserves_stay_distinct(web):
    names = ["galaxy s9+", "galaxy s9", "a/b", "a_b", "#", "100%"]
    for name in names:
        assert web.call("POST", "/data", scan("office", d=name)) == STORED
    assert len(web.call("GET", "/api/live")["devices"]) == len(names)
    assert web.call("GET", "/api/v1/location_basic/home/galaxy s9+")["data"]["loc"] == "?"


def test_the_older_body_and_justsave(web):
    readings = [{"mac": ap, "rssi": -60} for ap in APS]
    post = {"group": "home", "username": "old", "location": "Hall", "wifi-fingerprint": readings}
    assert web.call("POST", "/learn", {**post, "timestamp": 0}) == STORED
    assert web.call("POST", "/track", post) == STORED
    assert web.call("POST", "/data?justsave=1", scan("office", "office")) == STORED
    assert [(run["room"], run["scans"]) for run in web.runs()] == [("hall", 1), ("office", 1)]
    assert web.device("old")
    assert web.device("pixel") is None


def test_learning_is_grouped_into_runs_and_ends_by_itself(site):
    site.surveys.import_runs([("table", "mobile", survey_of({"Kitchen": ROOMS["kitchen"]}))])
    recorder = Recorder(site)

    def learn(at_s):
        recorder.learn(Sighting("pixel", "mobile", {APS[0]: -50}, at_s), "kitchen")

    for at_s in range(0, int(LEARNING_S), 200):
        learn(at_s)
    for at_s in (LEARNING_S + 10, LEARNING_S + 200, LEARNING_S + 400):
        with pytest.raises(LocantError, match="ended by itself"):
            learn(at_s)
    recorder.end_learning("pixel")
    learn(3000)
    learn(3001 + PAUSE_S)
    site.surveys.remove([4])
    learn(3002 + PAUSE_S)
    runs = [(run.id, run.room, run.scans) for run in site.surveys.runs()[1:]]
    assert runs == [(2, "Kitchen", 9), (3, "Kitchen", 1), (5, "Kitchen", 1)]


def scanners_post(web, room):
    """One of them is three days slow, one counts in seconds, and one sends no time."""
    times = (round(1000 * (time.time() - 3 * 86_400)), round(time.time()), 0)
    for name, dbm, t in zip(COLLECTORS, ROOMS[room], times, strict=True):
        wifi = {PHONE.upper(): round(NOISE.gauss(dbm, 2)), UNENROLLED: -40}
        assert (
            web.call("POST", "/passive", {"t": t, "f": "home", "d": name, "s": {"wifi": wifi}})
            == STORED
        )


def test_passive_scanners_locate_enrolled_devices_only(tmp_path, mosquitto, caplog):
    with served(home_site(tmp_path), mosquitto) as web, follow(web, f"wifi-{PHONE}") as socket:
        everything = mosquitto.client("#")
        wait_for(lambda: scanners_post(web, "office") or web.device("phone")["room"] == "office")
        wait_for(lambda: pushed(socket)["location"] == "office")
        assert web.call("GET", f"/api/v1/location/home/wifi-{PHONE}")["success"]
        web.refused("GET", f"/api/v1/location/home/wifi-{UNENROLLED}", None, 200)
        seen = web.http.get("/api/live").text + web.http.get("/api/health").text + caplog.text
        seen += "".join(message.payload.decode() for message in list(everything.messages.queue))
        assert UNENROLLED not in seen


def test_passive_learning_is_one_run_with_an_end(web):
    path, settings = "/api/v1/settings/passive", {"family": "home", "device": f"wifi-{PHONE}"}
    assert "not enrolled" in web.refused("POST", path, {**settings, "location": "kitchen"}, 200)
    web.call("POST", "/api/devices", {"name": "Phone", "macs": [PHONE]})
    wait_for(lambda: web.device("Phone"))
    assert web.call("POST", path, {**settings, "location": "kitchen", "window": 30})["success"]
    assert LEARNING_S - 60 < web.recording("Phone")["remaining_s"] <= LEARNING_S
    wait_for(lambda: scanners_post(web, "kitchen") or web.recording("Phone")["scans"] >= 3)
    assert "scans stored" in web.call("POST", path, settings)["message"]
    assert [(run["room"], run["mode"]) for run in web.runs()] == [("kitchen", "fixed")]
    assert set(web.site.survey("fixed").sources) == set(COLLECTORS)
    assert UNENROLLED.encode() not in web.site.path.read_bytes()


def test_a_real_dump_is_learned_and_tracked_post_by_post(web):
    lines = shared("data", "as-published", "find3-dump.jsonl").read_text().splitlines()
    rooms, tests = {}, []
    for post in map(json.loads, lines):
        rooms.setdefault(post["l"], []).append(post)
    for posts in rooms.values():
        split = round(0.7 * len(posts))
        assert all(web.call("POST", "/data?justsave=1", post)["success"] for post in posts[:split])
        tests += posts[split:]
    web.settle()
    for number, post in enumerate(tests):
        web.call("POST", "/data", {**post, "l": "", "d": f"test {number}"})
        assert (
            web.call("GET", f"/api/v1/location_basic/f/test {number}")["data"]["loc"] == post["l"]
        )


def test_androids_cached_scan_is_stored_and_located_once(learned):
    def again(post, **changes):
        return learned.call("POST", "/data", {**post, "t": post["t"] + 10_000, **changes})

    assert learned.call("POST", "/data", post := scan("office")) == STORED
    before = learned.call("GET", "/api/health")["windows"], learned.device("pixel")
    for label in ("", "hall"):  # The phone has been carried on, and told to learn there.
        assert "throttling" in again(post, l=label)["message"]
    assert (learned.call("GET", "/api/health")["windows"], learned.device("pixel")) == before
    assert len(learned.runs()) == 2
    assert again(post, d="tablet") == again(post, t=0) == STORED
    assert learned.call("POST", "/data", scan("office")) == STORED


def test_repeats_do_not_pause_learning_so_it_still_ends_by_itself(site):
    now_s = 0
    recorder = Recorder(site, lambda: now_s)
    recorder.learn(Sighting("pixel", "mobile", {APS[0]: -50}, now_s), "kitchen")
    while now_s <= LEARNING_S:
        now_s += 60
        recorder.keep_learning("pixel", "kitchen")
    with pytest.raises(LocantError, match="ended by itself"):
        recorder.learn(Sighting("pixel", "mobile", {APS[0]: -70}, now_s), "kitchen")


def test_the_calls_of_find3s_guides(web):
    assert web.http.get("/ping").text == "pong"
    assert "Learn some rooms" in web.refused("GET", "/api/v1/calibrate/home", None, 200)
    for room in [*ROOMS] * 12:
        web.call("POST", "/data?justsave=1", scan(room, room))
    assert web.call("GET", "/api/v1/calibrate/home")["message"] == "calibrated data"
    rooms = {"a": "office", "b": "kitchen", "c": "office"}
    for name, room in rooms.items():
        web.call("POST", "/data", scan(room, d=name))
    web.call("POST", "/api/devices", {"name": "absent", "macs": [PHONE]})
    wait_for(lambda: web.device("absent"))
    assert {*web.call("GET", "/api/v1/devices/home")["devices"]} >= {*rooms, "absent"}
    locations = web.call("GET", "/api/v1/locations/home")["locations"]
    assert {each["sensors"]["d"]: each["prediction"]["location"] for each in locations} == rooms
    assert [
        (each["location"], each["total"], [device["device"] for device in each["devices"]])
        for each in web.call("GET", "/api/v1/by_location/home")["locations"]
    ] == [("kitchen", 1, ["b"]), ("office", 2, ["a", "c"])]
    for query in ("probability=1.1", "history=0"):
        assert web.call("GET", f"/api/v1/by_location/home?{query}")["locations"] == []
