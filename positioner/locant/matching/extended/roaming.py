"""How much more a room's readings vary in use than its survey shows."""

import numpy as np

from locant.matching.radio_map import RadioMap
from locant.survey.scans import Floats

# A source varies by about this much across a room, from distance and shadowing.
ACROSS_ROOM_DB = 5.5
WALKED_DB = 4.0  # A room whose readings vary this much shows it by itself.


def unseen_db(radio_map: RadioMap) -> Floats:
    """For each scan, the spread that its room does not show: most if surveyed from one spot."""
    survey, places = radio_map.survey, radio_map.places
    label = (places.level * len(places.rooms) + places.room)[radio_map.point]
    named = np.not_equal(places.rooms, np.array(None))[places.room[radio_map.point]]
    heard = ~np.isnan(survey.rss_dbm) & named[survey.rows]
    of_reading, dbm = label[survey.rows[heard]], survey.rss_dbm[heard]
    _, pair, counts = np.unique(
        of_reading * len(survey.sources) + survey.columns[heard],
        return_inverse=True,
        return_counts=True,
    )
    squares = (dbm - (np.bincount(pair, dbm) / counts)[pair]) ** 2
    size = label.max() + 1
    variance = np.bincount(of_reading, squares, size) / (np.bincount(of_reading, None, size) + 1)
    unseen = np.maximum(1 - variance[label] / WALKED_DB**2, 0)
    return np.asarray(named * ACROSS_ROOM_DB * np.sqrt(unseen))
