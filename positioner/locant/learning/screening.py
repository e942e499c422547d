"""Which scans may teach the map, and how much each counts (docs/model.md, Eq. 29)."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from locant.learning.constants import LearningConstants
from locant.learning.traffic import Traffic, matches, scan_table
from locant.matching.extended.matcher import Fitted
from locant.matching.readings import Readings
from locant.model.arrays import Flags, Indices, groups
from locant.model.scorer import powed
from locant.model.signal_model import SignalModel
from locant.survey.scans import Floats, Scans
from locant_common.readings import SILENT_DBM

_SCANS_AT_A_TIME = 256  # Bounds the memory for comparing each scan with every other.
_FEWEST_KNOWN_READINGS = 2  # One reading leaves a ring of places.


def readings_of(scans: Scans, model: SignalModel, used: Flags, lc: LearningConstants) -> Readings:
    """Of scans that have the model's sources.

    A collector misses many of a phone's bursts (Eq. 18). Among a few, one miss would ruin a label,
    so their silence is taken as unmeasured.
    """
    if model.sources[0].kind == "collector" and used.sum() <= lc.few_sources:
        columns = np.flatnonzero(used)
        rows, silent = np.nonzero(
            scans.with_sources([scans.sources[n] for n in columns]).dense() == SILENT_DBM
        )
        scans = scans.with_unmeasured(rows, columns[silent])
    return Readings(scans.starts, scans.columns.astype(np.intp), scans.rss_dbm)


def anchored(fitted: Fitted, readings: Readings, used: Flags, lc: LearningConstants) -> Flags:
    """For each scan, whether the `used` sources make up enough of it."""
    power = np.nan_to_num(powed(readings.dbm, fitted.model.constants))
    whole, known = (
        np.bincount(readings.rows, each, readings.size)
        for each in (power, power * used[readings.columns])
    )
    return np.asarray(known >= lc.least_known_share * whole)


def screened(
    fitted: Fitted, readings: Readings, device: Indices, used: Flags, lc: LearningConstants
) -> Traffic | None:
    """The scans that fit the map by the `used` sources. None if no device's do."""
    c, known = fitted.model.constants, used[readings.columns] & ~np.isnan(readings.dbm)
    usable = anchored(fitted, readings, used, lc)
    usable &= readings.marked(known) >= _FEWEST_KNOWN_READINGS
    if not usable.any():
        return None
    fixes, _, weights, gains_db = matches(fitted, readings, used)
    usable &= np.array([fix.state == "located" for fix in fixes])
    share = np.bincount(device, usable) / np.bincount(device)
    least_share = max(lc.least_located_share, lc.least_located_ratio * share.max())
    if not (usable := usable & (share >= least_share)[device]).any():
        return None

    readings, shown_db = readings.take(usable), np.vecdot(weights, gains_db)[usable]
    usual_db = float(np.median(shown_db))
    gain_db = np.empty(readings.size)
    for scans in groups(device[usable]):
        belief = len(scans) / (len(scans) + lc.gain_prior_scans)
        gain_db[scans] = usual_db + belief * (np.median(shown_db[scans]) - usual_db)
    weakest_dbm = np.nanpercentile(readings.dbm, c.sensitivity_percentile) - max(usual_db, 0)
    readings = readings.less(gain_db)
    places = place_shares(readings, device[usable], len(used), lc)
    return Traffic(fitted, readings, gain_db, places, float(weakest_dbm - c.noise_floor_dbm), lc)


def unsteady(traffic: Traffic, used: Flags) -> Flags:
    """For each source, whether it came or went while the scans were taken, in their order.

    Its silence before or after would pass for part of its fingerprint.
    """
    lc, posterior, heard = traffic.constants, traffic.labels(used).posterior, traffic.heard
    (scans, sources), (scan, source) = heard.shape, heard.nonzero()
    first, last = np.full(sources, scans), np.zeros(sources, np.intp)
    np.minimum.at(first, source, scan)
    np.maximum.at(last, source, scan)

    def missed(detection: csr_array, least_hearings: float, least_share: float) -> Flags:
        """Whether so many expected hearings fall before the first or after the last."""
        expected = (posterior @ detection).tocoo()
        outside = (expected.row < first[expected.col]) | (expected.row > last[expected.col])
        count, total = (np.bincount(expected.col, expected.data * w, sources) for w in (outside, 1))
        return np.asarray(
            (count > np.maximum(least_hearings, least_share * total)) & (first < scans)
        )

    own = diags_array(1 / np.maximum(posterior.sum(axis=0), 1e-6)) @ (posterior.T @ heard)
    brief = missed(own.maximum(traffic.moments[0]), *lc.briefly_heard)
    too_late = ~used & (first > lc.latest_arrival * scans) & (first < scans)
    return np.asarray(missed(own, *lc.unsteady) | brief | too_late)


def place_shares(
    readings: Readings, device: Indices, sources: int, lc: LearningConstants
) -> Floats:
    """Eq. 29: for each scan, 1 over the number of scans that are as good as the same.

    It needs no map, so a wrong fix cannot deceive it. Among few sources, noise alone makes one spot
    count as two or three, so a device whose own scans show no more counts as one place.
    """
    readings = readings.keep(~np.isnan(readings.dbm))
    heard, dbm, square_db2 = (scan_table(readings, readings.dbm**k, sources) for k in range(3))
    counts, alike = np.diff(readings.starts), np.empty((2, readings.size))
    for first in range(0, readings.size, _SCANS_AT_A_TIME):
        some = slice(first, first + _SCANS_AT_A_TIME)
        h, r_dbm, r_db2 = (table[some].toarray().T for table in (heard, dbm, square_db2))
        shared = heard @ h
        differences_db2 = square_db2 @ h + heard @ r_db2 - 2 * (dbm @ r_dbm)
        same = differences_db2 <= lc.same_place_db**2 * shared
        same &= 3 * shared >= counts[:, None] + counts[some]  # They share two sources in three.
        alike[:, some] = same.sum(axis=0), (same & (device[:, None] == device[some])).sum(axis=0)
    shares, own_shares = 1 / np.maximum(alike, 1)
    parked = np.bincount(device, own_shares) < lc.parked_places
    places = np.where(parked, np.maximum(np.bincount(device, shares), 1), 1)
    return np.asarray(shares / places[device])
