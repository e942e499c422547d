"""What a site's own cross-validation says of a fix: its radius, confidence and strangeness."""

from typing import Any, NamedTuple

from locant.matching.extended.estimate import Estimate
from locant.matching.extended.evidence import Evidence
from locant.survey.scans import Floats

SPREAD_POWER = 0.6
MISFIT_POWER = 0.5
_SURE = 1e-4  # Beyond this, a share tells no more.


class Calibration(NamedTuple):
    """The defaults serve a survey that is too small to test itself."""

    torn_m: float = 10.0
    least_spread_m: float = 1.0
    radius_scale: float = 6.0
    confidence_slope: float = 0.6
    confidence_offset: float = 0.0
    usual_misfit: float = 0.5
    faint: float = 0.0

    def radius_m(self, estimate: Estimate, misfit: Floats) -> Floats:
        spread = (estimate.spread_m + self.least_spread_m) ** SPREAD_POWER
        return self.radius_scale * spread * misfit**MISFIT_POWER

    def confidence(self, estimate: Estimate) -> Floats:
        odds = odds_of(estimate.share) ** self.confidence_slope * 2.718**self.confidence_offset
        return odds / (1 + odds)

    def known(self, evidence: Evidence, misfit: Floats) -> Any:
        return (evidence.loudness > 0.1 * evidence.foreign) & (misfit < 3 * self.usual_misfit)


def odds_of(share: Floats) -> Floats:
    return (share + _SURE) / (1 - share + _SURE)


def misfit_of(evidence: Evidence, cost: Floats) -> Floats:
    """The likelihood's cost per heard source."""
    return cost / (evidence.heard + 4)
