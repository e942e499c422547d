"""The access points that mobile collectors hear now. They are kept in memory alone."""

from collections import deque
from typing import NamedTuple

from locant.survey.sighting import Sighting
from locant.survey.sources import Kind

RECENT_S = 60.0  # A phone may scan only every 30 s.
KEPT_SIGHTINGS = 256  # Half a minute of eight collectors. It bounds the work at a busy site.
KEPT_READINGS = 100_000  # Judged: as many sightings in a mall. Some 20 MB at most.


class HeardSource(NamedTuple):
    name: str
    kind: Kind
    rss_dbm: float | None = None  # None for a fixed collector.


class HeardAccessPoints:
    def __init__(self) -> None:
        self._sightings: deque[Sighting] = deque()
        self._readings = 0

    def hear(self, sighting: Sighting) -> None:
        if sighting.mode == "mobile":
            self._sightings.append(sighting._replace(source_mhz=None))
            self._readings += len(sighting.scan)
            while len(self._sightings) > KEPT_SIGHTINGS or self._readings > KEPT_READINGS:
                self._readings -= len(self._sightings.popleft().scan)

    def strongest_first(self, now_s: float) -> list[HeardSource]:
        """By each collector's latest reading, so that one rises as a user walks up to it."""
        latest_dbm = {
            (name, sighting.device): dbm
            for sighting in self._sightings.copy()  # The main loop appends meanwhile.
            if now_s - sighting.heard_s <= RECENT_S
            for name in sighting.heard
            if (dbm := sighting.scan[name]) is not None
        }
        found: dict[str, HeardSource] = {}
        for (name, _), dbm in sorted(latest_dbm.items(), key=lambda item: -item[1]):
            found.setdefault(name, HeardSource(name, "access_point", dbm))
        return list(found.values())
