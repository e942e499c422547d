"""Build the default method from a survey, reusing what an earlier build has in common with it."""

import hashlib
import logging
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from locant.matching.extended.calibration import Calibration
from locant.matching.extended.calibration_fit import calibrate
from locant.matching.extended.matcher import Extended, Fitted
from locant.matching.method import Options
from locant.model.arrays import Flags, numbered_rows
from locant.model.constants import Constants
from locant.model.coordinates import with_sound_coordinates
from locant.model.fitting import Hyperparameters, fit
from locant.model.placed_model import Surveyed, placed_model
from locant.model.radio_map import RadioMap
from locant.model.service_periods import with_service_periods
from locant.model.signal_distance import rooms_among_coordinates
from locant.model.statistics import PointStatistics
from locant.model.superseded import superseded
from locant.survey.placements import shortfall
from locant.survey.scans import PLACE_LABELS, Scans
from locant_common.errors import LocantError

log = logging.getLogger(__name__)


class _Prepared(NamedTuple):
    """A survey made ready for fitting and for cross-validation."""

    radio_map: RadioMap
    statistics: PointStatistics
    chosen: Hyperparameters
    rooms_among_coordinates: Flags

    @classmethod
    def of(cls, survey: Scans, constants: Constants, *, warn: bool) -> Self:
        radio_map, doubts = with_sound_coordinates(survey, constants)
        for doubt in doubts if warn else ():
            log.warning("In the survey, %s.", doubt.cause)
        radio_map, sources = with_service_periods(radio_map, constants)
        statistics = PointStatistics.of(radio_map, constants)
        chosen = Hyperparameters.of(statistics, sources, constants)
        return cls(radio_map, statistics, chosen, rooms_among_coordinates(statistics, constants))


def build(survey: Scans, options: Options) -> Extended:
    return Extended(fitted_to(survey, options.constants, options.previous), options.full_search)


def fitted_to(
    survey: Scans, constants: Constants, previous: Fitted | None, learned: Collection[str] = ()
) -> Fitted:
    """`previous` only saves time. `learned` names the new sources that traffic has taught."""
    problem = shortfall(survey.placements)
    if (old := superseded(survey, constants, learned)).any():
        log.warning(
            "%d scans of the survey are not used: later runs there hear none of their sources.",
            old.sum(),
        )
        survey = survey.take(~old)
    if problem and survey.placements and not len(survey):
        raise LocantError(problem)
    try:
        whole = _Prepared.of(survey, constants, warn=True)
    except LocantError as error:
        if problem:
            raise
        if len(survey):
            log.warning("Only the placed sources are used. %s", error)
        return _with_placements(survey, None, None, constants)
    fitted = _fitted(survey, whole, previous)
    return fitted if problem else _with_placements(survey, whole.statistics, fitted, constants)


def _fitted(survey: Scans, whole: _Prepared, previous: Fitted | None) -> Fitted:
    """The map of the survey alone."""
    constants = whole.chosen.constants
    base = survey.take(_calibrating_scans(survey, constants))
    digest = _digest(base, constants)
    if previous and previous.calibration_digest == digest:
        calibration = previous.calibration
    else:
        same = len(base) == len(survey)
        calibration = calibrate(*(whole if same else _Prepared.of(base, constants, warn=False)))
    model = fit(whole.statistics, whole.chosen, previous.model if previous else None)
    return Fitted(model, whole.rooms_among_coordinates, calibration, digest)


def _with_placements(
    survey: Scans, statistics: PointStatistics | None, alone: Fitted | None, constants: Constants
) -> Fitted:
    """The map of the placed sources, with that of the survey `alone` where there is one."""
    surveyed = Surveyed(statistics, alone.model) if statistics and alone else None
    model, part = placed_model(survey, surveyed, constants)
    if alone and not part:
        return replace(alone, model=model)
    assert part
    places = model.places
    calibration = (alone.calibration if alone else Calibration.uncalibrated(constants)).unsurveyed(
        model.constants,
        part.spacing_m,
        part.share(model.prior),
        part.share(model.prior * places.has_coordinates),
    )
    # A recorded room takes its position from the grid: from its own part, if it has one.
    among = ~np.isin(np.arange(len(places.rooms)), places.room[places.has_coordinates])
    placed_rooms = {each.room for each in survey.placements if each.x_m is None}
    among &= np.array([room not in placed_rooms for room in places.rooms])
    return Fitted(model, among, calibration, b"", part)


def _calibrating_scans(survey: Scans, constants: Constants) -> Flags:
    """The runs up to the last one by which the survey had grown notably.

    Cross-validation takes most of a build, and a few more scans would hardly change its result.
    """
    labels = survey.labels
    runs, run = np.unique(labels.run, return_inverse=True)
    if len(runs) == 1:
        return np.ones(len(survey), bool)
    names = list(zip(*(getattr(labels, name) for name in PLACE_LABELS), strict=True))
    number = {name: n for n, name in enumerate(dict.fromkeys(names))}
    room = np.array([number[name] for name in names])
    xy = np.nan_to_num(labels.xy_m / constants.point_size_m).round()
    heard = survey.rows[~np.isnan(survey.rss_dbm)]
    # After each run, how many there are of readings, of levels and rooms, and of points.
    sizes = [np.bincount(run[heard], minlength=len(runs)).cumsum()]
    for thing in (room, numbered_rows(room, *xy.T)):
        first_run = np.full(thing.max() + 1, len(runs))
        np.minimum.at(first_run, thing, run)
        sizes.append(np.bincount(first_run, minlength=len(runs)).cumsum())
    after, last = np.transpose(sizes), 0
    for each in range(len(runs)):
        if (after[each] > constants.recalibrating_growth * after[last]).any():
            last = each
    return np.asarray(run <= last)


def _digest(scans: Scans, constants: Constants) -> bytes:
    labels = scans.labels
    texts = [getattr(labels, name).tolist() for name in (*PLACE_LABELS, "walk")]
    digest = hashlib.sha256("\0".join([repr(constants), *map("\n".join, texts)]).encode())
    for array in (
        scans.starts,
        scans.columns,
        scans.rss_dbm,
        labels.xy_m,
        labels.time_s,
        labels.run,
    ):
        digest.update(array.tobytes())
    return digest.digest()
