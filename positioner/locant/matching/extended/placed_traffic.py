"""What unlabelled scans teach a map of placed sources (docs/no-survey.md, "Traffic").

It is one step of expectation-maximisation. Scans are always placed by the map as it was fitted, and
never by the one that they taught, so that errors cannot compound.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from locant.matching.extended.matcher import Extended, Fitted
from locant.matching.readings import Readings
from locant.model.arrays import Indices
from locant.model.observations import Correction, Observations
from locant.model.propagated import Propagated, blended, entries_of, merged
from locant.model.signal_model import Fingerprints, SignalModel
from locant.model.spots import Spots
from locant.survey.scans import Floats
from locant_common.readings import STRONGEST_DBM, WEAKEST_DBM

_SCANS_AT_A_TIME = 512  # Bounds the memory for their weights over the grid.
_LEVELS = int(-WEAKEST_DBM) + 1  # Whole dB below 0 dBm.


@dataclass(frozen=True, slots=True)
class PlacedTraffic:
    """Sums by grid point and placed source. They tell no device, order or time."""

    digest: bytes  # The grid's. Sums for another grid are ignored.
    scans: Floats  # How many were nearest to each point.
    histogram: Floats  # (sources, dB below 0 dBm)
    observed: Observations


def with_scans(
    traffic: PlacedTraffic | None,
    matcher: Extended,
    readings: Readings,
    weights: Floats | None = None,
) -> PlacedTraffic | None:
    """The traffic and these scans, each of weight 1 by default. `matcher` has learned nothing.

    None if no part of its map comes from placed sources.
    """
    if not (matcher.fitted and (part := matcher.fitted.propagated)):
        return None
    model, sources = matcher.fitted.model, len(part.columns)
    if traffic is None or traffic.digest != part.digest:
        nothing = np.zeros(part.grid_size), np.zeros((sources, _LEVELS))
        traffic = PlacedTraffic(part.digest, *nothing, Observations.none(part.grid_size, sources))
    if not readings.size:
        return traffic
    # Sources that are not placed get a last column, which is never stored.
    placed = np.full(len(model.sources) + 1, sources)
    placed[part.columns] = np.arange(sources)
    columns = placed[readings.columns]

    # All the scans of one point together never weigh more than so many, as for a parked cart.
    found = [(p.argmax(axis=1), p.sum(axis=1)) for _, p in _posteriors(matcher, part, readings)]
    best, on_grid = map(np.concatenate, zip(*found, strict=True))
    weight = np.where(on_grid > 0.5, 1.0 if weights is None else weights, 0)
    scans = traffic.scans + np.bincount(best, weight, part.grid_size)
    most = model.constants.traffic_scans_per_point
    weight *= (most**2 / (most + traffic.scans) / (most + scans))[best]

    histogram, counted = traffic.histogram.copy(), np.isfinite(readings.dbm) & (columns < sources)
    bins = columns[counted], (-readings.dbm[counted]).round().astype(int)
    np.add.at(histogram, bins, weight[readings.rows[counted]])
    offset_db = np.append(_offsets_db(histogram, scans, model, part), 0)
    levelled = np.clip(readings.dbm - offset_db[columns], WEAKEST_DBM, STRONGEST_DBM)

    sums = np.array(traffic.observed)
    posteriors = _posteriors(matcher, part, readings._replace(dbm=levelled))
    for (rows, posterior), some in zip(posteriors, readings.chunks(_SCANS_AT_A_TIME), strict=True):
        dbm, heard = np.zeros((2, some.size, sources + 1))
        cells = some.rows, placed[some.columns]
        dbm[cells], heard[cells] = some.dbm, np.isfinite(some.dbm)
        tables = np.array([np.isfinite(dbm), heard, np.nan_to_num(dbm)])[..., :-1]
        near = np.flatnonzero(posterior.any(axis=0))
        sums[:, near] += (posterior[:, near].T * weight[rows]) @ tables
    return PlacedTraffic(part.digest, scans, histogram, Observations._make(sums))


def _posteriors(
    matcher: Extended, part: Propagated, readings: Readings
) -> Iterator[tuple[Indices, Floats]]:
    """Some rows at a time, with their weights at the grid's points. An unknown scan has none."""
    grid_point = np.full(len(matcher.places), part.grid_size)  # Surveyed points go past the end.
    grid_point[part.points] = part.used
    for number, some in enumerate(readings.chunks(_SCANS_AT_A_TIME)):
        matches, rows = matcher.match(some), np.arange(some.size)
        located = np.array([fix.state == "located" for fix in matches.fixes])
        posterior = np.zeros((some.size, part.grid_size + 1))
        cells = rows[:, None], grid_point[matches.points]
        np.add.at(posterior, cells, matches.weights * located[:, None])
        yield rows + number * _SCANS_AT_A_TIME, posterior[:, :-1]


def _offsets_db(histogram: Floats, scans: Floats, model: SignalModel, part: Propagated) -> Floats:
    """How much stronger each source is than the others, by its peak where devices pass by it.

    A peak needs no positions, so unlike a residual it cannot be explained away by wrong ones.
    """
    c, scans = model.constants, scans[part.used]
    total = (scans * c.traffic_scans_per_point / (scans + c.traffic_scans_per_point)).sum()
    stronger = histogram.cumsum(axis=1) > c.peak_share * total
    peak_dbm = np.where(stronger.any(axis=1), -stronger.argmax(axis=1), WEAKEST_DBM)
    mean_dbm, _, detection, _ = (t[:, part.columns] for t in model.fingerprints(part.points))
    beside = (mean_dbm > mean_dbm.max(axis=0) - c.beside_db) & (detection > 0)
    # A source that nobody has passed may well be stronger than it has yet been heard.
    prior = model.prior[part.points]
    passed = (prior * scans.clip(0, 1)) @ beside > c.passed_share * prior @ beside
    if not passed.any():
        return np.zeros(len(passed))
    excess_db = np.clip(peak_dbm - np.median(peak_dbm[passed]), -c.most_peak_db, c.most_peak_db)
    return np.asarray(c.peak_weight * excess_db * (passed | (excess_db > 0)))


def taught(fitted: Fitted, traffic: PlacedTraffic | None) -> Fitted:
    """The map, corrected by the traffic. Its points and sources keep their numbers."""
    model, part = fitted.model, fitted.propagated
    if not (part and traffic and traffic.digest == part.digest):
        return fitted
    c, observed = model.constants, traffic.observed.take(part.used)
    spots = Spots.of_places(model.places).take(part.points)
    mean_dbm, variance_db2, detection, evidence = (
        table[:, part.columns] for table in model.fingerprints(part.points)
    )
    # Traffic from a few places would draw every scan toward them.
    visited = np.average(traffic.scans[part.used].clip(0, 1), weights=model.prior[part.points])
    trust = float(np.interp(visited, c.traffic_coverage, (0, 1)))
    if not trust:
        return fitted
    heard = observed.heard
    level_db = (observed.sum_dbm - heard * mean_dbm).sum() / (heard.sum() + c.level_prior_readings)
    # Near a recorded spot, the model has more evidence, and gives way less.
    prior = c.traffic_prior_readings * evidence / c.propagation_evidence
    expected, reach_m = (mean_dbm + level_db, detection), c.traffic_reach * part.spacing_m
    correction = Correction.of(spots, spots, observed, expected, reach_m, prior)
    found = Fingerprints(
        mean_dbm + trust * (level_db + correction.mean_db),
        variance_db2,
        (detection + trust * correction.detection).clip(0, 1),
        evidence,
    )
    old = model.entries
    replaced = np.isin(old.point, part.points) & np.isin(old.source, part.columns)
    entries = merged([old.take(~replaced), entries_of(found, part.points, part.columns)])
    constants = blended(c, c.taught_by_traffic, trust * part.share(model.prior))
    return replace(fitted, model=replace(model, constants=constants, entries=entries))
