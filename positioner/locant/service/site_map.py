"""One mode's map as the service uses it: a locator, its tracker, and the sources' channels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.operations.maps import site_locator
from locant.service.survey_health import SurveyHealth
from locant.storage.site import Site
from locant.survey.layout import Room
from locant.survey.scans import Scan
from locant.survey.sighting import Sighting
from locant.tracking.drawn_rooms import DrawnRooms
from locant.tracking.tracker import Tracker
from locant_common.readings import Mode, source_key

_CHANNEL_PLANS_KEPT = 256


@dataclass(frozen=True, slots=True)
class BuiltMap:
    locator: Locator
    source_mhz: Mapping[str, int]
    rooms: frozenset[str]
    drawn: Sequence[Room] = ()


def build_maps(path: Path, method: str) -> dict[Mode, BuiltMap]:
    site = Site(path)
    facts = (site.surveys.source_mhz(), site.room_names(), site.layout.rooms())
    return {
        mode: BuiltMap(site_locator(site, mode, method), *facts) for mode in site.surveys.modes()
    }


class SiteMap:
    def __init__(self, built: BuiltMap, *, track: bool) -> None:
        self._locator = built.locator
        self._tracker = Tracker(built.locator) if track else None
        self._drawn = DrawnRooms(built.drawn) if built.drawn else None
        self.sources = list(built.locator.sources)
        self.health = SurveyHealth(built.locator)
        # Windows add to this, since an imported table does not know its sources' channels.
        self._source_mhz = {source: built.source_mhz.get(source) for source in self.sources}
        surveyed = Counter(mhz for mhz in self._source_mhz.values() if mhz)
        self.frequencies_mhz = [mhz for mhz, _ in surveyed.most_common()]
        self._unmeasured: dict[frozenset[int], dict[str, None]] = {}

    def locate(self, sightings: Sequence[Sighting], times_s: Sequence[float]) -> list[Fix]:
        scans = [self._scan(sighting) for sighting in sightings]
        if self._tracker:
            devices = [sighting.device for sighting in sightings]
            fixes = self._tracker.update_many(devices, scans, times_s)
        else:
            fixes = list(self._locator.locate_many(scans))
        for sighting, scan, fix in zip(sightings, scans, fixes, strict=True):
            self.health.observe(scan, fix, sighting.heard_s)
        return self._drawn.applied_to(fixes) if self._drawn else fixes

    def forget(self, device: str) -> None:
        if self._tracker:
            self._tracker.forget(device)

    def _scan(self, sighting: Sighting) -> Scan:
        """The sighting's readings, with the sources that it could not have heard as None."""
        if sighting.mode == "fixed":
            heard = {source_key(name): dbm for name, dbm in sighting.scan.items()}
            return {**dict.fromkeys(self.sources), **heard}
        for name, mhz in (sighting.source_mhz or {}).items():
            source = source_key(name)
            if self._source_mhz.get(source, mhz) != mhz:
                self._source_mhz[source] = mhz
                self._unmeasured.clear()
        if not sighting.frequencies_mhz:
            return sighting.scan
        visited = frozenset(sighting.frequencies_mhz)
        unmeasured = self._unmeasured.get(visited)
        if unmeasured is None:
            if len(self._unmeasured) >= _CHANNEL_PLANS_KEPT:
                self._unmeasured.clear()
            unmeasured = self._unmeasured[visited] = {
                source: None
                for source, mhz in self._source_mhz.items()
                if mhz and mhz not in visited
            }
        return {**unmeasured, **sighting.scan}
