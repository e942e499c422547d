"""How often each collector misses a device that is in its range (docs/model.md, Eq. 18)."""

from collections.abc import Iterable
from dataclasses import dataclass

from locant.model.constants import TrackingConstants
from locant.survey.scans import Scan
from locant_common.readings import SILENT_DBM


@dataclass(slots=True)
class _Link:
    """One collector's hearing of one device."""

    silent_scans: int  # In a row.
    was_strong: bool = False  # Whether its last reading was strong.
    chances: float = 0.0  # Recent scans between two strong readings,
    misses: float = 0.0  # and those of them that it missed.


class CollectorMisses:
    """A collector that is busy, or between channels, misses a burst that it could have heard."""

    __slots__ = ("_constants", "_links")

    def __init__(self, constants: TrackingConstants) -> None:
        self._constants = constants
        self._links: dict[str, _Link] = {}

    def truly_silent(self, scan: Scan, collectors: Iterable[str]) -> frozenset[str]:
        """Take in a scan, and give the collectors whose silence in it is more than a miss.

        The scan leaves out the silent ones.
        """
        c, found = self._constants, []
        for name in collectors:
            if (dbm := scan.get(name, SILENT_DBM)) is None:
                continue
            if (link := self._links.get(name)) is None:
                link = self._links[name] = _Link(c.first_missed_scans)
            if dbm == SILENT_DBM:
                link.silent_scans += 1
                prior = c.miss_prior_scans
                miss_rate = (link.misses + prior * c.miss_prior) / (link.chances + prior)
                unlikely = miss_rate**link.silent_scans < c.least_miss_probability
                if unlikely or link.silent_scans >= c.longest_miss_scans:
                    found.append(name)
                continue
            strong, scans = dbm >= c.strong_dbm, link.silent_scans + 1
            # After a longer silence, the device has been away from this collector.
            if strong and link.was_strong and scans < c.longest_miss_scans:
                kept = (1 - 1 / c.miss_memory_scans) ** scans
                link.chances = kept * link.chances + scans
                link.misses = kept * link.misses + link.silent_scans
            link.silent_scans, link.was_strong = 0, strong
        return frozenset(found)
