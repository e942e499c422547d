"""A real home with room labels and no coordinates."""

import numpy as np

from locant.tables.reading import read_table
from tests.support import shared


def find3_home():
    """The first 70% of each room's scans, and the rest."""
    scans = read_table(shared("data", "as-published", "find3-dump.jsonl")).scans
    early = np.zeros(len(scans), bool)
    for room in set(scans.labels.room):
        rows = np.flatnonzero(scans.labels.room == room)
        early[rows[: int(0.7 * len(rows))]] = True
    return scans.take(early), scans.take(~early)
