"""The order in which a table's scans are followed."""

from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from locant.model.arrays import Indices
from locant.survey.scans import Floats, Labels
from locant_common.errors import LocantError

_LONGEST_TIE_S = 60.0  # Judged: times lose their seconds, and seldom more.
_ASSUMED_GAP_S = 1.0  # Between rows whose times do not show it: a collector's default window.


def in_order_of_time(labels: Labels) -> tuple[Indices, list[Hashable], list[float]]:
    """The rows in order of time, with each one's device and walk, and its time.

    With no times at all, rows are a second apart.
    """
    untimed = np.isnan(labels.time_s)
    if untimed.any() and not untimed.all():
        raise LocantError(
            f"Scan {untimed.argmax() + 1} has no time, so it cannot be tracked. "
            "Give every row a time, or none."
        )
    times_s = _ASSUMED_GAP_S * np.arange(len(untimed)) if untimed.all() else labels.time_s
    walks = list(zip(labels.device.tolist(), labels.walk.tolist(), strict=True))
    times_s = _untied(walks, times_s.tolist())
    order = np.argsort(times_s, kind="stable")
    return order, [walks[row] for row in order], times_s[order].tolist()


def _untied(walks: Sequence[Hashable], times_s: Sequence[float]) -> Floats:
    """Spread a walk's rows with one time, as when a spreadsheet has dropped the seconds."""
    ties: dict[Hashable, dict[float, list[int]]] = {}
    for row, (walk, time_s) in enumerate(zip(walks, times_s, strict=True)):
        ties.setdefault(walk, {}).setdefault(time_s, []).append(row)
    spread_s = np.array(times_s)
    for rows_at in ties.values():
        for time_s, next_s in pairwise([*sorted(rows_at), np.inf]):
            if len(rows := rows_at[time_s]) > 1:
                tie_s = min(next_s - time_s, _LONGEST_TIE_S)
                step_s = _ASSUMED_GAP_S if next_s == np.inf else tie_s / len(rows)
                spread_s[rows] += step_s * np.arange(len(rows))
    return spread_s
