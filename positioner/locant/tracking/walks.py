"""Tracking through a table of scans."""

import numpy as np

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.survey.scans import Scans
from locant.tracking.tracker import Tracker
from locant_common.errors import LocantError

_BATCH = 1024


def track_walks(locator: Locator, scans: Scans) -> list[Fix]:
    """Follow each device's each walk in order of time, and give the fixes in the rows' order.

    With no times at all, rows are a second apart.
    """
    labels = scans.labels
    untimed = np.isnan(labels.time_s)
    if untimed.any() and not untimed.all():
        raise LocantError(
            f"Scan {untimed.argmax() + 1} has no time, so it cannot be tracked. "
            "Give every row a time, or none."
        )
    times_s = np.arange(len(scans), dtype=float) if untimed.all() else labels.time_s
    walks = list(zip(labels.device.tolist(), labels.walk.tolist(), strict=True))
    order = np.argsort(times_s, kind="stable").tolist()
    tracker, fixes = Tracker(locator), dict[int, Fix]()
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        found = tracker.update_many(
            [walks[row] for row in rows], scans.take(rows), times_s[rows].tolist()
        )
        fixes.update(zip(rows, found, strict=True))
    return [fixes[row] for row in range(len(scans))]
