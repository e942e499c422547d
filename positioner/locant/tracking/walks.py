"""Tracking through a table of scans."""

from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.survey.scans import Floats, Scans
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
    times_s = _untied(walks, times_s.tolist())
    order = np.argsort(times_s, kind="stable").tolist()
    tracker, fixes = Tracker(locator), dict[int, Fix]()
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        found = tracker.update_many(
            [walks[row] for row in rows], scans.take(rows), times_s[rows].tolist()
        )
        fixes.update(zip(rows, found, strict=True))
    return [fixes[row] for row in range(len(scans))]


def _untied(walks: Sequence[Hashable], times_s: Sequence[float]) -> Floats:
    """Spread a walk's rows with one time, as when a spreadsheet has dropped the seconds."""
    ties: dict[Hashable, dict[float, list[int]]] = {}
    for row, (walk, time_s) in enumerate(zip(walks, times_s, strict=True)):
        ties.setdefault(walk, {}).setdefault(time_s, []).append(row)
    spread_s = np.array(times_s)
    for rows_at in ties.values():
        for time_s, next_s in pairwise([*sorted(rows_at), np.inf]):
            if len(rows := rows_at[time_s]) > 1:
                step_s = 1.0 if next_s == np.inf else (next_s - time_s) / len(rows)
                spread_s[rows] += step_s * np.arange(len(rows))
    return spread_s
