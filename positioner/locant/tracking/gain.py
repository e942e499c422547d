"""A device's gain: how much stronger its readings are than the survey's (docs/model.md, Eq. 19)."""

from math import exp

from locant.model.constants import TrackingConstants

_MOST_LOG_ODDS = 30.0  # Keeps the probability from being 0.


class DeviceGain:
    """A radio's gain stays, so a fall below it is a pocket or a wall, and is not learned."""

    __slots__ = (
        "_constants",
        "_located",
        "_mean_db",
        "_recent_db",
        "_scans",
        "_time_s",
        "applied_db",
        "clear",
    )

    def __init__(self, constants: TrackingConstants) -> None:
        self._constants = constants
        self._mean_db = 0.0
        self.applied_db = 0.0  # What is taken off its readings before they are matched.
        self.clear = 1.0  # The probability that nothing now attenuates it.
        self._scans = self._located = 0
        self._recent_db = self._time_s = 0.0

    @property
    def estimate_db(self) -> float:
        """The learned gain, shrunk: a small one is more likely the map's error than the radio's."""
        square_db2 = self._mean_db**2
        return self._mean_db * square_db2 / (square_db2 + self._constants.small_gain_db**2)

    @property
    def variance_db2(self) -> float:
        """Of the next scan's gain about `estimate_db`."""
        c = self._constants
        un_mean_db2 = c.unknown_gain_sd_db**2 / (self._located + 1)
        return (c.gain_sd_db**2 + un_mean_db2) / self.clear**2

    def scans_until_refresh(self) -> int:
        """`applied_db` follows `estimate_db` after 4 and 8 scans, and so on, and then regularly."""
        every = self._constants.gain_refresh_scans
        if self._scans < every:
            return (1 << max(self._scans.bit_length(), 2)) - self._scans
        return every - self._scans % every

    def update(self, residual_db: float | None, time_s: float) -> None:
        """Take in the gain that a scan showed after `applied_db` was taken off; None if unknown."""
        if residual_db is not None:
            self._learn(self.applied_db + residual_db, time_s)
        if self.scans_until_refresh() == 1:
            self.applied_db = self.estimate_db
        self._scans += 1

    def _learn(self, gain_db: float, time_s: float) -> None:
        c, gap_s, self._time_s = self._constants, abs(time_s - self._time_s), time_s
        self._located += 1
        self._recent_db += max(c.recent_gain_weight, 1 / self._located) * (
            gain_db - self._recent_db
        )
        # A gain that rests on few scans may itself be far off.
        margin_db = c.attenuated_db + 2 * c.unknown_gain_sd_db / self._located
        log_odds = (self._mean_db - self._recent_db - margin_db) / c.attenuated_width_db
        self.clear = 1 / (1 + exp(min(log_odds, _MOST_LOG_ODDS)))
        rate = 1 / min(self._located, c.gain_memory_scans)
        if self.clear < c.clear_to_learn:
            rate = min(rate, gap_s / c.gain_memory_s)
        self._mean_db += rate * (gain_db - self._mean_db)
