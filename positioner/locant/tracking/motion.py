"""Where a device is and how it moves: Kalman filters for a few gaits, weighed as they predict.

This is the interacting multiple model filter. Places and velocities are complex numbers, x + iy,
and errors are the same in every direction, so a step is a little plain arithmetic.
"""

from math import exp
from typing import NamedTuple


class Gait(NamedTuple):
    share: float  # Of the time, over all devices.
    speed_m_s: float  # Typical, along each axis.
    course_s: float  # How long a velocity lasts.
    drift_m2_s: float  # Movement that no velocity foretells.
    jitter: float  # The share of a fix's error variance that is new with each scan.


GAITS = (
    Gait(0.07, 0.0, 1.0, 0.003, 0.5),  # Still.
    Gait(0.35, 0.25, 30.0, 0.04, 0.5),  # A cart, or a stroll.
    Gait(0.29, 1.2, 3.0, 0.1, 0.75),  # A walk.
    # Errors that persist from scan to scan cannot be averaged away, and smoothing would only add
    # lag. This gait predicts such fixes best, and follows them closely.
    Gait(0.29, 1.2, 3.0, 0.1, 0.03),
)
GAIT_LASTS_S = 50.0
_FREEDOM = 6.0  # Of Student's t: fixes stray far more often than a Gaussian allows.

# A gait's chance, place and velocity; then the place's variance, the covariance, the velocity's.
_Belief = tuple[float, complex, complex, float, float, float]


class Motion:
    """Variances are along one axis."""

    __slots__ = ("_beliefs", "place_m", "variance_m2")

    def __init__(self, place_m: complex, error_m2: float) -> None:
        self._believe(
            [(g.share, place_m, 0j, g.jitter * error_m2, 0.0, g.speed_m_s**2) for g in GAITS]
        )

    def predict(self, gap_s: float) -> None:
        # A device that changes gait starts the new one from what all the gaits believe.
        velocity = sum([belief[0] * belief[2] for belief in self._beliefs], 0j)
        all_pv = all_vv = 0.0
        for chance, p, v, _, pv, vv in self._beliefs:
            v -= velocity
            all_pv += chance * (pv + ((p - self.place_m) * v.conjugate()).real / 2)
            all_vv += chance * (vv + abs(v) ** 2 / 2)
        still = self._beliefs[0][0]
        change = 1 - exp(-max(gap_s, 1e-3) / GAIT_LASTS_S)
        beliefs = []
        for gait, (chance, p, v, pp, pv, vv) in zip(GAITS, self._beliefs, strict=True):
            share, speed, course_s, drift, _ = gait
            chance += change * (share - chance)
            new = change * share / chance
            dp, dv, both = self.place_m - p, velocity - v, new * (1 - new) / 2
            p += new * dp
            pp += new * (self.variance_m2 - pp) + both * abs(dp) ** 2 + drift * gap_s
            if speed:
                v += new * dv
                pv += new * (all_pv - pv) + both * (dp * dv.conjugate()).real
                vv += new * (all_vv + still * speed * speed - vv) + both * abs(dv) ** 2
                # The velocity fades and is renewed at random: an Ornstein-Uhlenbeck process.
                kept = exp(-gap_s / course_s)
                reach_s, spread = course_s * (1 - kept), speed * speed * course_s
                pp += reach_s * (2 * pv + reach_s * vv) + spread * (
                    2 * gap_s - reach_s * (3 - kept)
                )
                pv = kept * (pv + reach_s * vv) + spread * (1 - kept) ** 2
                vv = kept * kept * vv + speed * speed * (1 - kept * kept)
                p, v = p + reach_s * v, kept * v
            beliefs.append((chance, p, v, pp, pv, vv))
        self._believe(beliefs)

    def correct(self, place_m: complex, error_m2: float) -> None:
        beliefs = []
        for gait, (chance, p, v, pp, pv, vv) in zip(GAITS, self._beliefs, strict=True):
            miss, noise = place_m - p, gait.jitter * error_m2
            surprise = 1 + abs(miss) ** 2 / ((pp + noise) * _FREEDOM)
            chance *= surprise ** (-_FREEDOM / 2 - 1) / (pp + noise)
            total = pp + noise * max(1.0, surprise * _FREEDOM / (_FREEDOM + 2))
            gain, push = pp / total, pv / total
            p, v = p + gain * miss, v + push * miss
            beliefs.append((chance, p, v, pp * (1 - gain), pv * (1 - gain), vv - push * pv))
        total = sum([belief[0] for belief in beliefs])
        self._believe([(c / total, p, v, pp, pv, vv) for c, p, v, pp, pv, vv in beliefs])

    def _believe(self, beliefs: list[_Belief]) -> None:
        self._beliefs = beliefs
        place_m, variance_m2 = 0j, 0.0
        for chance, p, _, _, _, _ in beliefs:
            place_m += chance * p
        for chance, p, _, pp, _, _ in beliefs:
            variance_m2 += chance * (pp + abs(p - place_m) ** 2 / 2)
        self.place_m, self.variance_m2 = place_m, variance_m2
