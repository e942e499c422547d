"""One device's track: which fixes to believe, and how far (docs/model.md, Eqs. 22 and 23)."""

from math import expm1, hypot, sqrt
from typing import Literal, NamedTuple

from locant.matching.fix import RADIUS_PER_SD, Fix
from locant.model.constants import TrackingConstants
from locant.survey.scans import Floats

_LEAST_GAP_S = 1e-3  # For scans with one time, or out of order.

# What the position filter is to do with a scan.
Action = Literal["start", "correct", "skip"]


class Step(NamedTuple):
    """What one scan did to a track."""

    action: Action
    gap_s: float  # Since the last scan that was not skipped.
    jumped: bool  # Whether a far fix, or one on another floor, was believed.


class Track:
    """A jump, or another floor, is believed when two fixes in a row show it."""

    __slots__ = (
        "_constants",
        "_doubting",
        "_error_m2",
        "_filtered_m",
        "_fixes",
        "_own_m",
        "_scatter_m2",
        "_seen_s",
        "_step_m",
        "_used_s",
        "_velocity_m_s",
        "_white_m2",
        "last",
        "state",
    )

    def __init__(self, constants: TrackingConstants) -> None:
        self._constants = constants
        self.state: Floats | None = None  # The position filter's, packed.
        self.last: Fix | None = None  # The tracked fix of the last scan that was not skipped.
        self._seen_s = self._used_s = self._error_m2 = self._white_m2 = 0.0
        self._own_m = self._step_m = 0j  # The last scan's own fix, and the step to it.
        self._scatter_m2 = (constants.default_radius_m / RADIUS_PER_SD) ** 2
        self._filtered_m = self._velocity_m_s = 0j
        self._fixes, self._doubting = 0, False

    def variance_m2(self, fix: Fix) -> float:
        """Of a fix's error along each axis: by its radius, or else by how the fixes scatter."""
        return (fix.radius_m / RADIUS_PER_SD) ** 2 if fix.radius_m else self._scatter_m2

    def admit(self, fix: Fix, time_s: float) -> Step:
        """Eq. 22, for a fix with coordinates."""
        c, last, since_s = self._constants, self.last, time_s - self._seen_s
        gap_s, self._seen_s = max(time_s - self._used_s, _LEAST_GAP_S), time_s
        action: Action = "start"
        if last and abs(since_s) < c.lost_s:
            allowed_m2 = max(self.variance_m2(fix), self._error_m2) + c.running_m2_s * gap_s
            far = abs(position_m(fix) - position_m(last)) ** 2 > c.gate_sd**2 * allowed_m2
            if not far and (fix.floor, fix.building) == (last.floor, last.building):
                action = "correct"
            elif not (self._doubting or self._fixes == 1 or since_s > c.stale_s):
                action = "skip"
            elif not far and since_s <= c.stale_s:  # Up or down the stairs: the motion goes on.
                action, self._fixes = "correct", 0
        self._doubting = action == "skip"
        if action != "skip":
            self._used_s, self._fixes = time_s, 1 if action == "start" else self._fixes + 1
        return Step(action, gap_s, jumped=self._fixes == 1 and action != "skip")

    def moved_to(self, filtered_m: complex, fix: Fix, gap_s: float) -> Fix:
        """The fix at the filter's position, led by its velocity and with its radius (Eq. 23)."""
        c = self._constants
        if self._fixes == 1:
            self._velocity_m_s = 0j
        else:
            latest_m_s = (filtered_m - self._filtered_m) / gap_s
            self._velocity_m_s += -expm1(-gap_s / c.velocity_s) * (latest_m_s - self._velocity_m_s)
        self._filtered_m, tracked_m = filtered_m, filtered_m + c.lead_s * self._velocity_m_s
        radius_m = self._radius_m(tracked_m, fix)
        moved = ("located", tracked_m.real, tracked_m.imag, *fix[3:6], radius_m, *fix[7:])
        self.last = tuple.__new__(Fix, moved)  # Thrice as fast as Fix(...).
        return self.last

    def _radius_m(self, tracked_m: complex, fix: Fix) -> float | None:
        """Tracking removes only the part of the error that is new with each scan.

        That part makes successive steps between fixes point back and forth, as movement does not.
        """
        c, own_m = self._constants, position_m(fix)
        self._error_m2 += (self.variance_m2(fix) - self._error_m2) / min(self._fixes, c.error_scans)
        step_m = own_m - self._own_m if self._fixes > 1 else 0j
        white_m2 = -(step_m * self._step_m.conjugate()).real / 2
        white_m2 = max(-self._error_m2, min(white_m2, self._error_m2))
        self._white_m2 += (white_m2 - self._white_m2) / c.white_error_scans
        if not fix.radius_m and self._fixes > 2:
            # The second difference of white errors has six times their variance along each axis.
            scatter_m2 = c.variance_per_scatter * abs(step_m - self._step_m) ** 2 / 12
            scatter_m2 = min(max(scatter_m2, c.least_variance_m2), c.gate_sd * self._scatter_m2)
            self._scatter_m2 += (scatter_m2 - self._scatter_m2) / c.white_error_scans
        self._own_m, self._step_m = own_m, step_m
        removed_m2 = c.white_error_share * max(self._white_m2, 0) * (self._fixes > 1)
        left_m2 = max(self._error_m2 - removed_m2, c.least_variance_share * self._error_m2)
        lag_m2 = max(abs(own_m - tracked_m) ** 2 / 2 - removed_m2, 0)
        return fix.radius_m and RADIUS_PER_SD * sqrt(left_m2 + lag_m2)

    def held_against(self, fix: Fix) -> Fix:
        """The last fix, for a scan that was skipped. It says that the device may have gone."""
        last = self.last or fix
        jump_m = abs(position_m(fix) - position_m(last))
        return last._replace(
            radius_m=last.radius_m and max(last.radius_m, hypot(jump_m, fix.radius_m or 0)),
            confidence=last.confidence
            and min(last.confidence, self._constants.doubtful_confidence),
        )


def position_m(fix: Fix) -> complex:
    return complex(fix.x_m or 0, fix.y_m or 0)
