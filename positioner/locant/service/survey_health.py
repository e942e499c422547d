"""Which sources have vanished, appeared or shifted since the survey."""

from collections import deque
from statistics import median

import numpy as np

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.service.health import MapHealth
from locant.survey.scans import Scan
from locant_common.readings import SILENT_DBM

SAMPLE_EVERY_S = 0.5  # Sources change over days, so a few fixes are enough.
SAMPLES = 30  # A verdict rests on this many of a source's latest chances to be heard.
EXPECTED_DETECTION = 0.8
CLEAR_DBM = -80.0  # Weaker sources come and go by themselves.
SHIFT_DB = 10.0  # More than a body or a door in the way.
MAX_NEW_SOURCES = 1000
ROOM_POINTS = 32  # So many of a room's scans give its mean within a dB.


class SurveyHealth:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._known = frozenset(locator.sources)
        self._sampled_s = -float("inf")
        self._gaps_db: dict[str, deque[float | None]] = {}  # None: expected, and silent.
        self._new_sources: dict[str, int] = {}  # Times heard; the one heard last is last.

    def observe(self, scan: Scan, fix: Fix, now_s: float) -> None:
        if fix.state != "located" or now_s - self._sampled_s < SAMPLE_EVERY_S:
            return
        self._sampled_s = now_s
        gaps_db: dict[str, float | None] = {}
        for source, (expected_dbm, detection) in expected_at(self._locator, fix).items():
            dbm = scan.get(source, SILENT_DBM)
            if dbm is not None and detection >= EXPECTED_DETECTION and expected_dbm >= CLEAR_DBM:
                gaps_db[source] = None if dbm == SILENT_DBM else dbm - expected_dbm
        # What all sources share is the radio's own gain. It takes three to tell who is off.
        heard_db = [gap for gap in gaps_db.values() if gap is not None]
        gain_db = median(heard_db) if len(heard_db) >= 3 else None
        for source, gap in gaps_db.items():
            shift_db = gap if gap is None else 0.0 if gain_db is None else gap - gain_db
            self._gaps_db.setdefault(source, deque(maxlen=SAMPLES)).append(shift_db)
        for source, dbm in scan.items():
            if dbm is not None and dbm >= CLEAR_DBM and source not in self._known:
                self._new_sources[source] = self._new_sources.pop(source, 0) + 1
                if len(self._new_sources) > MAX_NEW_SOURCES:
                    del self._new_sources[next(iter(self._new_sources))]

    def report(self) -> MapHealth:
        heard_db = {
            source: [gap for gap in gaps if gap is not None]
            for source, gaps in sorted(self._gaps_db.items())
            if len(gaps) == SAMPLES
        }
        shifts_db = {
            source: median(gaps) for source, gaps in heard_db.items() if len(gaps) > SAMPLES / 2
        }
        return MapHealth(
            sources=len(self._known),
            vanished=[source for source, gaps in heard_db.items() if not gaps],
            appeared=sorted(
                source for source, count in self._new_sources.items() if count >= SAMPLES
            ),
            shifted_db={s: round(db, 1) for s, db in shifts_db.items() if abs(db) >= SHIFT_DB},
        )


def expected_at(locator: Locator, fix: Fix) -> dict[str, tuple[float, float]]:
    """The dBm and detection probability of the sources at a fix's nearest point, or over its room.

    Empty for the published methods, whose maps do not tell a weak source from a rare one.
    """
    if not (model := locator.model):
        return {}
    places = model.places
    there = ((places.floors == fix.floor) & (places.buildings == fix.building))[places.level]
    if fix.x_m is None or fix.y_m is None:
        points = np.flatnonzero(there & (places.rooms == fix.room)[places.room])
        points = points[:: len(points) // ROOM_POINTS + 1]
    else:
        distances_m = np.hypot(*(places.xy_m - (fix.x_m, fix.y_m)).T)
        points = np.array([np.where(there & places.has_coordinates, distances_m, np.inf).argmin()])
    mean_dbm, _, detection, _ = model.fingerprints(points)
    heard = detection.sum(axis=0)
    return {
        model.sources[each].name: (
            float(mean_dbm[:, each] @ detection[:, each] / heard[each]),
            float(heard[each] / len(points)),
        )
        for each in np.flatnonzero(heard > 0)
    }
