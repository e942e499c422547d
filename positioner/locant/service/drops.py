"""Counting what is thrown away, and saying so without flooding the log."""

import logging
from collections import Counter
from typing import Literal

log = logging.getLogger(__name__)

Reason = Literal[
    "malformed", "impossible", "missed", "repeated", "stale", "clash", "limit", "overload"
]

LOG_EVERY_S = 60.0  # For each reason, so that a flood cannot fill an SD card with its log.


class Drops:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._logged_s: dict[Reason, float] = {}

    def add(self, reason: Reason, what: str, now_s: float, count: int = 1) -> None:
        self.counts[reason] += count
        if now_s - self._logged_s.get(reason, -LOG_EVERY_S) >= LOG_EVERY_S:
            self._logged_s[reason] = now_s
            log.warning("Dropped %.400s (%s: %d so far)", what, reason, self.counts[reason])
