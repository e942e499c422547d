"""A Gaussian-sum filter for position, with several modes of motion (docs/model.md, Eqs. 20 to 24).

Every array's first axis is the device, so that one call serves many.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

import numpy as np

from locant.model.arrays import Positions
from locant.model.constants import TrackingConstants
from locant.survey.scans import Floats

_TINY = 1e-30  # Keeps a weight from being 0, and so a mean from being 0/0.


class Mixture(NamedTuple):
    """Weighted hypotheses of a position. Those of one mode share a variance, along each axis."""

    weights: Floats  # (devices, modes, hypotheses)
    positions_m: Positions  # The same, or one for all modes.
    variances_m2: Floats  # (devices, modes, 1)

    @property
    def mean_m(self) -> Positions:
        """(devices,), for weights that sum to 1."""
        return np.asarray(np.vecdot(self.weights, self.positions_m).sum(axis=1))

    def packed(self) -> Floats:
        """One row of numbers for each device, to keep between scans."""
        return np.concatenate([self.positions_m.view(float), self.weights, self.variances_m2], 2)

    @classmethod
    def unpacked(cls, rows: Sequence[Floats | None]) -> Self:
        packed = np.array(rows)
        split = packed.shape[2] // 3 * 2
        return cls(packed[..., split:-1], packed[..., :split].view(complex), packed[..., -1:])


class Candidates(NamedTuple):
    """Those of one scan of each device."""

    positions_m: Positions  # (devices, candidates)
    log_likelihood: Floats  # It is −inf for a candidate that is not to be used.
    prior: Floats


class Measurement(NamedTuple):
    positions_m: Positions  # The first three are as in `Candidates`.
    log_likelihood: Floats
    prior: Floats
    fix_m: Positions  # (devices,): the scan's own fix,
    fix_variance_m2: Floats  # and the variance of its error along each axis.


Arrays = TypeVar("Arrays", Candidates, Measurement)


def of_devices(arrays: Arrays, devices: Sequence[int]) -> Arrays:
    """The part of some arrays for some of their devices, which are in rising order."""
    if len(devices) == len(arrays[0]):
        return arrays
    rows = np.array(devices)
    return type(arrays)(*(each[rows] for each in arrays))


class PositionFilter:
    def __init__(self, constants: TrackingConstants) -> None:
        self._constants = c = constants
        by_mode = np.array([c.diffusion_m2_s, c.mode_prior, c.blur, c.jitter])[..., None]
        self._diffusion_m2_s, mode_prior, self._blur, self._jitter = by_mode
        self._mode_prior = mode_prior / mode_prior.sum()

    def start(self, measurement: Measurement) -> Mixture:
        """The posterior after a track's first scan."""
        weights, positions_m, variances_m2 = self._likelihood(measurement, np.ones((1, 1)))
        weights = weights * self._mode_prior
        return self._reduced(weights, np.broadcast_to(positions_m, weights.shape), variances_m2)

    def predict(self, states: Sequence[Floats | None], gap_s: Floats) -> Mixture:
        """Eq. 20. A device that changes mode takes with it what all the modes knew."""
        weights, positions_m, variances_m2 = Mixture.unpacked(states)
        gap_s = gap_s[:, None, None]
        change = -np.expm1(-gap_s / self._constants.mode_lasts_s)
        modes = weights.sum(2, keepdims=True)
        sums_m = np.vecdot(weights, positions_m)[..., None]
        toward_m = sums_m.sum(1, keepdims=True) - sums_m / modes
        overall_m2 = (modes * variances_m2).sum(1, keepdims=True)
        arriving = change * self._mode_prior
        after = arriving + (1 - change) * modes
        new = arriving / after
        variances_m2 = variances_m2 + new * (overall_m2 - variances_m2)
        variances_m2 += new * (1 - new) * abs(toward_m) ** 2 / 2 + self._diffusion_m2_s * gap_s
        return Mixture(weights * (after / modes), positions_m + new * toward_m, variances_m2)

    def correct(self, predicted: Mixture, measurement: Measurement, gap_s: Floats) -> Mixture:
        """Eq. 21."""
        independence = gap_s[:, None] / (gap_s[:, None] + self._constants.correlation_s)
        likelihood = self._likelihood(measurement, independence)
        weights, positions_m, variances_m2 = _product(predicted, likelihood)
        weights *= self._modes(predicted, measurement) / weights.sum(2, keepdims=True)
        return self._reduced(weights, positions_m, variances_m2)

    def smoothed_m(self, forward: Mixture, backward: Mixture) -> Positions:
        """Eq. 24: from the state after a scan, and its prediction from the scans that follow."""
        weights, positions_m, _ = _product(backward, forward, self._constants.backward_exponent)
        weights /= self._mode_prior
        return np.asarray((weights * positions_m).sum(axis=(1, 2)) / weights.sum(axis=(1, 2)))

    def _likelihood(self, measurement: Measurement, independence: Floats) -> Mixture:
        c = self._constants
        log_likelihood = measurement.log_likelihood
        log_likelihood = log_likelihood - log_likelihood.max(axis=1, keepdims=True)
        weights = np.exp(c.scan_exponent * independence * log_likelihood)
        weights *= measurement.prior**c.prior_exponent
        variances_m2 = self._blur * measurement.fix_variance_m2[:, None, None]
        return Mixture(weights[:, None], measurement.positions_m[:, None], variances_m2)

    def _modes(self, predicted: Mixture, measurement: Measurement) -> Floats:
        """Each mode's weight, by how well it predicted the scan's own fix."""
        c, (weights, positions_m, variances_m2) = self._constants, predicted
        modes = weights.sum(2, keepdims=True)
        offsets_m = positions_m - measurement.fix_m[:, None, None]
        innovation_m2 = abs(np.vecdot(weights, offsets_m)[..., None] / modes) ** 2
        spread_m2 = np.vecdot(weights, abs(offsets_m) ** 2)[..., None] / modes - innovation_m2
        expected_m2 = variances_m2 + spread_m2 / 2
        expected_m2 += self._jitter * measurement.fix_variance_m2[:, None, None]
        freedom = c.degrees_of_freedom
        density = (1 + innovation_m2 / (freedom * expected_m2)) ** (-freedom / 2 - 1) / expected_m2
        return np.asarray(modes * density**c.mode_exponent)

    def _reduced(self, weights: Floats, positions_m: Positions, variances_m2: Floats) -> Mixture:
        """Each mode's heaviest hypotheses, scaled so that the mode keeps its weight."""
        size = self._constants.hypotheses
        if (lacking := size - weights.shape[2]) > 0:  # A method with few candidates.
            weights = np.concatenate([weights, np.zeros((*weights.shape[:2], lacking))], 2)
            positions_m = np.concatenate([positions_m, positions_m[..., [0] * lacking]], 2)
        devices, modes, count = weights.shape
        heaviest = weights.argpartition(count - size)[..., count - size :]
        heaviest += np.arange(0, weights.size, count).reshape(devices, modes, 1)
        kept, totals = weights.take(heaviest), weights.sum(2, keepdims=True)
        kept *= totals / totals.sum(1, keepdims=True) / kept.sum(2, keepdims=True)
        return Mixture(kept + _TINY, positions_m.take(heaviest), variances_m2)


def _product(first: Mixture, second: Mixture, exponent: float = 1.0) -> Mixture:
    """The product of two densities, with one hypothesis for each of the second's.

    Each pair of hypotheses is a Kalman update. Its weight has the tails of Student's t with four
    degrees of freedom.
    """
    variances_m2 = first.variances_m2 + second.variances_m2
    modes = first.weights.sum(2, keepdims=True)
    # The pairs are most of the work, so they are in float32, in place, and from a near origin.
    origin_m, unit_m = second.positions_m[..., :1], 2 * np.sqrt(variances_m2)
    a = ((first.positions_m - origin_m) / unit_m).astype(np.complex64)
    b = ((second.positions_m - origin_m) / unit_m).astype(np.complex64)
    kernel = a.real[..., None] - b.real.copy()[..., None, :]
    work = a.imag[..., None] - b.imag.copy()[..., None, :]
    kernel *= kernel
    kernel += np.square(work, work)
    kernel += 1
    np.divide(1, kernel, kernel)
    kernel *= np.square(kernel, work)
    shares = (first.weights / modes).astype(np.float32)
    support, x, y = np.moveaxis(
        np.stack([shares, shares * a.real, shares * a.imag], 2) @ kernel, 2, 0
    )
    support += _TINY
    gain = first.variances_m2 / variances_m2
    first_m = origin_m + unit_m * (x / support + 1j * (y / support))
    weights = second.weights * (modes * support / variances_m2) ** exponent
    positions_m = first_m + gain * (second.positions_m - first_m)
    return Mixture(weights, positions_m, gain * second.variances_m2)
