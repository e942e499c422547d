"""Tell the numbers that stand for "not heard" from real readings."""

from collections.abc import Mapping

from locant_common.readings import SILENT_DBM, STRONGEST_DBM

ALWAYS_FILLS = (100.0, SILENT_DBM, -128.0, -150.0, -200.0, -255.0, -999.0, -1000.0, -9999.0)
_USUAL_FILLS = (0.0, -105.0, -110.0, -120.0, -127.0, -130.0, 127.0, 200.0, 255.0, 999.0)
_WEAK_DBM = -99.0
_NEAR_DB = 4


def may_be_fill(value: float) -> bool:
    return value <= _WEAK_DBM or value in (STRONGEST_DBM, 1, *ALWAYS_FILLS, *_USUAL_FILLS)


def fill_values(counts: Mapping[float, int], silent_cells: int) -> list[float]:
    """Which values a table plainly uses for "not heard", given how often each occurs.

    A fill outnumbers the cells that are silent in other ways, and stands out from the values near
    it. Real weak readings thin out gradually, and real readings of 0 dBm are rare.
    """
    cells = silent_cells + sum(counts.values())
    common = max(10, cells / 10)
    suspects = [
        value
        for value, times in counts.items()
        if ((value in _USUAL_FILLS and times > silent_cells) or times >= max(common, silent_cells))
        and may_be_fill(value)
    ]
    return [
        value
        for value in suspects
        if counts[value] > sum(n for v, n in counts.items() if 0 < abs(v - value) <= _NEAR_DB)
    ]
