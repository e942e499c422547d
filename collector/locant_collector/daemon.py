"""The daemon: an adapter, a backend, and one loop."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from locant_collector.adapters import Uplinks, choose
from locant_collector.monitor import MonitorBackend
from locant_collector.nl80211 import Kernel
from locant_collector.radio import Radio, explained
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
        sink.on_listen = self._follow

    def run(self) -> None:
        process = Supervisor()
        windower, sink = self._windower, self._sink
        supervisor = BackendSupervisor(
            self._open_backend, windower, self._settings.window_s, time.monotonic
        )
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
        with (
            explained(interface.name),
            closing(Radio(kernel, choice, settings.channels_mhz)) as radio,
        ):
            work = radio, self._windower, self._schedule, settings.window_s
            backend = (
                ScanBackend(kernel, *work) if choice.backend == "scan" else MonitorBackend(*work)
            )
            with closing(backend):
                backend.step()  # A lack of privilege may show only now.
                if self._radio is None:
                    log.info("Using %s, with the %s source", interface.name, choice.backend)
                self._radio, self._backend = driver, choice.backend
                yield backend
