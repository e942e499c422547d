"""A device's gain: how much stronger its readings are than the survey's (docs/model.md, Eq. 19)."""

from dataclasses import dataclass, field
from math import exp, inf

from locant.matching.fix import Fix
from locant.model.constants import TrackingConstants

_MOST_LOG_ODDS = 30.0  # Keeps the probability from being 0.
_SURELY_UNOBSTRUCTED = 0.99  # Above this, a confidence is left as it is.


@dataclass(slots=True, eq=False)
class DeviceGain:
    """A radio's gain stays, so a fall below it is a pocket or a wall, and is not learned."""

    _constants: TrackingConstants
    estimate_db: float = 0.0
    variance_db2: float = inf  # Of a scan's gain about the estimate.
    applied_db: float = 0.0  # What is taken off its readings before they are matched.
    scans_until_refresh: int = field(init=False)  # Until `applied_db` next takes the estimate.
    unobstructed: float = 1.0  # The probability that nothing now attenuates it.
    _mean_db: float = 0.0
    _recent_db: float = 0.0
    _readings: float = 0.0  # In a recent scan.
    _scans: int = 0
    _learned: int = 0  # The scans that the mean has learned from.
    _time_s: float = 0.0

    def __post_init__(self) -> None:
        self.scans_until_refresh = self._constants.first_gain_refresh_scans

    def update(self, gain_db: float | None, readings: int, time_s: float) -> None:
        """Take in the gain that a scan's readings showed; None if it was not located."""
        if gain_db is not None:
            self._learn(gain_db, readings, time_s)
        self._scans += 1
        self.scans_until_refresh -= 1
        if not self.scans_until_refresh:
            self.applied_db = self.estimate_db
            self.scans_until_refresh = min(self._scans, self._constants.gain_refresh_scans)

    def with_confidence_lowered(self, fix: Fix) -> Fix:
        """An attenuated device may be outside, however well its pattern fits a room."""
        if self.unobstructed > _SURELY_UNOBSTRUCTED or not fix.confidence:
            return fix
        share = self.unobstructed + (1 - self.unobstructed) * self._constants.attenuated_confidence
        return fix._replace(confidence=fix.confidence * share)

    def _learn(self, gain_db: float, readings: int, time_s: float) -> None:
        c, mean_db = self._constants, self._mean_db
        weight, gap_s = (c.recent_gain_weight, time_s - self._time_s) if self._readings else (1, 0)
        self._recent_db += weight * (gain_db - self._recent_db)
        self._readings += weight * (readings - self._readings)
        self._time_s = time_s

        # A gain that rests on few scans may itself be far off.
        margin_db = c.attenuated_db + 2 * c.unknown_gain_sd_db / (self._learned + 1)
        lowest_db = max(mean_db - margin_db, c.weakest_radio_db)
        log_odds = (lowest_db - self._recent_db) / c.attenuated_width_db
        self.unobstructed = unobstructed = 1 / (1 + exp(min(log_odds, _MOST_LOG_ODDS)))
        rate = 1 / min(self._learned + 1, c.gain_memory_scans)
        if unobstructed < c.unobstructed_to_learn:
            rate = min(rate, abs(gap_s) / c.gain_memory_s)
        else:
            self._learned += 1
        self._mean_db = mean_db = mean_db + rate * (gain_db - mean_db)

        # A small gain is more likely the map's error than the radio's, and is shrunk.
        odds = (self._readings * (mean_db / c.small_gain_db) ** 2) ** 2
        shrunk_db = mean_db / (1 + odds)
        doubt_db2 = c.unknown_gain_sd_db**2 / (self._learned + 1) + shrunk_db * shrunk_db
        self.estimate_db = mean_db - shrunk_db
        self.variance_db2 = (c.gain_sd_db**2 + doubt_db2) / (unobstructed * unobstructed)
