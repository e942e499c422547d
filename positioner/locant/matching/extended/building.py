"""Build the matcher from a radio map."""

import numpy as np

from locant.matching.extended.alike import mapped_rooms
from locant.matching.extended.calibrating import calibrate, with_confidence
from locant.matching.extended.estimate import Estimator
from locant.matching.extended.mapping import Mapper
from locant.matching.extended.matcher import Extended
from locant.matching.extended.roaming import unseen_db
from locant.matching.extended.strays import without_strays
from locant.matching.extended.trials import Trials
from locant.matching.extended.tuning import best_blend
from locant.matching.radio_map import RadioMap


def build(radio_map: RadioMap, full_search: bool) -> Extended:
    radio_map = without_strays(radio_map)
    mapper = Mapper.of(radio_map)
    estimator = Estimator.of(mapper.infill.places, mapped_rooms(radio_map))
    trials = Trials.of(radio_map, mapper)
    blend = best_blend(estimator, trials)
    calibration = calibrate(estimator, trials, blend, mapper.infill.reach_m)
    if (shifts_db := unseen_db(radio_map)).any():
        trials = Trials.of(radio_map, mapper, shifts_db)
    calibration = with_confidence(calibration, estimator, trials, blend)
    tiles = mapper.tiles(np.arange(len(radio_map.places)), full_search)
    quiet = bool(tiles.totals[0].min() < 0.5)
    return Extended(tiles, blend, estimator, calibration, quiet)
