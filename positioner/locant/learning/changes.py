"""Which sources have changed, by fixes that were made without them (docs/model.md, Eq. 32)."""

from typing import NamedTuple, Self

import numpy as np

from locant.learning.traffic import Moments, SoftLabels, Traffic, Visits
from locant.model.arrays import Flags
from locant.survey.scans import Floats
from locant.survey.sources import Change

_MOST_PASSES = 4  # By measurement, a fifth finds next to nothing.
_POWER_SHARE = 0.9  # Judged. A mean that is this much of the RMS is the same change everywhere.

Fold = tuple[Flags, SoftLabels]  # Some sources, and labels that were made without them.


class Misfits(NamedTuple):
    """For each source, how its readings differ from a map's. A place counts once."""

    places: Floats  # Those that heard it.
    mean_db: Floats
    rms_db: Floats
    misfit: Floats  # The RMS, in standard deviations of the map's prediction.

    @classmethod
    def of(cls, traffic: Traffic, labels: SoftLabels, moments: Moments) -> Self:
        """Eq. 32, on the heard readings alone: a weak radio or a pause in service misses many."""
        lc, heard = traffic.constants, labels.mean @ traffic.heard
        visit, source = cells = heard.nonzero()
        posterior = labels.mean @ labels.posterior
        rare = traffic.fitted.model.constants.unexpected_detection
        m0, m1_db, m2_db2 = (
            (posterior @ table).toarray()[cells] + rare * traffic.sensitivity_db**order
            for order, table in enumerate(moments)
        )
        residual_db = (labels.mean @ traffic.heard_db(labels))[cells] / heard[cells] - m1_db / m0
        variance_db2 = np.maximum(m2_db2 / m0 - (m1_db / m0) ** 2, 0) + lc.usual_residual_db**2
        squares = np.minimum(residual_db**2 / variance_db2, lc.most_residual_squares)
        places, sums_db, sums_db2, sums = (
            np.bincount(source, labels.places[visit] * heard[cells] * each, heard.shape[1])
            for each in (1, residual_db, residual_db**2, squares)
        )
        prior, total = lc.misfit_prior_places, np.maximum(places, 1e-6)
        misfit = np.sqrt((sums + prior) / (places + prior))
        return cls(places.astype(float), sums_db / total, np.sqrt(sums_db2 / total), misfit)

    @classmethod
    def left_out(cls, folds: list[Fold], found: list[Self]) -> Self:
        """Each source's, from the fold that lacks it."""
        own = np.zeros((len(cls._fields), len(folds[0][0])))
        for (sources, _), misfits in zip(folds, found, strict=True):
            own[:, sources] = np.array(misfits)[:, sources]
        return cls(*own)

    def shift(self, source: np.intp) -> tuple[Change, float]:
        """How a source has changed, and by how many dB."""
        mean_db, rms_db = float(self.mean_db[source]), float(self.rms_db[source])
        return ("power", mean_db) if abs(mean_db) > _POWER_SHARE * rms_db else ("moved", rms_db)


class Verdict(NamedTuple):
    changed: Flags
    misfits: Misfits  # Of each source, by the labels that lack it.
    folds: list[Fold]


def judged(traffic: Traffic, used: Flags) -> Verdict:
    """A changed source spoils the labels that judge the others, so it is set aside first."""
    lc, total = traffic.constants, int(used.sum())
    count = lc.source_folds if total > lc.few_sources else total
    fold = np.where(used, used.cumsum() % count, -1)
    learned = [source.change is not None for source in traffic.fitted.model.sources]
    is_large = np.count_nonzero(traffic.fitted.model.source_weight) > lc.few_sources
    limit = np.where(
        learned, lc.learned_misfit, lc.changed_misfit if is_large else lc.few_sources_misfit
    )
    # Among many sources, a wrong one costs little, and one short route shows little of it.
    if is_large and traffic.places.sum() < lc.fewest_judging_places:
        limit[:] = np.inf
    suspects = np.zeros(len(used), bool)
    for _ in range(_MOST_PASSES):
        folds = [(fold == n, traffic.labels(used & ~suspects & (fold != n))) for n in range(count)]
        found = [Misfits.of(traffic, labels, traffic.moments) for _, labels in folds]
        own = Misfits.left_out(folds, found)
        excess = own.misfit.copy()
        for (sources, _), each in zip(folds, found, strict=True):
            others = used & ~suspects & ~sources & (each.places >= lc.fewest_hearings)
            excess[sources] /= np.median(each.misfit[others]) if others.any() else np.inf
        changed = (own.misfit > limit) & (excess > lc.changed_excess)
        changed &= own.places >= lc.fewest_misfit_places
        if count == total:  # Among few, the others' misfit may be only the worst one's echo.
            may_blame = not suspects.any() or total - suspects.sum() > lc.fewest_witnesses
            changed &= suspects | (
                may_blame & (excess == excess[changed & ~suspects].max(initial=0))
            )
        if not (changed & ~suspects).any():
            break
        suspects |= changed
    return Verdict(changed, own, folds)


def learnable(visits: Visits, traffic: Traffic) -> Flags:
    """For each of the visits' sources, whether enough places heard it, and it stays in one place.

    A hotspot that travels with a device is as strong at each place. Its fingerprint would be that
    device's route.
    """
    lc, places = traffic.constants, visits.places @ (visits.detection > 0)
    enough = places >= lc.fewest_hearings
    travelling = np.zeros(len(enough), bool)
    if enough.any():
        heard = visits.of_sources(enough)
        above_db = heard.above_floor_db / np.where(heard.detection, heard.detection, np.nan)
        weak_db, usual_db, strong_db = np.nanpercentile(above_db, (10, 50, 90), axis=0)
        strong = usual_db + traffic.fitted.model.constants.noise_floor_dbm > lc.travelling_dbm
        clear = usual_db > traffic.sensitivity_db + lc.travelling_margin_db
        suspect = strong | (clear & (places[enough] >= lc.travelling_places))
        travelling[enough] = suspect & (strong_db - weak_db < lc.travelling_range_db)
    return np.asarray(enough & ~travelling)
