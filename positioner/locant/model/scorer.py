"""The weight of every reference point for one scan, written as docs/model.md has it.

This is the definition. `matching/extended/fast_scorer.py` computes the same for a few candidates,
and tests hold it to this.
"""

import numpy as np

from locant.model.arrays import Singles
from locant.model.constants import Constants
from locant.model.signal_model import Fingerprints, SignalModel
from locant.survey.scans import Floats
from locant_common.readings import SILENT_DBM


def posterior(rss_dbm: Floats, model: SignalModel) -> Floats:
    """Eq. 11, for a reading of each source: −100 where it is silent, and NaN where unmeasured."""
    c, points = model.constants, model.fingerprints()
    heard = np.isfinite(rss_dbm) & (rss_dbm != SILENT_DBM)
    in_service = np.array([source.in_service() for source in model.sources])
    silent = (rss_dbm == SILENT_DBM) & in_service
    weight = model.source_weight * (points.evidence > 0)  # (points, sources)
    w_heard, w_silent = weight * heard, weight * silent
    rss_dbm = np.where(heard, np.maximum(rss_dbm, c.noise_floor_dbm), c.noise_floor_dbm)

    # Eq. 8: the radio's gain.
    residual_db = rss_dbm - points.mean_dbm
    trust = w_heard * points.detection
    gain_db = (trust * residual_db).sum(1) / (trust.sum(1) + c.gain_prior_readings)

    # Eq. 9: the likelihood's cost.
    misfit = np.log1p((residual_db - gain_db[:, None]) ** 2 / width_db2(points, c))
    cost = c.base_cost + c.gain_cost_per_db2 * gain_db**2
    cost += (w_heard * (misfit + hearing_cost(points, c) + c.reading_cost)).sum(1)
    cost += (w_silent * silence_cost(points, c)).sum(1)

    # Eq. 10: the three distances, between the scan's powed RSS a and each point's b.
    a, b, w = powed(rss_dbm, c), expected_powed(points, c), w_heard + w_silent
    tiny = c.euclidean_offset
    euclidean = (w * (a - b) ** 2).sum(1) + tiny
    sorensen = ((w * abs(a - b)).sum(1) + tiny) / ((w * (a + b)).sum(1) + tiny) + c.sorensen_offset
    norms = np.sqrt((w * a * a).sum(1) * (w * b * b).sum(1))
    cosine = ((1 + c.cosine_offset) * norms - (w * a * b).sum(1) + tiny) / (norms + tiny)

    # A point that measured only some of the heard sources has its sums scaled up to all of them.
    readings = c.unmeasured_prior_readings
    scale = (model.source_weight @ heard + readings) / (w_heard.sum(1) + readings)
    log_weight = np.log(model.prior) - (
        c.likelihood_exponent * np.log(scale * cost)
        + c.euclidean_exponent * np.log(scale * euclidean)
        + c.sorensen_exponent * np.log(sorensen)
        + c.cosine_exponent * np.log(cosine)
    )
    weights = np.exp(log_weight - log_weight.max())
    return np.asarray(weights / weights.sum())


def width_db2(points: Fingerprints, c: Constants) -> Singles:
    """The squared width of Student's t (Eq. 9)."""
    undetected_db2 = c.width_undetected_db2 * (1 - points.detection)
    return np.asarray(c.width_db2 + c.width_per_variance * points.variance_db2 + undetected_db2)


def hearing_cost(points: Fingerprints, c: Constants) -> Singles:
    """The part of a heard source's cost that does not depend on its strength (Eq. 9)."""
    surprisal = -np.log((points.detection + c.unexpected_detection) / (1 + c.unexpected_detection))
    return np.asarray(c.detection_cost * surprisal)


def silence_cost(points: Fingerprints, c: Constants) -> Singles:
    """A silent source's cost (Eq. 9)."""
    return c.silence_cost * points.detection + c.silence_cost_powed * expected_powed(points, c)


def powed(rss_dbm: Floats, c: Constants) -> Floats:
    """The powed representation of RSS (Eq. 10), in which strong signals count most."""
    return ((rss_dbm - c.noise_floor_dbm) / (c.powed_unit_dbm - c.noise_floor_dbm)) ** 2


def expected_powed(points: Fingerprints, c: Constants) -> Singles:
    """The mean of the powed RSS, in which silence is 0 (Eq. 10)."""
    square_db2 = (points.mean_dbm - c.noise_floor_dbm) ** 2 + points.variance_db2
    return points.detection * square_db2 / (c.powed_unit_dbm - c.noise_floor_dbm) ** 2
