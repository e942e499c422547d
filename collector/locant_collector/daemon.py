"""The daemon: an adapter, a backend, and one loop."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from locant_collector.adapters import Choice, Uplinks, choose
from locant_collector.monitor import MonitorBackend
from locant_collector.nl80211 import Kernel
from locant_collector.radio import DRIVERS_DEAF_AFTER_TUNING, Radio, explained
from locant_collector.scan import ScanBackend
from locant_collector.schedules import ChannelSchedule, FixedSchedule, MobileSchedule
from locant_collector.settings import Settings
from locant_collector.sinks import Sink
from locant_collector.status import RadioStatus
from locant_collector.supervisor import Backend, BackendSupervisor
from locant_collector.windows import Windower
from locant_common.errors import LocantError
from locant_common.messages import Listen
from locant_common.supervisor import Supervisor

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, windower: Windower, sink: Sink) -> None:
        self._settings, self._windower, self._sink = settings, windower, sink
        self._schedule: ChannelSchedule = (
            FixedSchedule(settings.window_s, settings.macs, time.time)
            if settings.mode == "fixed"
            else MobileSchedule(settings.window_s)
        )
        self._kernel = Kernel()
        self._uplinks = Uplinks()
        self._backend = settings.backend
        self._radio: str | None = None
        self._logged_backend: str | None = None
        self._deaf_after_tuning = False
        self.supervisor = BackendSupervisor(
            self._open_backend, windower, settings.window_s, time.monotonic
        )
        sink.on_listen = self._follow

    def run(self) -> None:
        process = Supervisor()
        windower, sink, supervisor = self._windower, self._sink, self.supervisor
        with closing(self._kernel), closing(supervisor):
            if "NOTIFY_SOCKET" not in os.environ:
                supervisor.open()  # Somebody at a terminal wants the error. A service waits it out.
            process.ready()
            while not process.stopping:
                window = supervisor.step()
                sink.radio_status = RadioStatus(
                    self._radio, windower.frames, windower.dropped_frames, supervisor.problem
                )
                if window is not None:
                    sink.send(window)
                sink.poll(supervisor.wait_s)
                process.feed_watchdog()

    def _follow(self, listen: Listen) -> None:
        self._windower.follow(listen)
        self._schedule.follow(listen)

    @contextmanager
    def _open_backend(self) -> Iterator[Backend]:
        settings, kernel = self._settings, self._kernel
        with explained("the adapters"):
            found = self._uplinks.mark(kernel.interfaces())
        choice = choose(found, settings.interface, self._backend, settings.take_uplink)
        interface = choice.interface
        driver = interface.driver or "unknown"
        # Another kind of radio reads differently, so it may not stand in for an unplugged one.
        if not settings.interface and self._radio not in (None, driver):
            raise LocantError(f"The {self._radio} adapter is gone. Plug it back in.")
        if driver in DRIVERS_DEAF_AFTER_TUNING and self.supervisor.hears_nothing:
            # In turns, as the silence may have had another cause.
            self._deaf_after_tuning = not self._deaf_after_tuning
        with explained(interface.name), closing(self._hold(choice)) as radio:
            work = radio, self._windower, self._schedule, settings.window_s
            backend = (
                ScanBackend(kernel, *work) if radio.backend == "scan" else MonitorBackend(*work)
            )
            with closing(backend):
                backend.step()  # A lack of privilege may show only now.
                if radio.backend != self._logged_backend:
                    why = "" if radio.backend == choice.backend else ": as a monitor it tunes badly"
                    log.info("Using %s, with the %s source%s", interface.name, radio.backend, why)
                self._radio, self._backend = driver, choice.backend
                self._logged_backend = radio.backend
                yield backend

    def _hold(self, choice: Choice) -> Radio:
        return Radio(
            self._kernel,
            choice,
            self._settings.channels_mhz,
            may_scan=self._settings.backend == "auto",
            deaf_after_tuning=self._deaf_after_tuning,
        )
