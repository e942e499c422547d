"""A daemon's dealings with whatever started it: stop signals, readiness and the watchdog."""

import os
import signal
import time
from collections.abc import Callable

from locant_common.errors import LocantError


class Supervisor:
    """Turns SIGTERM and SIGINT into `stopping`, and talks to systemd if that started us."""

    def __init__(self) -> None:
        self.stopping = False
        self._notify = _systemd_notify() if "NOTIFY_SOCKET" in os.environ else lambda _: None
        self._fed_s = 0.0
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)

    def ready(self) -> None:
        self._notify("READY=1")

    def feed_watchdog(self) -> None:
        """Call from the working loop itself, so that a hung loop gets the daemon restarted."""
        now_s = time.monotonic()
        if now_s - self._fed_s >= 1.0:
            self._fed_s = now_s
            self._notify("WATCHDOG=1")

    def _stop(self, *_: object) -> None:
        self.stopping = True


def _systemd_notify() -> Callable[[str], object]:
    try:
        from systemd.daemon import notify
    except ImportError as error:
        raise LocantError(
            "systemd waits to hear from this service, but systemd-python is missing. Install "
            "python3-systemd and use a venv with --system-site-packages, or the systemd extra."
        ) from error
    notifier: Callable[[str], object] = notify
    return notifier
