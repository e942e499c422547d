"""Settling the mode of imported runs, which their sources' names can only suggest.

A recorded run's mode is certain, and so is one that the user stated. A run that heard the same
sources as a certain one has its mode, since access points and collectors do not share names.
"""

import sqlite3
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from locant.survey.runs import share_sources
from locant_common.readings import SILENT_DBM, Mode


class StoredRun(NamedTuple):
    id: int
    mode: Mode
    guessed: bool
    heard: Set[str]


def mode_of_similar_run(db: sqlite3.Connection, heard: Set[str]) -> tuple[Mode, bool] | None:
    """The mode of the stored run that best shares these sources, and whether it is a guess."""
    similar = _runs_sharing(db, heard, only_guessed=False)
    best = max(similar, key=lambda run: (not run.guessed, len(run.heard & heard)), default=None)
    return (best.mode, best.guessed) if best else None


def guessed_runs_sharing(db: sqlite3.Connection, heard: Set[str]) -> list[StoredRun]:
    """The guessed runs that share these sources, directly or through one another."""
    found: dict[int, StoredRun] = {}
    while runs := _runs_sharing(db, heard, only_guessed=True, skipped=found.keys()):
        found |= {run.id: run for run in runs}
        heard = {*heard}.union(*(run.heard for run in runs))
    return list(found.values())


def settle(db: sqlite3.Connection, mode: Mode, heard: Set[str]) -> bool:
    """Make `mode` certain for the guessed runs that share these sources. True if one changed."""
    runs = guessed_runs_sharing(db, heard)
    update = "UPDATE runs SET mode = ?, mode_guessed = 0 WHERE id = ?"
    db.executemany(update, [(mode, run.id) for run in runs])
    return any(run.mode != mode for run in runs)


def state_mode(db: sqlite3.Connection, run: int, mode: Mode) -> None:
    """The user says that an imported run has this mode."""
    differs = "digest NOT NULL AND (mode != :mode OR mode_guessed)"
    db.execute(
        f"UPDATE runs SET mode = :mode, mode_guessed = 0 WHERE id = :run AND {differs}",
        {"mode": mode, "run": run},
    )


def _runs_sharing(
    db: sqlite3.Connection, heard: Set[str], *, only_guessed: bool, skipped: Set[int] = frozenset()
) -> list[StoredRun]:
    query = "SELECT id, mode, mode_guessed FROM runs WHERE mode_guessed OR NOT ?"
    runs = [row for row in db.execute(query, [only_guessed]) if row[0] not in skipped]
    names = dict(db.execute("SELECT id, name FROM sources")) if runs else {}
    sharing = []
    for run, mode, guessed in runs:
        listened = db.execute("SELECT source FROM run_sources WHERE run = ?", [run]).fetchall()
        if heard.isdisjoint(names.get(source) for (source,) in listened):
            continue  # This spares reading its scans.
        its_heard = {names[source] for source in _heard_ids(db, run) if source in names}
        if share_sources(its_heard, heard):
            sharing.append(StoredRun(run, mode, bool(guessed), its_heard))
    return sharing


def _heard_ids(db: sqlite3.Connection, run: int) -> list[int]:
    rows = db.execute("SELECT sources, rss_dbm FROM scans WHERE run = ?", [run]).fetchall()
    ids = np.frombuffer(b"".join(row[0] for row in rows), "<i4")
    rss_dbm = np.frombuffer(b"".join(row[1] for row in rows), "<f8")
    heard: list[int] = np.unique(ids[np.isfinite(rss_dbm) & (rss_dbm != SILENT_DBM)]).tolist()
    return heard
