"""One round of learning: a sample of traffic in, and all that is now known out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from locant.learning import records
from locant.learning.alignment import aligned
from locant.learning.changes import Misfits, Verdict, judged, learnable
from locant.learning.constants import LearningConstants
from locant.learning.entries import no_entries
from locant.learning.learned import Learned, Outcome, SourceRecord
from locant.learning.overlay import accumulated, with_learned
from locant.learning.records import Period
from locant.learning.regression import Regression
from locant.learning.screening import anchored, place_shares, readings_of, screened, unsteady
from locant.learning.traffic import SoftLabels, Traffic, moments
from locant.matching.extended.matcher import Extended, Fitted
from locant.matching.extended.placed_traffic import PlacedTraffic, taught, with_scans
from locant.model.arrays import Flags, numbered_rows
from locant.model.signal_model import Entries
from locant.survey.scans import Floats, Scans

MOST_NEW_SOURCES = 5000  # At one time; the most heard are taken. A mall's floor has 1,400 in all.


class Round(NamedTuple):
    outcome: Outcome
    learned: Learned


def learn(
    surveyed: Fitted,
    before: Learned | None,
    scans: Scans,
    period: Period,
    constants: LearningConstants | None = None,
) -> Round:
    """`scans` are a sample, in order of time. Of their labels, only device and walk are read."""
    lc, before = constants or LearningConstants(), aligned(before, surveyed)
    candidates = map(SourceRecord, _unknown_sources(scans, before))
    learned = replace(before, sources=(*before.sources, *candidates))
    names = [each.name for each in learned.sources]
    heard = np.isin(names, list(scans.heard_sources))
    devices, walks = scans.labels.device, scans.labels.walk
    device = numbered_rows(np.where(devices == "", walks, devices).astype(str))

    # Refinements have no say in the labels, so that they cannot feed on themselves.
    fitted = with_learned(surveyed, learned.without_refinements(), lc)
    mapped = fitted.model.source_weight > 0
    readings = readings_of(scans.with_sources(names), fitted.model, mapped & heard, lc)
    absent = mapped & ~heard
    traffic = screened(fitted, readings, device, mapped & heard, lc)
    if traffic and (waiting := unsteady(traffic, mapped & heard)).any():
        heard, readings = heard & ~waiting, readings.keep(~waiting[readings.columns])
        traffic = screened(fitted, readings, device, mapped & heard, lc)
    if traffic is None:
        foreign = ~anchored(fitted, readings, mapped, lc)
        places = place_shares(readings.take(foreign), device[foreign], len(names), lc).sum()
        if places < lc.fewest_places or foreign.mean() < lc.least_located_share:
            return Round("no fit", before)
        since = before.unanchored_on or period.last_day
        return Round("unanchored", replace(before, unanchored_on=since))
    if traffic.places.sum() < lc.fewest_places:
        return Round("too few places", replace(before, unanchored_on=None))
    if surveyed.propagated:
        learned = replace(learned, placed=_placed_traffic(surveyed, learned, traffic))
        fitted = with_learned(surveyed, learned.without_refinements(), lc)
        traffic = screened(fitted, readings, device, mapped & heard, lc) or traffic
    learned = _updated(surveyed, learned, traffic, heard, absent, period)
    return Round("learned", replace(learned, learned_on=period.last_day, unanchored_on=None))


def _updated(
    surveyed: Fitted,
    learned: Learned,
    traffic: Traffic,
    heard: Flags,
    absent: Flags,
    period: Period,
) -> Learned:
    lc, model = traffic.constants, traffic.fitted.model
    mapped = model.source_weight > 0
    verdict = judged(traffic, mapped & heard)
    labels = traffic.labels(mapped & heard & ~verdict.changed)
    regression = Regression.of(taught(surveyed, learned.placed), traffic.sensitivity_db, lc)
    restored = _restored(traffic, verdict, surveyed, learned.relearned)
    wanted = (verdict.changed | heard & ~mapped) & ~restored
    fitting = mapped & heard & ~verdict.changed & ~learned.relearned
    anew, first_entries = _first_fingerprints(traffic, labels, regression, wanted, fitting)

    sources = _heard_or_missed(list(learned.sources), traffic, labels, heard, absent, period)
    for number in np.flatnonzero(anew):
        shift = verdict.misfits.shift(number) if mapped[number] else ("new", 0.0)
        sources[number] = records.changed(sources[number], *shift, period, lc)
    for number in np.flatnonzero(restored):
        sources[number] = SourceRecord(sources[number].name)

    lasting = ~(anew | restored)
    # Traffic from a few places would draw a survey's points around them toward their readings.
    trust = np.full(len(sources), np.interp(traffic.places.sum(), lc.refining_places, (0, 1)))
    trust[verdict.misfits.misfit > lc.changed_misfit] = 0
    if surveyed.propagated:  # `taught` has corrected the placed sources.
        trust[surveyed.propagated.columns] = 0
    trust = np.where(lasting, np.where(learned.relearned, ~verdict.changed, trust), 0)
    old = learned.entries.take(lasting[learned.entries.source])
    new = Entries.concat([first_entries, *_refinements(traffic, verdict, regression, trust)])
    entries = accumulated(old, new, sources, model.constants, lc)
    count = len(surveyed.model.sources)
    added = (s for s in sources[count:] if s.change and not records.is_forgotten(s, lc))
    learned = replace(learned, sources=tuple(sources), entries=entries)
    return learned.with_sources([*sources[:count], *added])


def _placed_traffic(surveyed: Fitted, learned: Learned, traffic: Traffic) -> PlacedTraffic | None:
    """From the readings as they were measured, since a map of placed sources learns their level."""
    readings = traffic.readings.less(-traffic.gain_db)
    readings = readings.keep(readings.columns < len(surveyed.model.sources))
    weights = np.minimum(traffic.constants.place_scans * traffic.places, 1)
    return with_scans(learned.placed, Extended(surveyed), readings, weights)


def _unknown_sources(scans: Scans, learned: Learned) -> list[str]:
    known = {each.name for each in learned.sources}
    counts = np.bincount(scans.columns[~np.isnan(scans.rss_dbm)], minlength=len(scans.sources))
    heard = sorted(zip(-counts, scans.sources, strict=True))
    free = max(MOST_NEW_SOURCES - sum(each.change == "new" for each in learned.sources), 0)
    return [name for count, name in heard if count and name not in known][:free]


def _heard_or_missed(
    sources: list[SourceRecord],
    traffic: Traffic,
    labels: SoftLabels,
    heard: Flags,
    absent: Flags,
    period: Period,
) -> list[SourceRecord]:
    for number in np.flatnonzero(heard):
        sources[number] = records.heard(sources[number], period)
    numbers = np.flatnonzero(absent)
    m0, _, audible = traffic.expected(labels, numbers)
    expected = labels.places @ (labels.mean @ (m0 * audible))
    for number, places in zip(numbers, expected.tolist(), strict=True):
        sources[number] = records.missed(sources[number], places, period, traffic.constants)
    return sources


def _first_fingerprints(
    traffic: Traffic, labels: SoftLabels, regression: Regression, wanted: Flags, fitting: Flags
) -> tuple[Flags, Entries]:
    """Fingerprints from traffic alone, and which of them can be believed."""
    lc, model = traffic.constants, traffic.fitted.model
    visits = traffic.visits(labels, np.flatnonzero(wanted), trusted=False)
    visits = visits.of_sources(learnable(visits, traffic))
    learned = np.isin(np.arange(len(wanted)), visits.sources)
    if not learned.any():
        return learned, no_entries()
    witnesses = traffic.visits(labels, np.flatnonzero(fitting), trusted=True)
    entries = regression.entries(visits, regression.trend(visits, witnesses))
    # No fingerprint fits readings that have nothing to do with the place.
    misfits = Misfits.of(traffic, labels, moments(replace(model, entries=entries)))
    learned &= misfits.misfit <= lc.learned_misfit
    return learned, entries.take(learned[entries.source])


def _restored(traffic: Traffic, verdict: Verdict, surveyed: Fitted, relearned: Flags) -> Flags:
    """The sources that the survey fits best again: they were put back, or surveyed anew."""
    in_survey = np.isin(np.arange(len(relearned)), np.flatnonzero(surveyed.model.source_weight))
    if not (wanted := relearned & in_survey).any():
        return wanted
    survey = moments(replace(traffic.fitted.model, entries=surveyed.model.entries))
    found = [Misfits.of(traffic, labels, survey) for _, labels in verdict.folds]
    own, lc = Misfits.left_out(verdict.folds, found), traffic.constants
    fits = own.misfit <= np.minimum(verdict.misfits.misfit, lc.changed_misfit)
    return np.asarray(wanted & fits & (own.places >= lc.fewest_places))


def _refinements(
    traffic: Traffic, verdict: Verdict, regression: Regression, trust: Floats
) -> list[Entries]:
    """A share of each source's correction, by labels that were made without it."""
    parts, lc = [], traffic.constants
    for left_out, labels in verdict.folds:
        if len(sources := np.flatnonzero(left_out * trust)) and len(labels.best):
            trend = tuple(table[:, sources] for table in traffic.moments[:2])
            visits = traffic.visits(labels, sources, trusted=True)
            entries = regression.entries(visits, trend, trust[sources].astype(np.float32))
            parts.append(entries.take(entries.evidence > lc.least_refining_evidence))
    return parts
