"""Counting what is thrown away, and saying so without flooding the log."""

import logging
from collections import Counter
from typing import Literal

from locant_common.log_limit import LogLimit

log = logging.getLogger(__name__)

Reason = Literal[
    "malformed", "impossible", "missed", "repeated", "stale", "clash", "limit", "overload"
]


class Drops:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._log_limit = LogLimit()

    def add(self, reason: Reason, what: str, now_s: float, count: int = 1) -> None:
        self.counts[reason] += count
        if self._log_limit.allows(reason, now_s):
            log.warning("Dropped %.400s (%s: %d so far)", what, reason, self.counts[reason])
