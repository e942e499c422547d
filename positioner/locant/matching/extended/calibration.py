"""How far to trust a fix, by the site's own cross-validation (docs/model.md, Eqs. 14 to 16)."""

from math import e
from typing import Any, NamedTuple, Self, cast

from locant.matching.extended.fast_scorer import FastScorer, Scored, Sums
from locant.matching.extended.stacks import dot
from locant.model.constants import Constants
from locant.model.propagated import blended
from locant.survey.scans import Floats

_SURE = 1e-4  # A share nearer than this to 0 or 1 tells no more.


class GoodnessOfFit(NamedTuple):
    """How well a scan's candidates fit it, on average by their weights."""

    misfit: Floats  # The likelihood's cost for each heard source.
    similarity: Floats  # Of the powed RSS: 1 if equal, and 0 with no source in common.
    gain_db: Floats  # How much stronger the scan is, without the prior of Eq. 8.
    readings: Floats

    @classmethod
    def of(cls, scored: Scored, scorer: FastScorer) -> Self:
        c, means = scorer.index.constants, dot(scored.weights, scored.sums)
        cost, foreign = scorer.costs[0].dot(means), cast(Any, scored.foreign_square)
        if means.ndim == 1:  # Floats are quicker than numpy's scalars.
            means, cost, foreign = means.tolist(), float(cost), float(foreign)
        mean: Any = Sums(*means)
        squares = mean.a_square + mean.b_square + c.foreign_weight * foreign
        return cls(
            cost / (mean.readings + c.misfit_prior_readings),
            2 * mean.a_dot_b / (squares + 1e-6),
            scorer.full_gain_db(mean.gain_db, mean.readings),
            mean.readings,
        )


class Calibration(NamedTuple):
    """What is fitted to a site. `uncalibrated` serves a survey that is too small for that."""

    constants: Constants
    usual_error_m: float
    radius_scale: float
    least_radius_m: float
    confidence_slope: float
    confidence_scale: float  # e to the power of the offset in Eq. 15.
    usual_misfit: float
    least_similarity: float
    one_room: bool = False

    @classmethod
    def uncalibrated(cls, c: Constants) -> Self:
        return cls(
            c,
            usual_error_m=c.default_error_m,
            radius_scale=c.default_radius_scale,
            least_radius_m=c.least_radius_m,
            confidence_slope=c.prior_confidence_slope,
            confidence_scale=1.0,
            usual_misfit=c.default_misfit,
            least_similarity=c.default_similarity,
        )

    def unsurveyed(self, c: Constants, spacing_m: float, share: float, of_positions: float) -> Self:
        """Eq. 28, for a map whose points, and whose positions, are in these shares propagated."""

        def mean(own: float, unsurveyed: float, part: float) -> float:
            return float(own ** (1 - part) * unsurveyed**part)

        return type(self)(
            blended(c, c.unsurveyed_radius_exponents, of_positions),
            mean(self.usual_error_m, c.unsurveyed_error * spacing_m, of_positions),
            mean(self.radius_scale, c.unsurveyed_radius_scale, of_positions),
            mean(self.least_radius_m, c.unsurveyed_least_radius * spacing_m, of_positions),
            mean(self.confidence_slope, c.unsurveyed_confidence_slope, share),
            mean(self.confidence_scale, c.unsurveyed_confidence_scale, share),
            mean(self.usual_misfit, c.unsurveyed_misfit, share),
            mean(self.least_similarity, c.unsurveyed_similarity, share),
        )

    @property
    def multimodal_m(self) -> float:
        return self.constants.multimodal_errors * self.usual_error_m

    def uncertainty(self, spread_m: Floats, misfit: Floats) -> Floats:
        """Eq. 14: the error, up to the site's scale."""
        c = self.constants
        spread_m = spread_m + c.least_spread_errors * self.usual_error_m
        return spread_m**c.spread_exponent * misfit**c.misfit_exponent

    def radius_m(self, spread_m: Floats, misfit: Floats) -> Floats:
        """Eq. 14."""
        validated_m = self.radius_scale * self.uncertainty(spread_m, misfit)
        return (validated_m**2 + self.least_radius_m**2) ** 0.5

    def confidence(self, share: Floats, fit: GoodnessOfFit) -> Floats:
        """Eq. 15. With one room, the rival was never surveyed, and only the fit can tell."""
        c = self.constants
        inside = 1 / (1 + e ** ((c.faint_margin_db - self._headroom_db(fit)) / c.faint_width_db))
        if self.one_room:
            odds = (self.usual_misfit / fit.misfit) ** c.one_room_exponent
            return inside * c.one_room_confidence * odds / (1 + odds)
        odds = self.confidence_scale * odds_of(share) ** self.confidence_slope
        return inside * odds / (1 + odds)

    def is_known(self, fit: GoodnessOfFit) -> Any:
        """Eq. 16."""
        c = self.constants
        most_misfit = c.outlier_misfits * self.usual_misfit * fit.similarity**c.similarity_exponent
        plausible = (fit.similarity > self.least_similarity) & (self._headroom_db(fit) > 0)
        return (fit.misfit < most_misfit) & plausible

    def _headroom_db(self, fit: GoodnessOfFit) -> Floats:
        """How much fainter the scan could be, and still be a weak radio's and not a far one's."""
        c = self.constants
        return fit.gain_db + c.faintest_db + c.faintest_db_per_reading * fit.readings


def odds_of(share: Floats) -> Floats:
    return (share + _SURE) / (1 - share + _SURE)
