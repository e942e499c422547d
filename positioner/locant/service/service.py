"""The daemon: it wires the positioner to the broker, the clocks and the site file."""

import logging
import secrets
import threading
import time
from collections.abc import Callable

from locant.service.history import WRITE_EVERY_S, History
from locant.service.positioner import Now, Positioner, Settings
from locant.service.site_map import build_maps
from locant.service.subprocesses import run_in_subprocess
from locant.storage.site import Site
from locant.survey.sighting import Sighting
from locant_common.broker import Broker
from locant_common.errors import LocantError
from locant_common.link import POLL_MESSAGES, Link, Message
from locant_common.supervisor import Supervisor

log = logging.getLogger(__name__)

POLL_S = 0.02
TICK_S = 0.25
BATCH = 128  # Scans located at once. More gains little, and delays the first of them.
BACKLOG_S = 2.0  # With more work than this waiting, each device's newest window is enough.
RETRY_S = 5.0  # After the site file could not be read.
NO_SURVEY = "The site has no survey yet, so every position is unknown. Record or import one."


def now() -> Now:
    return Now(time.monotonic(), time.time())


class Service:
    """Other threads use `positioner` only while they hold `lock`."""

    def __init__(
        self, site: Site, broker: Broker, settings: Settings, method: str, history_days: float = 0
    ) -> None:
        self.site = site
        self.method = method
        self.lock = threading.RLock()
        self.positioner = positioner = Positioner(settings)
        self.map_revision: int | None = None  # The survey revision that positions come from.
        self.link = Link(
            broker,
            f"locant-{settings.site}-{secrets.token_hex(4)}",
            subscriptions=positioner.subscriptions,
            will=Message(positioner.topics.status, b"offline", True),
        )
        self._history = History(site.devices, history_days)
        if history_days:
            positioner.on_position.append(lambda each: self._history.add(each, time.time()))
        self._stopped = threading.Event()
        self._published = threading.Event()  # Set each time that everything has been sent.
        self._devices_revision: int | None = None
        self._start_failure: LocantError | None = None
        self._scan_cost_s = 0.0
        self._ticked_s = 0.0

    def run(self, supervisor: Supervisor) -> None:
        """Serve until told to stop. A site that cannot be read at the start raises LocantError."""
        self._load_devices(confirm=False)
        for job, every_s in (
            (self._load_maps, TICK_S),
            (self._load_devices, TICK_S),
            (self._write_history, WRITE_EVERY_S),
        ):
            threading.Thread(target=self._repeat, args=(job, every_s), daemon=True).start()
        supervisor.ready()
        try:
            while not supervisor.stopping:
                supervisor.feed_watchdog()
                if self.map_revision is not None:
                    self._step()
                elif self._start_failure:
                    raise self._start_failure
                else:  # Going online before the first map would answer windows with `unknown`.
                    time.sleep(POLL_S)
        finally:
            self._stopped.set()
            self.link.close()
        self._write_history()

    def _step(self) -> None:
        positioner = self.positioner
        messages = self.link.poll(POLL_S)
        with self.lock:
            sightings = positioner.receive(messages, now())
            if len(messages) >= POLL_MESSAGES or len(sightings) * self._scan_cost_s > BACKLOG_S:
                sightings = self._shed(sightings)
            for start in range(0, len(sightings), BATCH):
                batch, before = sightings[start : start + BATCH], now()
                positioner.locate(batch, before)
                self._publish()
                cost_s = (time.monotonic() - before.monotonic_s) / len(batch)
                self._scan_cost_s += (cost_s - self._scan_cost_s) * len(batch) / (4 * BATCH)
            if time.monotonic() - self._ticked_s >= TICK_S:
                self._ticked_s = time.monotonic()
                positioner.tick(now())
            self._publish()

    def _shed(self, sightings: list[Sighting]) -> list[Sighting]:
        newest = list({sighting.device: sighting for sighting in sightings}.values())
        if shed := len(sightings) - len(newest):
            what = "windows that newer ones had replaced, to keep up"
            self.positioner.intake.drops.add("overload", what, time.monotonic(), shed)
        return newest

    def _publish(self) -> None:
        announcer = self.positioner.announcer
        if not self.link.ready:
            announcer.repeat()
            return
        for topic, payload, retained in announcer.take():
            self.link.publish(topic, payload, retain=retained)
        self._published.set()

    def _repeat(self, job: Callable[[], None], every_s: float) -> None:
        wait_s, failure = 0.0, None
        while not self._stopped.wait(wait_s):
            started_s = time.monotonic()
            try:
                job()
            except LocantError as error:
                if self._stopped.is_set() or self.map_revision is None:
                    self._start_failure = error
                    return
                if str(error) != failure:
                    log.error("%s Positions go on from the map in memory.", error)
                self.positioner.problem = failure = str(error)
                wait_s = max(every_s, RETRY_S)
                continue
            if failure and self.positioner.problem == failure:
                self.positioner.problem = None
            # Rest as long as it worked, or a recording would keep a core busy with rebuilds.
            wait_s, failure = max(every_s, time.monotonic() - started_s), None

    def _load_maps(self) -> None:
        revision = self.site.revision().survey
        if revision == self.map_revision:
            return
        surveyed = self.site.surveys.modes()
        maps = run_in_subprocess(build_maps, self.site.path, self.method) if surveyed else {}
        with self.lock:
            self.positioner.use_maps(maps)
            self.positioner.problem = None if maps else NO_SURVEY
            self.map_revision = revision
        if not maps:
            log.warning(NO_SURVEY)

    def _load_devices(self, *, confirm: bool = True) -> None:
        revision = self.site.revision().devices
        if revision == self._devices_revision:
            return
        enrolled, removed = self.site.devices.enrolled(), self.site.devices.removed()
        with self.lock:
            self.positioner.enrol(enrolled, removed, now())
            self._published.clear()
        if confirm and removed:
            self._published.wait()
            self._write_history()
            self.site.devices.confirm_removed(removed)
        if confirm:
            self._devices_revision = revision

    def _write_history(self) -> None:
        self._history.write(time.time())
