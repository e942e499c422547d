"""An experiment: surveys with their test scans, and how a method does on them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from locant.evaluation.folds import Split, make_folds
from locant.evaluation.scores import Scores, score
from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.matching.radio_map import RadioMap
from locant.survey.scans import Labels, Scans
from locant_common.errors import LocantError
from locant_common.readings import SILENT_DBM

_BATCH = 1_000  # Scans between reports of progress.


@dataclass(frozen=True, slots=True)
class Experiment:
    """Surveys with their test scans: one pair, or one per fold."""

    surveyed: Labels
    splits: Sequence[Split]
    truth: Labels  # Of all the splits' test scans, in order.
    held_out_by: str | None  # None with a test file.

    @classmethod
    def of(
        cls, survey: Scans, test: Scans | None = None, *, per_point: bool = False
    ) -> "Experiment":
        if test is None:
            folds = make_folds(survey)
            splits, by = list(folds.splits()), folds.by
        else:
            splits, by = [Split(survey, _checked(test, survey))], None
        if per_point:
            splits = [Split(split.survey, point_means(split.test)) for split in splits]
        return cls(survey.labels, splits, Scans.concat([split.test for split in splits]).labels, by)

    def sampled(self, most: int) -> "Experiment":
        """The same with about `most` test scans, chosen at random but always alike."""
        chance, share = np.random.default_rng(0), most / self.scans
        splits = [
            Split(survey, test.take(chance.random(len(test)) < share))
            for survey, test in self.splits
        ]
        truth = Scans.concat([split.test for split in splits]).labels
        return replace(self, splits=splits, truth=truth)

    @property
    def scans(self) -> int:
        return len(self.truth.x_m)


@dataclass(frozen=True, slots=True)
class Result:
    method: str
    fixes: list[Fix]
    scores: Scores
    build_s: float  # Processor time for one map.
    fix_us: float  # Processor time for one fix, in a batch.


def evaluate_method(
    experiment: Experiment, method: str, full_search: bool, advance: Callable[[int], object]
) -> Result:
    """`advance` is told of the scans done."""
    fixes, build_s, locate_s = list[Fix](), 0.0, 0.0
    for survey, test in experiment.splits:
        started_s = time.process_time()
        locator = Locator(survey, method, full_search=full_search)
        build_s += time.process_time() - started_s
        for first in range(0, len(test), _BATCH):
            batch = test.take(slice(first, first + _BATCH))
            started_s = time.process_time()
            fixes += locator.locate_many(batch)
            locate_s += time.process_time() - started_s
            advance(len(batch))
    scores = score(fixes, experiment.truth, experiment.surveyed)
    return Result(
        method, fixes, scores, build_s / len(experiment.splits), 1e6 * locate_s / len(fixes)
    )


def point_means(scans: Scans) -> Scans:
    """One scan per point, averaged as a fingerprint is. Scans with only a room stay single."""
    points = RadioMap.of(scans)
    scans = points.survey
    lifts = points.mean(scans.rss_dbm - SILENT_DBM)
    labels = scans.take(np.unique(points.point, return_index=True)[1]).labels
    starts, columns = lifts.indptr.astype(np.int64), lifts.indices.astype(np.int32)
    means = Scans(scans.sources, starts, columns, lifts.data + SILENT_DBM, labels)
    return means.with_unmeasured(*points.unmeasured().nonzero())


def _checked(test: Scans, survey: Scans) -> Scans:
    if not test.labels.placed.any():
        raise LocantError(
            "No test scan has a true place to compare with. Give them x and y, or a room; "
            "or use `locant locate` for scans without one."
        )
    if np.isnan(test.with_sources(survey.sources).rss_dbm).all():
        raise LocantError(
            "The test scans heard none of the survey's sources. Check that both files are of "
            "one site and mode, and name their sources alike."
        )

    def kinds(labels: Labels) -> np.ndarray:
        return np.array([(~np.isnan(labels.x_m)).any(), (labels.room != "").any()])

    if not (kinds(test.labels) & kinds(survey.labels)).any():
        raise LocantError(
            "One of the survey and the test has only coordinates, and the other only rooms. "
            "Label both in the same way."
        )
    return test.take(test.labels.placed)
