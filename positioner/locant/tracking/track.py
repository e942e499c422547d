"""One device's track: which fixes to believe, and what to make of them."""

from math import sqrt

from locant.matching.fix import Fix
from locant.tracking.candidates import Candidates
from locant.tracking.motion import Motion
from locant.tracking.rooms import DOUBTFUL

RADIUS_PER_SIGMA = 2.146  # The circle that holds nine tenths of a round Gaussian.
USUAL_RADIUS_M = 10.0  # For methods that give none. The gaits cover a wide range around it.
STALE_S = 15.0  # After this, a device may be anywhere on any floor, and no fix is doubted.

_GATE = 25.0  # A fix is a jump beyond this many variances: five standard deviations.
_RUN_M_S = 1.2  # Along each axis; movement that the gate always allows for.
_WAY_BACK = 4  # Fixes for which a jump can be taken back at once.


class Track:
    """A jump, or another floor, is believed when two fixes in a row show it.

    The room stays each scan's own. `SteadyRoom` counts fixes as separate evidence, and would flap
    if smoothing turned one wrong room into a run of them.
    """

    def __init__(self, fix: Fix, place_m: complex, time_s: float) -> None:
        self.time_s = time_s
        self._before: tuple[Fix, complex] | None = None  # Where it was before a recent jump.
        self._start(fix, place_m)

    def _start(self, fix: Fix, place_m: complex) -> Fix:
        self._error_m2, self._scatter_m2 = _error_m2(fix), 0.0
        self._motion = Motion(place_m, self._error_m2)
        self._last, self._fixes, self._doubt = fix, 1, False
        return fix

    def update(self, fix: Fix, candidates: Candidates, time_s: float) -> Fix:
        gap_s, self.time_s = max(time_s - self.time_s, 0.0), time_s
        motion, last, error_m2 = self._motion, self._last, _error_m2(fix)
        motion.predict(gap_s)
        place_m = candidates.place_m
        apart_m = abs(place_m - motion.place_m)
        allowed_m2 = motion.variance_m2 + max(error_m2, self._error_m2) + _RUN_M_S**2 * gap_s
        far = apart_m**2 > _GATE * allowed_m2
        odd = far or _level(fix) != _level(last)
        if odd and (self._doubt or gap_s > STALE_S or self._unsettled(fix, place_m)):
            self._before = last, motion.place_m
            if far or gap_s > STALE_S:
                return self._start(fix, place_m)
            self._fixes, odd = 1, False  # Up or down the stairs: the motion goes on.
        self._doubt = odd
        if odd and last.confidence:  # The device may have gone there, and the fix must say so.
            last = last._replace(confidence=min(last.confidence, DOUBTFUL))
        if far:
            return self._at(last, last.radius_m and max(last.radius_m, apart_m))

        self._fixes += 1
        motion.correct(candidates, error_m2)
        variance_m2 = self._left_m2(error_m2, abs(place_m - motion.place_m) ** 2 / 2)
        radius_m = fix.radius_m and RADIUS_PER_SIGMA * sqrt(variance_m2)
        self._last = self._at(last if odd else fix, radius_m)
        return self._last

    def _left_m2(self, error_m2: float, scatter_m2: float) -> float:
        """The tracked place's variance: the fixes' own, less what tracking takes out.

        That shows as their scatter about the track. Where errors persist there is none, and the
        circle stays as wide as a single fix's. The factors are fitted to nine in ten.
        """
        self._error_m2 += (error_m2 - self._error_m2) / min(self._fixes, 5)
        self._scatter_m2 += (scatter_m2 - self._scatter_m2) / min(self._fixes, 10)
        least_m2 = 0.2 * self._error_m2 + 0.6 * self._motion.variance_m2
        return max(self._error_m2 - 2 * self._scatter_m2, least_m2)

    def _unsettled(self, fix: Fix, place_m: complex) -> bool:
        """Whether the track rests on one scan, or on a recent jump that this fix takes back."""
        if self._before is None:
            return self._fixes == 1
        if self._fixes > _WAY_BACK:
            return False
        before, before_m = self._before
        nearer = abs(place_m - before_m) < abs(place_m - self._motion.place_m)
        return _level(fix) == _level(before) and (nearer or _level(fix) != _level(self._last))

    def _at(self, fix: Fix, radius_m: float | None) -> Fix:
        place_m = self._motion.place_m
        return Fix("located", place_m.real, place_m.imag, *fix[3:6], radius_m, fix.confidence)


def _level(fix: Fix) -> tuple[str | None, str | None]:
    return fix.building, fix.floor


def _error_m2(fix: Fix) -> float:
    return ((fix.radius_m or USUAL_RADIUS_M) / RADIUS_PER_SIGMA) ** 2
