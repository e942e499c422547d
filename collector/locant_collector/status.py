"""How a collector is, and whether another one goes by its name."""

import logging
from typing import NamedTuple

from locant_common.messages import CollectorStatus
from locant_common.seniority import started_later

log = logging.getLogger(__name__)

DEAF_AFTER_S = 10.0  # A hundred beacons.
DUPLICATE_GONE_S = 10.0  # Three missed reports.


class RadioStatus(NamedTuple):
    """The radio's side of the status. A problem means deaf."""

    radio: str | None = None
    frames: int = 0
    dropped_frames: int = 0
    problem: str | None = None


class DuplicateNames:
    """Watches our own status topic. Of two collectors with one name, the later one holds back."""

    def __init__(self, name: str, boot: str, started_s: float) -> None:
        self._name, self._boot, self._started_s = name, boot, started_s
        self._clash_until_s = self._yield_until_s = float("-inf")

    def hear(self, status: CollectorStatus, now_s: float) -> bool:
        """Take a live status that is not our latest, and say whether ours must go out at once."""
        if status.state == "offline":  # A will, which has just overwritten our retained status.
            return True
        news = self.problem(now_s) is None
        self._clash_until_s = now_s + DUPLICATE_GONE_S
        if status.uptime_s is not None and started_later(
            self._boot, now_s - self._started_s, status.boot or "", status.uptime_s
        ):
            self._yield_until_s = self._clash_until_s
        if news:
            log.error("%s", self.problem(now_s))
        return news

    def must_yield(self, now_s: float) -> bool:
        return now_s < self._yield_until_s

    def problem(self, now_s: float) -> str | None:
        if now_s >= self._clash_until_s:
            return None
        return (
            f"Name clash: two collectors are called {self._name!r}, and the one that started "
            "later sends no windows. Give each its own --name."
        )
