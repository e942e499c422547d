"""A phone's learning posts, gathered into survey runs that can be undone."""

import threading
from dataclasses import dataclass

from locant.storage.site import Site
from locant.survey.scans import Scans
from locant.survey.sighting import Sighting
from locant_common.errors import LocantError

# FIND3's own guide surveys a room for this long. After it, learning was surely left on.
LEARNING_S = 1800.0
PAUSE_S = 300.0  # Android lets an app scan every 30 s. After this much silence, a new run begins.


@dataclass(slots=True)
class _Sitting:
    started_s: float
    heard_s: float
    room: str  # As the site spells it.
    run: int | None = None


class Learning:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._lock = threading.Lock()
        self._sittings: dict[tuple[str, str], _Sitting] = {}

    def learn(self, sighting: Sighting, room: str) -> None:
        """Store a scan. When this returns, it is on the disk."""
        now_s, surveys = sighting.heard_s, self._site.surveys
        with self._lock:
            sittings = {
                k: each for k, each in self._sittings.items() if now_s - each.heard_s < PAUSE_S
            }
            key = (sighting.device, room)
            sitting = sittings.get(key) or _Sitting(now_s, now_s, self._site.room_name(room))
            sitting.heard_s = now_s
            self._sittings = {**sittings, key: sitting}
            if now_s - sitting.started_s > LEARNING_S:
                raise LocantError(
                    f"Learning {room!r} ended by itself after {LEARNING_S / 60:.0f} minutes. "
                    "To learn more, switch to tracking and back."
                )
            time_s = round(now_s - sitting.started_s, 3)
            scans = Scans.from_dicts(
                [sighting.scan], device=sighting.device, room=sitting.room, time_s=time_s
            )
            try:
                sitting.run = surveys.record(sitting.run, "mobile", scans)
            except LocantError:
                if sitting.run is None or any(run.id == sitting.run for run in surveys.runs()):
                    raise
                sitting.run = surveys.record(None, "mobile", scans)  # The user has deleted it.

    def end(self, device: str) -> None:
        if any(its_device == device for its_device, _ in self._sittings):
            with self._lock:
                self._sittings = {k: each for k, each in self._sittings.items() if k[0] != device}
