"""The live map with 200 devices walking through mall-b1."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import numpy as np

import locant
from locant.operations.importing import import_files
from tests.service.live import publishing
from tests.support import LOCANT, Mosquitto, free_port, listening, running, shared, wait_for
from tests.web.browser import SCREENS, Tab, chromium

DEVICES = 200
MALL_WIDTH_M = 320.08
WATCH_S = 10

_FRAME_GAPS_MS = """(ms) => new Promise((done) => {
  const times = [];
  const note = (time) => {
    if (times.push(time) > 1 && time - times[0] >= ms)
      return done(times.slice(1).map((each, index) => each - times[index]));
    requestAnimationFrame(note);
  };
  requestAnimationFrame(note);
})"""


@contextmanager
def serve(site_path, broker):
    port = free_port()
    command = (LOCANT, "serve", site_path, "--broker", broker.url, "--http", f"127.0.0.1:{port}")
    with (
        running(*command, stderr=subprocess.DEVNULL),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
    ):
        wait_for(lambda: listening(port) and http.get("/api/live").json()["broker_connected"], 300)
        yield http


def walkers():
    """Each call gives a quarter of the devices their next scan, to and fro along real walks."""
    scans = locant.read_scans(shared("data", "mall-b1", "test.csv.gz"))
    walks = [list(scans.take(scans.labels.walk == name)) for name in np.unique(scans.labels.walk)]
    walks = [walk + walk[::-1] for walk in walks if len(walk) > 3]
    turns = count()

    def windows():
        step, quarter = divmod(next(turns), 4)
        return {
            f"cart-{n}": {"rss_dbm": (walk := walks[n % len(walks)])[(step + n) % len(walk)]}
            for n in range(quarter, DEVICES, 4)
        }

    return windows


def processor_s(browser):
    """The processor time of all of Chromium's processes. Other work on the machine adds nothing."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def frames(browser, url, screen, panning):
    tab = Tab(browser, f"{url}#live", screen)
    tab.sees(f"of {DEVICES} located")
    tab.page.wait_for_timeout(15_000)  # Until the trails have their whole length.
    before_s = processor_s(browser)
    tab.page.evaluate(f"() => {{ window.gaps = ({_FRAME_GAPS_MS})({1000 * WATCH_S}) }}")
    if panning:
        tab.page.mouse.move(200, 200)
        tab.page.mouse.down()
        started_s = time.monotonic()
        while (passed_s := time.monotonic() - started_s) < WATCH_S:
            tab.page.mouse.move(200 + 60 * np.sin(3 * passed_s), 200)
    gaps_ms = np.array(tab.page.evaluate("window.gaps"))
    cost_ms = 1000 * (processor_s(browser) - before_s) / len(gaps_ms)
    if folder := os.environ.get("LOCANT_SCREENSHOTS"):
        tab.page.screenshot(path=Path(folder, f"mall-{screen}.png"))
    assert not tab.errors, tab.errors
    tab.context.close()
    figures = (1000 / gaps_ms.mean(), *np.percentile(gaps_ms, [50, 95, 100]), cost_ms)
    name = f"{screen}, dragging the map" if panning else screen
    print(f"| {name} | {' | '.join(f'{each:.1f}' for each in figures)} |", flush=True)


def mall(folder, broker):
    import_files(path := folder / "mall.locant", [shared("data", "mall-b1", "survey.csv.gz")])
    with serve(path, broker) as http, publishing(broker, walkers(), 0.25), chromium() as browser:
        (level,) = http.get("/api/site").json()["levels"]
        floor = {"floor": level["floor"]}
        picture = shared("data", "mall-b1", "floor.png").read_bytes()
        plan = http.put("/api/plan", params=floor, content=picture).json()
        scale = {"metres_per_px": MALL_WIDTH_M / plan["width_px"]}
        http.patch("/api/plan", params=floor, json=scale).raise_for_status()
        print(f"mall-b1, {DEVICES} devices at 1 Hz, in headless Chromium with no GPU:\n")
        print(
            "| Screen | Frames a second | Median gap, ms | p95 | Longest | Processor ms a frame |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for screen, panning in (*((each, False) for each in SCREENS), ("desktop", True)):
            frames(browser, str(http.base_url), screen, panning)


def main():
    with tempfile.TemporaryDirectory() as name, Mosquitto(name) as broker:
        mall(Path(name), broker)


if __name__ == "__main__":
    main()
