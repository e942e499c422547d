"""Settling the mode of imported runs and placed sources, which names can only suggest.

A recorded run's mode is certain, and so is one that the user stated. A run that heard the same
sources as a certain one has its mode, since access points and collectors do not share names.
The sources that are placed in one mode, by a guess or not, count as one run.
"""

import sqlite3
from collections.abc import Sequence, Set
from typing import NamedTuple, get_args

import numpy as np

from locant.storage.database import Database
from locant.survey.runs import share_sources
from locant_common.readings import SILENT_DBM, Mode


class StoredRun(NamedTuple):
    id: int | None  # None for placed sources.
    mode: Mode
    guessed: bool
    heard: Set[str]


def mode_of_similar_sources(db: sqlite3.Connection, heard: Set[str]) -> tuple[Mode, bool] | None:
    """The mode of the run that best shares these sources, and whether it is a guess."""
    similar = _runs_sharing(db, heard, only_guessed=False)
    best = max(similar, key=lambda run: (not run.guessed, len(run.heard & heard)), default=None)
    return (best.mode, best.guessed) if best else None


def guessed_runs_sharing(db: sqlite3.Connection, heard: Set[str]) -> list[StoredRun]:
    """The guessed runs that share these sources, directly or through one another."""
    found: list[StoredRun] = []
    while runs := _runs_sharing(db, heard, only_guessed=True, skipped=found):
        found += runs
        heard = {*heard}.union(*(run.heard for run in runs))
    return found


def settle(db: sqlite3.Connection, mode: Mode, heard: Set[str]) -> bool:
    """Make `mode` certain for the guessed runs that share these sources. True if one changed."""
    runs = guessed_runs_sharing(db, heard)
    update = "UPDATE runs SET mode = ?, mode_guessed = 0 WHERE id = ?"
    db.executemany(update, [(mode, run.id) for run in runs if run.id])
    placed = [(mode, source) for run in runs if not run.id for source in run.heard]
    db.executemany("UPDATE placements SET mode = ?, mode_guessed = 0 WHERE source = ?", placed)
    return any(run.mode != mode for run in runs)


def state_mode(db: sqlite3.Connection, run: int, mode: Mode) -> None:
    """The user says that an imported run has this mode."""
    differs = "digest NOT NULL AND (mode != :mode OR mode_guessed)"
    db.execute(
        f"UPDATE runs SET mode = :mode, mode_guessed = 0 WHERE id = :run AND {differs}",
        {"mode": mode, "run": run},
    )


def _runs_sharing(
    db: sqlite3.Connection,
    heard: Set[str],
    *,
    only_guessed: bool,
    skipped: Sequence[StoredRun] = (),
) -> list[StoredRun]:
    query = "SELECT id, mode, mode_guessed FROM runs WHERE mode_guessed OR NOT ?"
    skipped_ids = {run.id for run in skipped}
    runs = [row for row in db.execute(query, [only_guessed]) if row[0] not in skipped_ids]
    names = dict(db.execute("SELECT id, name FROM sources")) if runs else {}
    placed = _placed(db, only_guessed)
    sharing = [each for each in placed if each not in skipped and share_sources(each.heard, heard)]
    for run, mode, guessed in runs:
        listened = db.execute("SELECT source FROM run_sources WHERE run = ?", [run]).fetchall()
        if heard.isdisjoint(names.get(source) for (source,) in listened):
            continue  # This spares reading its scans.
        its_heard = {names[source] for source in _heard_ids(db, run) if source in names}
        if share_sources(its_heard, heard):
            sharing.append(StoredRun(run, mode, bool(guessed), its_heard))
    return sharing


def _placed(db: sqlite3.Connection, only_guessed: bool) -> list[StoredRun]:
    query = "SELECT mode, mode_guessed, source FROM placements WHERE mode_guessed OR NOT ?"
    sources: dict[tuple[Mode, bool], set[str]] = {}
    for mode, guessed, source in db.execute(query, [only_guessed]):
        sources.setdefault((mode, bool(guessed)), set()).add(source)
    return [StoredRun(None, *key, names) for key, names in sources.items()]


def _heard_ids(db: sqlite3.Connection, run: int) -> list[int]:
    rows = db.execute("SELECT sources, rss_dbm FROM scans WHERE run = ?", [run]).fetchall()
    ids = np.frombuffer(b"".join(row[0] for row in rows), "<i4")
    rss_dbm = np.frombuffer(b"".join(row[1] for row in rows), "<f8")
    heard: list[int] = np.unique(ids[np.isfinite(rss_dbm) & (rss_dbm != SILENT_DBM)]).tolist()
    return heard


def modes_in(database: Database, table: str) -> list[Mode]:
    """The modes that the table's rows have, mobile first."""
    with database.reading() as db:
        modes = [
            mode for (mode,) in db.execute(f"SELECT DISTINCT mode FROM {table} ORDER BY 1 DESC")
        ]
    if not {*modes} <= {*get_args(Mode)}:
        raise database.damaged(f"its table of {table} is broken")
    return modes
