"""The daemon: an adapter, a source, and one loop."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from locant_collector.adapters import Uplinks, choose
from locant_collector.monitor import MonitorSource
from locant_collector.nl80211 import Kernel
from locant_collector.outlets import Outlet
from locant_collector.plans import FixedPlan, MobilePlan, Plan
from locant_collector.radio import Radio, explained
from locant_collector.scan import ScanSource
from locant_collector.settings import Settings
from locant_collector.status import Health
from locant_collector.supervision import Keeper, Source
from locant_collector.windows import Windower
from locant_common.errors import LocantError
from locant_common.messages import Listen
from locant_common.supervisor import Supervisor

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, windower: Windower, outlet: Outlet) -> None:
        self._settings, self._windower, self._outlet = settings, windower, outlet
        self._plan: Plan = (
            FixedPlan(settings.window_s, settings.macs, time.time)
            if settings.mode == "fixed"
            else MobilePlan(settings.window_s)
        )
        self._kernel = Kernel()
        self._uplinks = Uplinks()
        self._source = settings.source
        self._radio: str | None = None
        outlet.on_listen = self._follow

    def run(self) -> None:
        supervisor = Supervisor()
        windower, outlet = self._windower, self._outlet
        keeper = Keeper(self._open_source, windower, self._settings.window_s, time.monotonic)
        with closing(self._kernel), closing(keeper):
            if "NOTIFY_SOCKET" not in os.environ:
                keeper.open()  # Somebody at a terminal wants the error. A service waits it out.
            supervisor.ready()
            while not supervisor.stopping:
                window = keeper.step()
                outlet.health = Health(
                    self._radio, windower.frames, windower.dropped_frames, keeper.problem
                )
                if window is not None:
                    outlet.send(window)
                outlet.poll(keeper.wait_s)
                supervisor.feed_watchdog()

    def _follow(self, listen: Listen) -> None:
        self._windower.follow(listen)
        self._plan.follow(listen)

    @contextmanager
    def _open_source(self) -> Iterator[Source]:
        settings, kernel = self._settings, self._kernel
        with explained("the adapters"):
            found = self._uplinks.mark(kernel.interfaces())
        choice = choose(found, settings.interface, self._source, settings.take_uplink)
        interface = choice.interface
        driver = interface.driver or "unknown"
        # Another kind of radio reads differently, so it may not stand in for an unplugged one.
        if not settings.interface and self._radio not in (None, driver):
            raise LocantError(f"The {self._radio} adapter is gone. Plug it back in.")
        with (
            explained(interface.name),
            closing(Radio(kernel, choice, settings.channels_mhz)) as radio,
        ):
            work = radio, self._windower, self._plan, settings.window_s
            source = ScanSource(kernel, *work) if choice.source == "scan" else MonitorSource(*work)
            with closing(source):
                source.step()  # A lack of privilege may show only now.
                if self._radio is None:
                    log.info("Using %s, with the %s source", interface.name, choice.source)
                self._radio, self._source = driver, choice.source
                yield source
