"""A bound on what clients can make the web server log."""

import logging
import time
from collections.abc import Callable

from locant_common.log_limit import LogLimit


class OncePerMinute(logging.Filter):
    """Passes one record a minute from each line of code."""

    def __init__(self, clock_s: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._clock_s = clock_s
        self._limit = LogLimit()

    def filter(self, record: logging.LogRecord) -> bool:
        return self._limit.allows((record.pathname, record.lineno), self._clock_s())
