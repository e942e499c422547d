"""Follows devices over time."""

from collections.abc import Hashable, Sequence

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.survey.scans import Scan, Scans
from locant.tracking.candidates import CandidateMaker
from locant.tracking.track import Track

# Nothing is left of a track by now. A clock that is set back by as much starts one anew, too.
_LOST_S = 600.0


class Tracker:
    """Keeps a few numbers per device, whatever the size of the site."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._candidates = CandidateMaker(locator.places)
        self._tracks: dict[Hashable, Track] = {}

    def update_many(
        self, devices: Sequence[Hashable], scans: Scans | Sequence[Scan], times_s: Sequence[float]
    ) -> list[Fix]:
        """One fix per scan, in order, from that scan and the device's earlier ones.

        A fix that is unknown, or has no coordinates, is passed on as it is.
        """
        matches = self._locator.match(scans)
        evidence = self._candidates.each(matches)
        fixes = []
        for device, fix, candidates, time_s in zip(
            devices, matches.fixes, evidence, times_s, strict=True
        ):
            if fix.x_m is not None:
                track = self._tracks.get(device)
                if track and abs(time_s - track.time_s) < _LOST_S:
                    fix = track.update(fix, candidates, float(time_s))
                else:
                    self._tracks[device] = Track(fix, candidates.place_m, float(time_s))
            fixes.append(fix)
        return fixes

    def forget(self, device: Hashable) -> None:
        self._tracks.pop(device, None)
