"""The map that a survey and what was learned make together (docs/model.md, Eq. 34)."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from locant.learning.constants import LearningConstants
from locant.learning.entries import entries_at, mixed, side_by_side, source_of
from locant.learning.learned import Learned, SourceRecord
from locant.learning.records import is_forgotten, is_settled
from locant.matching.extended.matcher import Fitted
from locant.matching.extended.placed_traffic import taught
from locant.model.constants import Constants
from locant.model.signal_model import Entries, SignalModel
from locant.survey.sources import Source


def accumulated(
    old: Entries, new: Entries, sources: Sequence[SourceRecord], c: Constants, lc: LearningConstants
) -> Entries:
    """Eq. 34: the mean of the rounds' estimates, by their evidence.

    With no survey to hold it, a relearned fingerprint that went on learning would drift. So once it
    is settled or has all the evidence, it changes only where a round has more.
    """
    keys, before, now = side_by_side(old, new, c)
    relearned, settled = np.array([(bool(s.change), is_settled(s, lc)) for s in sources]).T
    source = source_of(keys)
    held = settled[source] | (relearned[source] & (before.evidence >= lc.most_evidence))
    threshold = before.evidence * held
    now = now._replace(evidence=np.maximum(now.evidence - threshold, 0))
    values = mixed(before, now, now.evidence / (before.evidence + now.evidence))
    evidence = np.minimum(values.evidence, lc.most_evidence)
    return entries_at(keys, values._replace(evidence=evidence))


def with_learned(
    surveyed: Fitted, learned: Learned, constants: LearningConstants | None = None
) -> Fitted:
    """Eq. 34, for what was learned as `aligned` gives it."""
    surveyed = taught(surveyed, learned.placed)
    lc, model, relearned = constants or LearningConstants(), surveyed.model, learned.relearned
    sources = _sources(model, learned)
    weight = np.zeros(len(sources), np.float32)
    weight[: len(model.sources)] = model.source_weight
    weight[relearned] = lc.learned_weight
    weight[[is_forgotten(each, lc) for each in learned.sources]] = 0
    entries = _entries(model, learned, lc)
    entries = entries.take(weight[entries.source] > 0)
    heard = entries.detection * (weight * [each.in_service() for each in sources])[entries.source]
    is_learned = relearned[entries.source]

    # Far from all traffic, a fingerprint is a guess, which is used only for want of better.
    guessed = is_learned & (entries.evidence < lc.guessed_evidence)
    known, total = (np.bincount(entries.point, each) for each in (heard * ~guessed, heard))
    unmeasured = guessed & (known > lc.known_enough_share * total)[entries.point]
    entries.evidence[unmeasured] = entries.detection[unmeasured] = 0

    widening = 1 + lc.learned_widening * float(heard[is_learned].sum() / max(heard.sum(), 1e-6))
    calibration = surveyed.calibration._replace(
        radius_scale=surveyed.calibration.radius_scale * widening,
        least_radius_m=surveyed.calibration.least_radius_m * widening,
        confidence_slope=surveyed.calibration.confidence_slope / widening,
    )
    model = replace(model, sources=sources, source_weight=weight, entries=entries, level_digests=())
    return replace(surveyed, model=model, calibration=calibration)


def _entries(model: SignalModel, learned: Learned, lc: LearningConstants) -> Entries:
    """The survey's and the traffic's, each by its share."""
    relearned = learned.relearned
    own = model.entries.take(~relearned[model.entries.source])
    keys, survey, traffic = side_by_side(own, learned.entries, model.constants, first_evidence=1)
    alone = relearned[source_of(keys)] | (survey.evidence == 0)
    refining = lc.refining_share / (1 + survey.evidence / lc.refining_scans)
    share = np.where(alone, 1, refining) * (traffic.evidence > 0)
    evidence = np.where(alone, traffic.evidence, survey.evidence)
    return entries_at(keys, mixed(survey, traffic, share)._replace(evidence=evidence))


def _sources(model: SignalModel, learned: Learned) -> tuple[Source, ...]:
    """The survey's and the new ones, with what traffic has shown of each."""
    sources = list(model.sources)
    sources += (Source(each.name, sources[0].kind) for each in learned.sources[len(sources) :])
    for number, record in enumerate(learned.sources):
        if record.gone_on or record.heard_days or record.change:
            news = {"change": record.change, "shift_db": record.shift_db}
            retired = record.gone_on is not None
            sources[number] = msgspec.structs.replace(sources[number], retired=retired, **news)
    return tuple(sources)
