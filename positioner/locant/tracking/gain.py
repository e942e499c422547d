"""A device's gain: how much stronger its readings are than the survey's (docs/model.md, Eq. 19)."""

from math import exp

from locant.matching.fix import Fix
from locant.model.constants import TrackingConstants

_MOST_LOG_ODDS = 30.0  # Keeps the probability from being 0.
_SURELY_UNOBSTRUCTED = 0.99  # Above this, a confidence is left as it is.


class DeviceGain:
    """A radio's gain stays, so a fall below it is a pocket or a wall, and is not learned."""

    __slots__ = (
        "_constants",
        "_learned",
        "_mean_db",
        "_readings",
        "_recent_db",
        "_scans",
        "_time_s",
        "applied_db",
        "unobstructed",
    )

    def __init__(self, constants: TrackingConstants) -> None:
        self._constants = constants
        self._mean_db = 0.0
        self.applied_db = 0.0  # What is taken off its readings before they are matched.
        self.unobstructed = 1.0  # The probability that nothing now attenuates it.
        self._scans = self._learned = 0
        self._recent_db = self._readings = self._time_s = 0.0

    @property
    def estimate_db(self) -> float:
        """The learned gain, shrunk: a small one is more likely the map's error than the radio's."""
        odds = (self._readings * (self._mean_db / self._constants.small_gain_db) ** 2) ** 2
        return self._mean_db * odds / (1 + odds)

    @property
    def variance_db2(self) -> float:
        """Of the next scan's gain about `estimate_db`."""
        c = self._constants
        doubt_db2 = c.unknown_gain_sd_db**2 / (self._learned + 1)
        doubt_db2 += (self._mean_db - self.estimate_db) ** 2
        return (c.gain_sd_db**2 + doubt_db2) / self.unobstructed**2

    def scans_until_refresh(self) -> int:
        """`applied_db` follows `estimate_db` after 4 and 8 scans, and then regularly."""
        every = self._constants.gain_refresh_scans
        if self._scans < every:
            return (1 << max(self._scans.bit_length(), 2)) - self._scans
        return every - self._scans % every

    def update(self, gain_db: float | None, readings: int, time_s: float) -> None:
        """Take in the gain that a scan's readings showed; None if it was not located."""
        if gain_db is not None:
            self._learn(gain_db, readings, time_s)
        if self.scans_until_refresh() == 1:
            self.applied_db = self.estimate_db
        self._scans += 1

    def with_confidence_lowered(self, fix: Fix) -> Fix:
        """An attenuated device may be outside, however well its pattern fits a room."""
        if not fix.confidence or self.unobstructed > _SURELY_UNOBSTRUCTED:
            return fix
        share = self.unobstructed + (1 - self.unobstructed) * self._constants.attenuated_confidence
        return fix._replace(confidence=fix.confidence * share)

    def _learn(self, gain_db: float, readings: int, time_s: float) -> None:
        c, gap_s = self._constants, abs(time_s - self._time_s) if self._readings else 0.0
        self._time_s = time_s
        weight = c.recent_gain_weight if self._readings else 1.0
        self._recent_db += weight * (gain_db - self._recent_db)
        self._readings += weight * (readings - self._readings)
        # A gain that rests on few scans may itself be far off.
        margin_db = c.attenuated_db + 2 * c.unknown_gain_sd_db / (self._learned + 1)
        lowest_db = max(self._mean_db - margin_db, c.weakest_radio_db)
        log_odds = (lowest_db - self._recent_db) / c.attenuated_width_db
        self.unobstructed = 1 / (1 + exp(min(log_odds, _MOST_LOG_ODDS)))
        rate = 1 / min(self._learned + 1, c.gain_memory_scans)
        if self.unobstructed < c.unobstructed_to_learn:
            rate = min(rate, gap_s / c.gain_memory_s)
        else:
            self._learned += 1
        self._mean_db += rate * (gain_db - self._mean_db)
