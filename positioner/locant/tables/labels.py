"""Read the columns that say where, when and by what a scan was taken."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from locant.survey.scans import Floats, Texts
from locant.tables.grid import Codes, Grid
from locant.tables.header import ALIASES, DEGREES, name_and_unit
from locant.tables.spelling import (
    UNMEASURED,
    VERBATIM,
    is_missing,
    label,
    may_be_thousands,
    number,
    place_key,
    shown,
)
from locant.tables.times import counted_s, dated_s
from locant_common.errors import LocantError

# For each label, its different values and which of them each row has.
Coded = dict[str, tuple[Any, Codes]]

_PER_METRE = {"cm": 100, "mm": 1000, "ft": 1 / 0.3048, "feet": 1 / 0.3048} | dict.fromkeys(
    ["", "m", "metres", "meters", "metre", "meter"], 1
)
_PER_SECOND = {"ms": 1e3, "us": 1e6, "μs": 1e6, "ns": 1e9, "min": 1 / 60, "h": 1 / 3600}
_FARTHEST_M = 1e8  # Projected coordinates reach 2e7.


def find_columns(grid: Grid, roles: Iterable[str], taken: Iterable[int] = ()) -> dict[str, int]:
    """The column for each role that the header names."""
    columns: dict[str, list[int]] = {}
    for column in sorted({*range(len(grid.names))} - {*taken}):
        columns.setdefault(name_and_unit(grid.names[column])[0], []).append(column)
    found = {}
    for role in roles:
        for name in [name for name in ALIASES[role] if name in columns][:1]:
            found[role], *repeats = columns.pop(name)
            if any(_differ(grid, found[role], repeat) for repeat in repeats):
                raise LocantError(
                    f"two different columns are named {shown(grid.names[found[role]])}. "
                    "Delete or rename one."
                )
    return found


def _differ(grid: Grid, column: int, other: int) -> bool:
    (texts, codes), (other_texts, other_codes) = grid.column(column), grid.column(other)
    return texts != other_texts or not np.array_equal(codes, other_codes)


def read_labels(grid: Grid, columns: dict[str, int]) -> Coded:
    """Labels by the names of `Labels`' fields."""
    if ("x" in columns) != ("y" in columns):
        raise LocantError("it has a column for only one of x and y. Name both, or neither.")
    labels: Coded = {}
    for role, column in columns.items():
        texts, codes = grid.column(column)
        if role in ("x", "y"):
            labels[f"{role}_m"] = _metres(grid, column, texts), codes
        elif role == "time":
            labels["time_s"] = _seconds(grid, column, texts, codes)
        elif role in ("floor", "building", "room"):
            labels[role] = _places(grid, texts, codes), codes
        elif role in ("device", "walk"):
            labels[role] = np.array([label(text) for text in texts], object), codes
        # Other programs' tables have their own idea of a mode or a run.
        elif role == "mode" and {label(t).lower() for t in texts} <= {"", "mobile", "fixed"}:
            labels[role] = np.array([label(text).lower() for text in texts], object), codes
        elif role == "run" and all(re.fullmatch(r"[0-9]{0,18}", label(t)) for t in texts):
            labels[role] = np.array([int(label(text) or 0) for text in texts]), codes
        else:
            grid.notes.append(f"ignored: {shown(grid.names[column])}")
    _refuse_degrees(grid, columns, labels)
    return labels


def _refuse_degrees(grid: Grid, columns: dict[str, int], labels: Coded) -> None:
    # UJIIndoorLoc calls its projected metres longitude and latitude.
    if "y" in columns and name_and_unit(grid.names[columns["y"]])[0] in DEGREES:
        values = np.abs(labels["y_m"][0])
        if (values <= 90).any() and not (values > 90).any():
            raise LocantError(
                "its coordinates seem to be degrees. Give metres in columns named x and y, "
                "or delete the coordinates and keep the rooms."
            )


def _places(grid: Grid, texts: list[str], codes: Codes) -> Texts:
    """Names, each in the spelling that most of its rows have."""
    names = np.array([label(text) for text in texts], object)
    usual: dict[str, str] = {}
    for index in np.argsort(-np.bincount(codes), kind="stable").tolist():
        name = usual.setdefault(place_key(names[index]), names[index])
        if name and name != names[index] and not texts[index].startswith(VERBATIM):
            grid.notes.append(f"{shown(names[index])} read as {shown(name)}")
            names[index] = name
    return names


def _metres(grid: Grid, column: int, texts: list[str]) -> Floats:
    unit = name_and_unit(grid.names[column])[1]
    if unit not in _PER_METRE:
        raise LocantError(f"column {shown(grid.names[column])} is not in metres. Convert it.")
    values = _numbers(grid, column, texts)
    for index in np.flatnonzero(~(np.abs(values) < _FARTHEST_M * _PER_METRE[unit])).tolist():
        if not is_missing(texts[index]) and texts[index].strip() != UNMEASURED:
            raise grid.error(column, texts[index], "is no coordinate. Give metres, or nothing.")
    return values / _PER_METRE[unit]


def _seconds(grid: Grid, column: int, texts: list[str], codes: Codes) -> tuple[Floats, Codes]:
    values = _numbers(grid, column, texts)
    if all(is_missing(texts[index]) for index in np.flatnonzero(np.isnan(values)).tolist()):
        unit = name_and_unit(grid.names[column])[1]
        return values / _PER_SECOND[unit] if unit in _PER_SECOND else counted_s(grid, values), codes
    values = dated_s(grid, column, texts)
    names = [name_and_unit(name)[0] for name in grid.names]
    if "date" not in names or (values > 2 * 86_400).any():
        return values, codes
    dates, date_codes = grid.column(names.index("date"))
    days_s = np.nan_to_num(dated_s(grid, names.index("date"), dates))
    return days_s[date_codes] + values[codes], np.arange(len(codes), dtype=np.int32)


def _numbers(grid: Grid, column: int, texts: list[str]) -> Floats:
    """NaN where there is no number. Refuses `1,234` if the table leaves its meaning open."""
    marks = grid.decimal_marks
    for mark in {",", "."} - marks:
        if marks or (mark == "," and grid.separator != ";"):
            for text in texts:
                if mark in text and may_be_thousands(text):
                    problem = "may have a decimal or a thousands mark. Leave out thousands marks."
                    raise grid.error(column, text, problem)
    return np.array([number(text) for text in texts], np.float64)
