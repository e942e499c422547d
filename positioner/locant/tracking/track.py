"""One device's track: which fixes to believe, and how far (docs/model.md, Eq. 22 and Eq. 23)."""

from dataclasses import dataclass
from math import expm1, hypot, sqrt
from typing import Literal, NamedTuple

from locant.matching.fix import RADIUS_PER_SD, Fix, fix_of_fields
from locant.model.constants import TrackingConstants
from locant.survey.scans import Floats

_LEAST_GAP_S = 1e-3  # For scans with one time, or out of order.

# What the position filter is to do with a scan.
Action = Literal["start", "correct", "skip"]


class Step(NamedTuple):
    """One scan, as its track took it."""

    action: Action
    gap_s: float  # Since the last scan that was not skipped.
    jumped: bool  # Whether a far fix, or one on another floor, was believed.
    own_m: complex  # The scan's own fix,
    variance_m2: float  # and the variance of its error along each axis.


@dataclass(slots=True, eq=False)
class Track:
    """A jump, or another floor, is believed when two fixes in a row show it."""

    _constants: TrackingConstants
    state: Floats | None = None  # The position filter's, packed.
    last: Fix | None = None  # The tracked fix of the last scan that was not skipped.
    _fixes: int = 0  # Since the start, or the last change of level.
    _doubting: bool = False  # Whether the last scan was skipped.
    _seen_s: float = 0.0
    _used_s: float = 0.0
    _filtered_m: complex = 0j
    _velocity_m_s: complex = 0j
    _own_m: complex = 0j  # The last scan's own fix,
    _step_m: complex = 0j  # and the step to it.
    _error_m2: float = 0.0  # The mean variance of the scans' own fixes,
    _white_m2: float = 0.0  # and the part of it that is new with each scan.
    _scatter_m2: float = 0.0  # What stands for the variance of a fix without a radius.

    def admit(self, fix: Fix, time_s: float) -> Step:
        """Eq. 22, for a fix with coordinates."""
        c, last, since_s, own_m = self._constants, self.last, time_s - self._seen_s, position_m(fix)
        gap_s, self._seen_s = max(time_s - self._used_s, _LEAST_GAP_S), time_s
        variance_m2 = ((fix.radius_m or c.default_radius_m) / RADIUS_PER_SD) ** 2
        if self._scatter_m2 and not fix.radius_m:
            variance_m2 = self._scatter_m2
        action: Action = "start"
        if last and abs(since_s) < c.lost_s:
            allowed_m2 = max(variance_m2, self._error_m2) + c.running_m2_s * gap_s
            far = abs(own_m - self._filtered_m) > c.gate_sd * sqrt(allowed_m2)
            if not far and fix.floor == last.floor and fix.building == last.building:
                action = "correct"
            elif not (self._doubting or self._fixes == 1 or since_s > c.stale_s):
                self._doubting = True
                return Step("skip", gap_s, False, own_m, variance_m2)
            elif not far and since_s <= c.stale_s:  # Up or down the stairs: the motion goes on.
                action, self._fixes = "correct", 0
        self._fixes = 1 if action == "start" else self._fixes + 1
        self._used_s, self._doubting = time_s, False
        return Step(action, gap_s, self._fixes == 1, own_m, variance_m2)

    def moved_to(self, filtered_m: complex, fix: Fix, step: Step) -> Fix:
        """Eq. 23: the fix at the filter's position, led by its velocity, with its new radius."""
        c, gap_s = self._constants, step.gap_s
        if step.jumped:
            self._velocity_m_s = 0j
        else:
            latest_m_s = (filtered_m - self._filtered_m) / gap_s
            self._velocity_m_s -= expm1(-gap_s / c.velocity_s) * (latest_m_s - self._velocity_m_s)
        self._filtered_m, at_m = filtered_m, filtered_m + c.lead_s * self._velocity_m_s
        self._error_m2 += (step.variance_m2 - self._error_m2) / min(self._fixes, c.error_scans)
        step_m = 0j if step.jumped else step.own_m - self._own_m
        radius_m = None
        if fix.radius_m:
            radius_m = self._radius_m(step_m, abs(step.own_m - at_m), step.jumped)
        elif self._fixes > 2:
            self._learn_scatter(step_m, step.variance_m2)
        self._own_m, self._step_m = step.own_m, step_m
        fields = ("located", at_m.real, at_m.imag, fix.floor, fix.building, fix.room, radius_m)
        self.last = fix_of_fields(fields + fix[len(fields) :])
        return self.last

    def held_against(self, fix: Fix) -> Fix:
        """The last fix, for a scan that was skipped. It says that the device may have gone."""
        last, doubtful = self.last or fix, self._constants.doubtful_confidence
        jump_m = abs(position_m(fix) - position_m(last))
        return last._replace(
            radius_m=last.radius_m and max(last.radius_m, hypot(jump_m, fix.radius_m or 0)),
            confidence=last.confidence and min(last.confidence, doubtful),
        )

    def _radius_m(self, step_m: complex, lag_m: float, jumped: bool) -> float:
        """Tracking removes only the part of the error that is new with each scan.

        That part makes successive steps between fixes point back and forth, as movement does not.
        """
        c, error_m2 = self._constants, self._error_m2
        latest_m2 = max(-error_m2, min(-(step_m * self._step_m.conjugate()).real / 2, error_m2))
        self._white_m2 += (latest_m2 - self._white_m2) / c.white_error_scans
        removed_m2 = 0.0 if jumped else c.white_error_share * max(self._white_m2, 0)
        left_m2 = max(error_m2 - removed_m2, c.least_variance_share * error_m2)
        return RADIUS_PER_SD * sqrt(left_m2 + max(lag_m * lag_m / 2 - removed_m2, 0))

    def _learn_scatter(self, step_m: complex, before_m2: float) -> None:
        """The second difference of white errors has six times their variance along each axis."""
        c = self._constants
        scatter_m2 = c.variance_per_scatter * abs(step_m - self._step_m) ** 2 / 12
        scatter_m2 = min(max(scatter_m2, c.least_variance_m2), c.most_scatter_growth * before_m2)
        self._scatter_m2 = before_m2 + (scatter_m2 - before_m2) / c.white_error_scans


def position_m(fix: Fix) -> complex:
    return complex(fix.x_m or 0, fix.y_m or 0)
