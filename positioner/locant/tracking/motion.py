"""Where a device is and how it moves: Kalman filters for a few gaits, weighed as they predict.

This is the interacting multiple model filter. Places and velocities are complex numbers, x + iy,
and errors are the same in every direction, so a step is a little plain arithmetic.
"""

from math import exp
from typing import NamedTuple

from locant.tracking.candidates import Candidates


class Gait(NamedTuple):
    share: float  # Of the time, over all devices.
    speed_m_s: float  # Typical, along each axis.
    course_s: float  # How long a velocity lasts.
    drift_m2_s: float  # Movement that no velocity foretells.
    jitter: float  # The share of a fix's error variance that is new with each scan.


GAITS = (
    Gait(0.02, 0.0, 1.0, 0.002, 0.3),  # Still.
    Gait(0.3, 0.09, 23.0, 0.035, 0.3),  # A cart, or pottering about.
    Gait(0.2, 0.8, 9.0, 0.035, 0.34),  # A walk.
    # Errors that persist from scan to scan cannot be averaged away, and smoothing would only add
    # lag. This last gait predicts such fixes best, and follows them closely.
    Gait(0.48, 0.8, 9.0, 0.035, 0.006),
)
GAIT_LASTS_S = 450.0
_FREEDOM = 8.0  # Of Student's t: fixes stray more often than a Gaussian allows.
# Candidates that the prior cannot tell apart leave the place open. The next scan is likely to
# bring the same ones, and no news, so their spread counts more than once.
_SPREAD_COUNTS = 2.3
_BLUR = 0.75  # Of the jitter, around each candidate. Their own spread makes up the rest.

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

    def correct(self, candidates: Candidates, error_m2: float) -> None:
        """The fix weighs the gaits; each then moves to the candidates near its own prediction."""
        chances, priors = [], []
        for gait, (chance, p, _, pp, _, _) in zip(GAITS, self._beliefs, strict=True):
            noise = gait.jitter * error_m2
            surprise = 1 + abs(candidates.place_m - p) ** 2 / ((pp + noise) * _FREEDOM)
            chances.append(chance * surprise ** (-_FREEDOM / 2 - 1) / (pp + noise))
            priors.append((p, pp + _BLUR * noise))
        seen = [*candidates.seen_from(priors[:-1]), (candidates.place_m, 0.0)]
        total, beliefs = sum(chances), []
        for chance, (_, p, v, pp, pv, vv), (_, expected), (place_m, spread) in zip(
            chances, self._beliefs, priors, seen, strict=True
        ):
            gain, push, miss = pp / expected, pv / expected, place_m - p
            learned = max(1 - _SPREAD_COUNTS * spread / expected, 0.0)
            left = 1 - learned * gain
            p, v, vv = p + gain * miss, v + push * miss, vv - learned * push * pv
            beliefs.append((chance / total, p, v, pp * left, pv * left, vv))
        self._believe(beliefs)

    def _believe(self, beliefs: list[_Belief]) -> None:
        self._beliefs = beliefs
        place_m, variance_m2 = 0j, 0.0
        for chance, p, _, _, _, _ in beliefs:
            place_m += chance * p
        for chance, p, _, pp, _, _ in beliefs:
            variance_m2 += chance * (pp + abs(p - place_m) ** 2 / 2)
        self.place_m, self.variance_m2 = place_m, variance_m2
