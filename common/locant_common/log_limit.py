"""A fault that goes on is logged once a minute, so that a flood cannot fill an SD card."""

import math
from collections.abc import Hashable

REPEAT_AFTER_S = 60.0  # Judged: often enough to show that a fault goes on.


class LogLimit:
    def __init__(self) -> None:
        self._logged_s: dict[Hashable, float] = {}

    def allows(self, kind: Hashable, now_s: float) -> bool:
        """Whether a line of this kind may be logged now. If so, it counts as logged."""
        if now_s - self._logged_s.get(kind, -math.inf) < REPEAT_AFTER_S:
            return False
        self._logged_s[kind] = now_s
        return True
