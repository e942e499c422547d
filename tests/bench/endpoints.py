"""Every HTTP call on a flat, on uji and on ten times uji, each with 200 devices."""

import io
import json
import subprocess
import time
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PIL import Image
from websockets.sync.client import connect

from locant import read_scans
from locant.storage.site import Site
from tests.bench.interfaces import write_tables
from tests.bench.web import DEVICES, serve
from tests.support import LOCANT, Mosquitto

REPEATS = 9
MAC = "02:00:00:00:00:a1"
SITES = {"Flat": ("flat", 1), "uji": ("uji", 1), "Ten times uji": ("uji", 10)}


class Timer:
    def __init__(self, http):
        self.http = http
        self.times_ms = {}

    def __call__(self, call, body=None, name=None, **options):
        """Time one call that must succeed, until its last byte or until it stops saying 202."""
        method, path = call.split(" ")
        started_s, status = time.perf_counter(), 202
        while status == 202:
            with self.http.stream(method, path, json=body, **options) as response:
                start = [chunk[:200] for chunk in response.iter_bytes()][:1]
            assert response.status_code < 400, (call, start)
            assert b'"success":false' not in b"".join(start), (call, start)
            if (status := response.status_code) == 202:
                time.sleep(0.1)
        self.note(name or f"`{call.partition('?')[0]}`", started_s)
        return b"".join(start)

    def note(self, name, started_s):
        self.times_ms.setdefault(name, []).append(1000 * (time.perf_counter() - started_s))


def poster(scans):
    """Gives FIND3 posts, each of another scan."""
    heard = [scan for scan in scans if len(scan) >= 3]
    turns = count()

    def post(device, room=""):
        return {"f": "home", "d": device, "l": room, "s": {"wifi": heard[next(turns) % len(heard)]}}

    return post


def reading(timed, post):
    for number in range(DEVICES):
        timed("POST /data", post(f"cart-{number}"))
    url = str(timed.http.base_url).replace("http", "ws")
    for _ in range(REPEATS):
        for path in ("/", "/static/main.js", "/api/live", "/api/health", "/api/heard", "/metrics"):
            timed(f"GET {path}")
        timed("GET /api/site")
        for path in ("/ping", "/now", "/view/location/F/cart-0"):
            timed(f"GET {path}")
        for name in ("location", "location_basic"):
            timed(f"GET /api/v1/{name}/F/cart-0")
        for name in ("locations", "by_location", "devices", "calibrate"):
            timed(f"GET /api/v1/{name}/F")
        timed("POST /track", post("cart-0"))
        timed("POST /passive", {"f": "home", "d": "pi", "s": {"wifi": {MAC: -50}}})
        timed("POST /api/v1/settings/passive", {"window": 30})
        with connect(f"{url}/ws?family=F&device=cart-0", proxy=None) as socket:
            started_s = time.perf_counter()
            timed("POST /data", post("cart-0"))
            socket.recv(30)
            timed.note("`/ws`, from a post to its push", started_s)


def reports(timed, source):
    for path in ("/api/sources", "/api/suggestions", "/api/quality"):
        timed(f"GET {path}", name=f"`GET {path}`, until ready")
        for _ in range(REPEATS):
            timed(f"GET {path}")
    timed(f"GET /api/quality?source={source}", name="`GET /api/quality?source=`")
    timed("GET /api/backup")
    timed("GET /api/export")


def editing(timed, post, source, level):
    """As a user would, these do not wait for the map that each of them outdates."""
    Image.effect_noise((2000, 1500), 20).save(picture := io.BytesIO(), "PNG")
    for turn in range(3):
        timed("PUT /api/plan", content=picture.getvalue(), params=level)
        timed("GET /api/plan", params=level)
        timed("PATCH /api/plan", {"metres_per_px": 0.1}, params=level)
        timed("GET /api/site", name="`GET /api/site`, after a change")
        timed("DELETE /api/plan", params=level)
        room = {"name": "new", "outline_m": [[0, 0], [1, 0], [1, 1]], **level}
        number = json.loads(timed("POST /api/rooms", room))["id"]
        timed(f"PUT /api/rooms/{number}", room, "`PUT /api/rooms/ID`")
        timed(f"DELETE /api/rooms/{number}", name="`DELETE /api/rooms/ID`")
        timed("POST /api/devices", {"name": "phone", "macs": [MAC]})
        timed("DELETE /api/devices/phone", name="`DELETE /api/devices/NAME`")
        walk = {"device": "cart-0", "x_m": 1, "y_m": 1}
        timed("POST /api/recordings", {**walk, **level, "walk": True})
        timed("POST /api/waypoints", walk)
        timed("DELETE /api/recordings/cart-0", name="`DELETE /api/recordings/DEVICE`")
        for _ in range(3):
            timed("POST /learn", post("cart-1", f"room {turn}"))
        run = max(each["id"] for each in timed.http.get("/api/site").json()["runs"])
        timed(f"PATCH /api/runs/{run}", {"room": "renamed"}, "`PATCH /api/runs/ID`")
        timed(f"DELETE /api/runs/{run}", name="`DELETE /api/runs/ID`")
        timed("POST /api/placements", {"placements": [{"source": source, "room": "a", **level}]})
        timed(f"DELETE /api/placements/{source}", name="`DELETE /api/placements/NAME`")
        timed(f"PATCH /api/sources/{source}", {"name": source + "x"}, "`PATCH /api/sources/NAME`")
        source += "x"
        timed("DELETE /api/learned")
    where = f"{level['floor']},{level['building']}"
    placed = f"id,x,y,floor,building\n{source},1,1,{where}\n"
    timed("POST /api/placements/import?name=placed.csv", content=placed)
    table = f"room,floor,building,{source}\nnew,{where},-50\n"
    timed("POST /api/import?name=row.csv&mode=mobile", content=table)


def one_site(folder, kind, copies):
    path = folder / f"{kind}{copies}.locant"
    tables = [folder / f"{kind}-{copy}.csv" for copy in range(copies)]
    subprocess.run([LOCANT, "import", path, *tables], check=True, stdout=subprocess.DEVNULL)
    scans = read_scans(folder / f"{kind}.csv")
    _, building, floor, *_ = Site(path).surveys.places()[0]
    post, source = poster(scans), min(scans.heard_sources & read_scans(tables[0]).heard_sources)
    with Mosquitto(folder) as broker, serve(path, broker) as http:
        timed = Timer(http)
        reading(timed, post)
        reports(timed, source)
        editing(timed, post, source, {"building": building, "floor": floor})
    return {name: median(each) for name, each in timed.times_ms.items()}


def main():
    with TemporaryDirectory() as name:
        write_tables(folder := Path(name))
        sites = [one_site(folder, *each) for each in SITES.values()]
    print(f"| Median ms | {' | '.join(SITES)} |\n|---|{'--:|' * len(SITES)}")
    for call in sites[0]:
        print(f"| {call} | {' | '.join(f'{site[call]:,.0f}' for site in sites)} |")


if __name__ == "__main__":
    main()
