"""Survey runs: the unit in which a survey is added to and undone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from locant.survey.scans import Scans
from locant_common.readings import Mode, parse_mac

_ACCESS_POINT = re.compile(r"(w?ap|mac|bssid|rssi?|wifi)[-_ ]?\d+|\d+")


@dataclass(frozen=True, slots=True)
class Run:
    """A summary. Each label is the one that all its scans share, or else None."""

    id: int
    mode: Mode
    name: str  # The file that it came from, or the device that recorded it.
    radio: str | None
    created: str
    scans: int
    x_m: float | None
    y_m: float | None
    floor: str | None
    building: str | None
    room: str | None


def mode_that_fits(sources: Sequence[str]) -> Mode:
    """Mobile if most sources are named like access points; other names are collectors."""
    fitting = sum(bool(parse_mac(name) or _ACCESS_POINT.fullmatch(name)) for name in sources)
    return "mobile" if 2 * fitting >= len(sources) else "fixed"


def split_into_runs(table: Scans, mode: Mode | None = None) -> Iterator[tuple[Mode, Scans]]:
    """A table's runs: one, unless it is an export with `mode` and `run` columns."""
    stated = np.unique(table.labels.mode)
    for label in stated:
        part = table.take(table.labels.mode == label)
        if len(stated) > 1:  # The other mode's columns are not this one's sources.
            part = part.with_sources([part.sources[column] for column in np.unique(part.columns)])
        for run in np.unique(part.labels.run):
            yield mode or label or mode_that_fits(part.sources), part.take(part.labels.run == run)
