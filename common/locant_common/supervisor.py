"""A daemon's dealings with whatever started it: stop signals, readiness and the watchdog."""

import os
import signal
import time
from collections.abc import Callable

from locant_common.errors import LocantError
from locant_common.stderr import never_wait_for_stderr

_START_EXTENSION_US = 60_000_000  # As long as the units' watchdogs wait.


class Supervisor:
    """Turns SIGTERM and SIGINT into `stopping`, and talks to systemd if that started us."""

    def __init__(self) -> None:
        never_wait_for_stderr()
        self.stopping = False
        self._notify = _systemd_notify() if "NOTIFY_SOCKET" in os.environ else lambda _: None
        self._ready = False
        self._fed_s = 0.0
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)

    def ready(self) -> None:
        self._ready = True
        self._notify("READY=1")

    def feed_watchdog(self) -> None:
        """Call from the working loop itself, so that a hung loop gets the daemon restarted.

        Before `ready`, it gives the start more time.
        """
        now_s = time.monotonic()
        if now_s - self._fed_s >= 1.0:
            self._fed_s = now_s
            more_time = f"EXTEND_TIMEOUT_USEC={_START_EXTENSION_US}"
            self._notify("WATCHDOG=1" if self._ready else more_time)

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
