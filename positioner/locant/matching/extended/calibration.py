"""How far to trust a fix, by what the site's own cross-validation showed."""

from typing import Any, NamedTuple, Self

from locant.matching.extended.blend import Blend
from locant.matching.extended.estimate import Estimate
from locant.matching.extended.evidence import GAIN_SHRINK, Evidence, Sums
from locant.matching.extended.signal import dot
from locant.survey.scans import Floats

# The radius grows as these powers of the candidates' spread and of their misfit.
SPREAD_POWER = 0.6
MISFIT_POWER = 1.2
# A scan is unknown at this multiple of the survey's usual misfit, or sooner if it also looks
# unlike its candidates. New sources count for little in that: access points get replaced.
STRANGE = 2.3
LIKENESS_POWER = 0.3
FOREIGN_SHARE = 0.3
# Radios and pockets differ by up to some 12 dB. A scan this much fainter comes from farther away.
# More sources earn some slack, since their pattern tells a far scan from a weak radio.
FAINTEST_DB, FAINTEST_DB_PER_SOURCE = 17.0, 0.2
# With one room, the rival is a room that was never surveyed, and only the fit can tell. These are
# judged, not fitted: the most that is claimed, and how steeply it halves at the usual misfit.
LONE_MOST, LONE_POWER = 0.9, 8.0
_SURE = 1e-4  # Beyond this, a share tells no more.


class Match(NamedTuple):
    """How well a scan's candidates fit it, on average by their weights."""

    misfit: Floats  # The likelihood's cost per heard source.
    likeness: Floats  # Of the powers: 1 if they are equal, 0 if they have no source in common.
    loud_enough: Any  # Whether a weak radio could explain the scan's level, if that is lower.

    @classmethod
    def of(cls, evidence: Evidence, blend: Blend, weights: Floats) -> Self:
        means = dot(weights, evidence.sums)
        cost = blend.factors[0].dot(means)
        if means.ndim == 1:  # Floats beat numpy's scalars.
            means, cost = means.tolist(), float(cost)
        mean = Sums(*means)
        squares = mean.scan_square + mean.all_square + FOREIGN_SHARE * evidence.foreign
        misfit = cost / (mean.scan_count + 4)
        gain_db = mean.gain_square**0.5 * (1 + GAIN_SHRINK / (mean.scan_count + 1e-6))
        most_db = FAINTEST_DB + FAINTEST_DB_PER_SOURCE * mean.scan_count
        loud_enough = (gain_db < most_db) | (mean.scan_power > mean.heard_power)
        return cls(misfit, 2 * mean.dot / (squares + 1e-6), loud_enough)


class Calibration(NamedTuple):
    """The defaults serve a survey that is too small to test itself."""

    torn_m: float = 10.0  # Candidates that spread wider may be in two places.
    least_spread_m: float = 1.0
    radius_scale: float = 11.0
    # No survey can show how a place changes from one day to the next, nor what its gaps hold.
    least_radius_m: float = 1.3
    confidence_slope: float = 0.6
    confidence_scale: float = 1.0
    usual_misfit: float = 0.5
    least_likeness: float = 0.2
    lone_room: bool = False

    def doubt(self, estimate: Estimate, match: Match) -> Floats:
        spread_m = estimate.spread_m + self.least_spread_m
        return spread_m**SPREAD_POWER * match.misfit**MISFIT_POWER

    def radius_m(self, estimate: Estimate, match: Match) -> Floats:
        tested_m = self.radius_scale * self.doubt(estimate, match)
        return (tested_m**2 + self.least_radius_m**2) ** 0.5

    def confidence(self, estimate: Estimate, match: Match) -> Floats:
        if self.lone_room:
            return LONE_MOST / (1 + (match.misfit / self.usual_misfit) ** LONE_POWER)
        odds = self.confidence_scale * odds_of(estimate.share) ** self.confidence_slope
        return odds / (1 + odds)

    def known(self, match: Match) -> Any:
        most_misfit = STRANGE * self.usual_misfit * match.likeness**LIKENESS_POWER
        plausible = (match.likeness > self.least_likeness) & match.loud_enough
        return (match.misfit < most_misfit) & plausible


def odds_of(share: Floats) -> Floats:
    return (share + _SURE) / (1 - share + _SURE)
