"""Follows devices over time."""

from collections.abc import Hashable, Sequence

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.survey.scans import Scan


class Tracker:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._tracks: dict[Hashable, tuple[Fix, float, float]] = {}

    def update_many(
        self, devices: Sequence[Hashable], scans: Sequence[Scan], times_s: Sequence[float]
    ) -> list[Fix]:
        """One fix per scan, in order, from that scan and the device's earlier ones."""
        fixes = self._locator.locate_many(scans)
        return [self._update(*each) for each in zip(devices, fixes, times_s, strict=True)]

    def forget(self, device: Hashable) -> None:
        self._tracks.pop(device, None)

    def _update(self, device: Hashable, fix: Fix, time_s: float) -> Fix:
        if fix.x_m is None or fix.y_m is None:
            return fix
        variance = noise = ((fix.radius_m or 6.0) / 2.15) ** 2
        last, last_variance, last_s = self._tracks.get(device, (None, 0.0, 0.0))
        if last and last[3:5] == fix[3:5] and last.x_m is not None and last.y_m is not None:
            prior = last_variance + (1.5 * (time_s - last_s)) ** 2
            gain = prior / (prior + noise)
            variance = gain * noise
            x_m, y_m = (a + gain * (b - a) for a, b in ((last.x_m, fix.x_m), (last.y_m, fix.y_m)))
            fix = fix._replace(x_m=x_m, y_m=y_m)
        self._tracks[device] = fix, variance, time_s
        return fix
