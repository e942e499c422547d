"""Where windows go. Without a broker, that is standard output."""

import itertools
import secrets
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from locant_collector.status import RadioStatus
from locant_common.messages import Listen, Window, encode


class Sink(ABC):
    """Numbers the windows and passes them on. Its owner calls poll() instead of sleeping."""

    def __init__(self) -> None:
        self.boot = secrets.token_hex(4)
        self.radio_status = RadioStatus()
        self.on_listen: Callable[[Listen], None] = lambda _: None
        self._seq = itertools.count()

    def send(self, window: Window) -> None:
        window.boot, window.seq = self.boot, next(self._seq)
        self._deliver(window)

    @property
    def pending(self) -> int:
        """How many windows have not yet arrived."""
        return 0

    def connect(self) -> None:  # noqa: B027
        """Wait until windows can go and the `listen` message is in, or raise LocantError."""

    def poll(self, timeout_s: float) -> None:
        if timeout_s:  # Even a sleep of no time gives the processor away.
            time.sleep(timeout_s)

    def close(self) -> None:  # noqa: B027
        """Disconnect, and report that the collector is offline."""

    @abstractmethod
    def _deliver(self, window: Window) -> None: ...


class Printer(Sink):
    """JSON lines."""

    def _deliver(self, window: Window) -> None:
        sys.stdout.buffer.write(encode(window) + b"\n")
        sys.stdout.buffer.flush()
