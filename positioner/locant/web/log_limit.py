"""A bound on what clients can make the web server log."""

import logging
import time
from collections.abc import Callable

REPEAT_AFTER_S = 60.0  # Judged: often enough to show that a fault goes on.


class OncePerMinute(logging.Filter):
    """Passes one record a minute from each line of code."""

    def __init__(self, clock_s: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._clock_s = clock_s
        self._logged_s: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        line, now_s = (record.pathname, record.lineno), self._clock_s()
        if line in self._logged_s and now_s - self._logged_s[line] < REPEAT_AFTER_S:
            return False
        self._logged_s[line] = now_s
        return True
