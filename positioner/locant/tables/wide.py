"""Tables with one scan a row and one source a column."""

import numpy as np

from locant.survey.scans import Labels, Scans
from locant.tables import limits
from locant.tables.grid import Grid, NoTableError
from locant.tables.header import LABELS, is_label, is_no_signal
from locant.tables.labels import find_columns, read_labels
from locant.tables.signals import Signals, source_and_mhz
from locant.tables.spelling import shown, tidy
from locant_common.errors import LocantError


def read_wide(grid: Grid) -> Scans:
    limits.check(len(grid), limits.MAX_SCANS, "scans")
    grid.notes.insert(0, "one scan a row")
    labelled = find_columns(grid, LABELS)
    others = [column for column in range(len(grid.names)) if column not in labelled.values()]
    candidates = [column for column in others if may_be_source(grid.names[column])]
    signals = Signals(grid, candidates)
    columns = signals.source_columns()
    ignored = sorted({*others} - {*columns})
    if not columns and (candidates or not labelled):
        raise NoTableError(
            f"no column holds readings in dBm, such as -60; it has {listed(grid, others)}. "
            "Give each source a column, or name two columns source and rss."
        )
    _refuse_nameless(grid, ignored)
    labels = {name: values[codes] for name, (values, codes) in read_labels(grid, labelled).items()}
    rows, read_columns, dbm = signals.readings(columns)
    named = [source_and_mhz(grid.names[column]) for column in columns]
    index: dict[str, int] = {}
    source_of = np.zeros(len(grid.names), np.int32)
    source_of[columns] = [index.setdefault(source, len(index)) for source, _ in named]
    sources = source_of[read_columns]
    if len(index) < len(columns):
        grid.notes.append(f"repeated sources merged: {len(columns) - len(index)}")
        cells = rows * len(index) + sources
        _, first, same = np.unique(cells, return_index=True, return_inverse=True)
        clash = np.nan_to_num(dbm, nan=1) != np.nan_to_num(dbm[first][same], nan=1)
        if clash.any():
            raise LocantError(
                f"row {grid.row_numbers[rows[clash][0]]} has different readings in two columns "
                f"for {shown(list(index)[sources[clash][0]])}. Delete or rename one."
            )
        rows, sources, dbm = rows[first], sources[first], dbm[first]
    note_ignored(grid, ignored)
    return Scans(
        tuple(index),
        np.searchsorted(rows, np.arange(len(grid) + 1)).astype(np.int64),
        sources,
        dbm,
        Labels.of(len(grid), **labels),
        {source: mhz for source, mhz in named if mhz is not None},
    )


def may_be_source(name: str) -> bool:
    return not is_label(name) and not is_no_signal(name)


def _refuse_nameless(grid: Grid, ignored: list[int]) -> None:
    nameless = [column for column in ignored if not tidy(grid.names[column])]
    for column in Signals(grid, nameless).columns_with_readings()[:1] if nameless else []:
        raise LocantError(f"column {column + 1} has readings but no name. Name it, or delete it.")


def note_ignored(grid: Grid, columns: list[int]) -> None:
    if columns:
        grid.notes.append(f"ignored: {listed(grid, columns)}")


def listed(grid: Grid, columns: list[int]) -> str:
    names = [shown(grid.names[c]) if grid.names[c] else f"column {c + 1}" for c in columns[:8]]
    return ", ".join(names) + (f" and {len(columns) - 8} more" if len(columns) > 8 else "")
