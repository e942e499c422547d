"""Tables with one reading a row."""

import numpy as np
from numpy.typing import NDArray

from locant.survey.scans import Labels, Scans
from locant.tables import limits
from locant.tables.grid import Grid, Indices
from locant.tables.header import LABELS, name_and_unit
from locant.tables.labels import Coded, find_columns, read_labels
from locant.tables.signals import Signals
from locant.tables.spelling import label, number, shown
from locant.tables.wide import note_ignored
from locant_common.errors import LocantError
from locant_common.readings import source_key

_LISTENERS = ("collector", "receiver", "scanner", "sensor")


def long_columns(grid: Grid) -> dict[str, int]:
    """The columns of the long form, or none if the table is not in it."""
    found = find_columns(grid, ["source", "rss", "scan", "mhz"])
    return found if {"source", "rss"} <= found.keys() else {}


def read_long(grid: Grid, columns: dict[str, int]) -> Scans:
    source_name = grid.names[columns["source"]]
    grid.notes.insert(0, f"one reading a row, sources in {shown(source_name)}")
    _refuse_two_source_columns(grid, source_name)
    labelled = find_columns(grid, LABELS, taken=columns.values())
    labels = read_labels(grid, labelled)
    texts, codes = grid.column(columns["source"])
    index: dict[str, int] = {"": -1}
    numbered = [index.setdefault(source_key(label(text)), len(index) - 1) for text in texts]
    names, source_of = tuple(index)[1:], np.array(numbered, np.int32)[codes]
    limits.check(len(names), limits.MAX_COLUMNS, "sources")

    first_rows, scan_of = _scans(grid, columns, labels, source_of)
    limits.check(len(first_rows), limits.MAX_SCANS, "scans")
    signals = Signals(grid, [columns["rss"]])
    signals.silence_fills([columns["rss"]], max(len(grid), len(first_rows) * len(names)))
    rows, _, dbm = signals.readings([columns["rss"]])
    if (nameless := rows[source_of[rows] < 0]).size:
        raise LocantError(f"row {grid.row_numbers[nameless[0]]} names no source. Add its name.")

    cells, cell_of = np.unique(scan_of[rows] * len(names) + source_of[rows], return_inverse=True)
    if len(cells) < len(rows):
        grid.notes.append(f"repeats within a scan averaged: {len(rows) - len(cells)}")
    with np.errstate(invalid="ignore"):
        means = np.bincount(cell_of, np.nan_to_num(dbm)) / np.bincount(cell_of, ~np.isnan(dbm))
    note_ignored(grid, sorted({*range(len(grid.names))} - {*columns.values(), *labelled.values()}))
    return Scans(
        names,
        np.searchsorted(cells, np.arange(len(first_rows) + 1) * len(names)).astype(np.int64),
        (cells % max(1, len(names))).astype(np.int32),
        means,
        Labels.of(len(first_rows), **{n: v[codes[first_rows]] for n, (v, codes) in labels.items()}),
        _frequencies_mhz(grid, columns["mhz"], names, source_of) if "mhz" in columns else {},
    )


def _refuse_two_source_columns(grid: Grid, source_name: str) -> None:
    # The MAC may be an access point that a listener heard, or a device that listeners locate.
    listeners = [name for name in grid.names if name_and_unit(name)[0] in _LISTENERS]
    if listeners and name_and_unit(source_name)[0] in ("mac", "macaddress", "address", "beacon"):
        raise LocantError(
            f"the sources may be in {shown(source_name)} or in {shown(listeners[0])}. "
            "Rename that column to source, and the other to device."
        )


def _scans(
    grid: Grid, columns: dict[str, int], labels: Coded, source_of: NDArray[np.int32]
) -> tuple[Indices, Indices]:
    """The first row of each scan, and the scan of each row."""
    keys = dict(labels)
    if "scan" in columns:
        texts, codes = grid.column(columns["scan"])
        keys["scan"] = np.array([label(text) for text in texts], object), codes
        keys.pop("time_s", None)  # Each reading of a scan may have its own.
    group_of = np.zeros(len(grid), np.intp)
    for values, codes in keys.values():
        distinct, same = np.unique(values, return_inverse=True)
        if int(group_of.max()) * len(distinct) > 2**62:
            group_of = _numbered(group_of)[1]
        group_of = group_of * len(distinct) + same[codes]
    first_rows, group_of = _numbered(group_of)
    if "scan" in columns:
        return first_rows, group_of
    first_rows, group_of = _numbered(_split_at_repeats(group_of, source_of, "time_s" in keys))
    if "time_s" in keys and source_of.max() > 1 and len(first_rows) > 0.8 * len(grid):
        raise LocantError(
            "nearly every reading has its own time, so nothing says which belong together. "
            "Number the scans in a column named scan, or round the times."
        )
    return first_rows, group_of


def _split_at_repeats(group_of: Indices, source_of: NDArray[np.int32], timed: bool) -> Indices:
    """Without scan numbers, a source that comes again at one place starts the next scan."""
    rows = np.arange(len(group_of))
    pairs = group_of * (int(source_of.max()) + 2) + source_of
    order = np.argsort(pairs, kind="stable")
    again = np.diff(pairs[order], prepend=-2) == 0
    sizes = np.unique(source_of, return_counts=True)[1]
    by_source = np.count_nonzero(np.diff(source_of)) == len(sizes) - 1
    if by_source and (sizes.min() == sizes.max() or (np.diff(group_of) < 0).any()):
        # Sorted by source, as when a wide table is melted: the nth repeat is in the nth scan.
        repeat = np.empty_like(rows)
        repeat[order] = rows - np.maximum.accumulate(np.where(again, 0, rows))
        return np.asarray(group_of * len(rows) + repeat)
    previous = np.full(len(rows), -1)
    previous[order[again]] = order[np.flatnonzero(again) - 1]
    if not timed:  # A return to a place is a new scan too.
        group_of = np.cumsum(np.diff(group_of, prepend=0) != 0)
    starts: dict[int, int] = {}
    scan_of = np.empty_like(rows)
    for row, (group, before) in enumerate(zip(group_of.data, previous.data, strict=True)):
        if before >= starts.setdefault(group, row):
            starts[group] = row
        scan_of[row] = starts[group]
    return scan_of


def _numbered(keys: Indices) -> tuple[Indices, Indices]:
    """Number the different keys in order of appearance: where each is first, and each number."""
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[same]


def _frequencies_mhz(
    grid: Grid, column: int, names: tuple[str, ...], source_of: NDArray[np.int32]
) -> dict[str, int]:
    texts, codes = grid.column(column)
    mhz = np.array([number(text) for text in texts])[codes]
    known = (mhz > 2000) & (mhz < 8000) & (source_of >= 0)
    latest = np.zeros(len(names), int)
    latest[source_of[known]] = mhz[known]
    return {name: each for name, each in zip(names, latest.tolist(), strict=True) if each}
