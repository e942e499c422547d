"""A site's survey runs and their raw scans."""

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from locant.storage.database import Database
from locant.storage.rooms import room_names
from locant.survey.room_names import room_name, with_room_names
from locant.survey.runs import Run
from locant.survey.scans import Labels, Scans
from locant_common.errors import LocantError
from locant_common.messages import timestamp
from locant_common.readings import SILENT_DBM, Mode

_PLACE = ("x_m", "y_m", "floor", "building", "room")
_LABELS = (*_PLACE, "device", "walk", "time_s")
_CONTENT = ", ".join(("sources", "rss_dbm", "frequencies_mhz", "run", *_LABELS))

Channels = Sequence[int] | None
Key = TypeVar("Key")


class SurveyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def import_runs(
        self, runs: Iterable[tuple[str, Mode, Scans]], held: Iterable[tuple[Mode, Scans]] = ()
    ) -> list[int | None]:
        """Store named runs, all or none. Gives their ids, with None for one already there.

        That is one imported before, or one of `held`.
        """
        known = {_digest(mode, scans) for mode, scans in held}
        ids: list[int | None] = []
        with self._database.writing("survey") as db:
            rooms = set(room_names(db))
            for name, mode, given in runs:
                # The digest is of the scans as given, since the site's spellings may change.
                digest = _digest(mode, given)
                stored = db.execute("SELECT 1 FROM runs WHERE digest = ?", [digest]).fetchone()
                if stored or digest in known:
                    ids.append(None)
                    continue
                scans = with_room_names(given, rooms)
                rooms.update(scans.labels.room[scans.labels.room != ""])
                run = _insert_run(db, mode, name, None, digest)
                _insert_scans(db, run, scans, [None] * len(scans))
                ids.append(run)
        return ids

    def record(
        self,
        run: int | None,
        mode: Mode,
        scans: Scans,
        *,
        radio: str | None = None,
        frequencies_mhz: Sequence[Channels] | None = None,
    ) -> int:
        """Add live scans to a run, or to a new one named after their device. Gives its id."""
        if mode == "fixed":  # Collectors come and go within a run, so each scan names its own.
            rows, width = len(scans), len(scans.sources)
            every = np.tile(np.arange(width, dtype=np.int32), rows)
            starts = np.arange(rows + 1) * width
            scans = replace(scans, starts=starts, columns=every, rss_dbm=scans.dense().ravel())
        with self._database.writing("survey") as db:
            if run is None:
                run = _insert_run(db, mode, scans.labels.device[0], radio, None)
            _require(db, run)
            # A run is added to several times a second, so the whole site is read only for news.
            its_rooms = db.execute("SELECT DISTINCT room FROM scans WHERE run = ?", [run])
            if not {"", *(room for (room,) in its_rooms)}.issuperset(scans.labels.room):
                scans = with_room_names(scans, room_names(db))
            _insert_scans(db, run, scans, frequencies_mhz or [None] * len(scans))
        return run

    def runs(self) -> list[Run]:
        shared = ", ".join(
            f"CASE WHEN min({name}) = max({name}) THEN nullif(min({name}), '') END"
            for name in _PLACE
        )
        query = f"""SELECT runs.id, mode, name, radio, created, count(*), {shared}
                    FROM runs JOIN scans ON scans.run = runs.id GROUP BY runs.id"""
        with self._database.reading() as db:
            return [Run(*row) for row in db.execute(query)]

    def places(self) -> list[tuple[int, str, str, str, float | None, float | None, int]]:
        """Each run's distinct (run, building, floor, room, x_m, y_m), with the count of scans."""
        place = "run, building, floor, room, x_m, y_m"
        with self._database.reading() as db:
            return db.execute(f"SELECT {place}, count(*) FROM scans GROUP BY {place}").fetchall()

    def modes(self) -> list[Mode]:
        """The modes that have a survey, mobile first."""
        with self._database.reading() as db:
            return [
                mode for (mode,) in db.execute("SELECT DISTINCT mode FROM runs ORDER BY 1 DESC")
            ]

    def source_mhz(self) -> dict[str, int]:
        with self._database.reading() as db:
            return dict(db.execute("SELECT name, mhz FROM sources WHERE mhz IS NOT NULL"))

    def remove(self, runs: Iterable[int]) -> None:
        with self._database.writing("survey") as db:
            for run in runs:
                _require(db, run)
                db.execute("DELETE FROM runs WHERE id = ?", [run])
            db.execute("DELETE FROM sources WHERE id NOT IN (SELECT source FROM run_sources)")

    def relabel(self, run: int, **place: float | str) -> None:
        """Move or rename a run: set x_m, y_m, floor, building or room on all of its scans."""
        with self._database.writing("survey") as db:
            _require(db, run)
            if "room" in place:
                text = str(place["room"])
                place["room"] = text.strip() and room_name(text, room_names(db, except_run=run))
            for name in _PLACE:
                if name in place:
                    db.execute(f"UPDATE scans SET {name} = ? WHERE run = ?", [place[name], run])
            _seal(db, "run = ?", run)
            placeless = "SELECT 1 FROM scans WHERE run = ? AND room = '' AND x_m + y_m IS NULL"
            if db.execute(placeless, [run]).fetchone():
                raise LocantError(f"Run {run} would have no place. Give it a room, or x and y.")

    def scans(self, mode: Mode) -> Scans:
        """Every scan of a mode, with what could not have been heard marked as unmeasured."""
        of_mode = "run IN (SELECT id FROM runs WHERE mode = ?)"
        with self._database.reading() as db:
            self._verify(db)
            listened = db.execute(f"SELECT * FROM run_sources WHERE {of_mode}", [mode]).fetchall()
            sources = db.execute(
                "SELECT * FROM sources WHERE id IN "
                f"(SELECT source FROM run_sources WHERE {of_mode}) ORDER BY id",
                [mode],
            ).fetchall()
            query = f"SELECT {_CONTENT} FROM scans WHERE {of_mode} ORDER BY id"
            rows = db.execute(query, [mode]).fetchall()
            imported = {run for (run,) in db.execute("SELECT id FROM runs WHERE digest NOT NULL")}
        if not rows:
            return Scans.from_dicts([])
        id_blobs, dbm_blobs, channels, runs, *labels = zip(*rows, strict=True)
        column_of = {row[0]: column for column, row in enumerate(sources)}
        ids = np.frombuffer(b"".join(id_blobs), "<i4")
        if not column_of.keys() >= set(np.unique(ids).tolist()):
            raise self._database.damaged("some of its sources are missing")
        scans = Scans(
            tuple(name for _, name, _ in sources),
            np.cumsum([0, *map(len, id_blobs)]) // 4,
            np.searchsorted(list(column_of), ids).astype(np.int32),
            np.frombuffer(b"".join(dbm_blobs), "<f8"),
            Labels.of(len(rows), run=runs, mode=mode, **dict(zip(_LABELS, labels, strict=True))),
            {name: mhz for _, name, mhz in sources if mhz},
        )
        if mode == "mobile":
            return _marked(scans, channels, _off_channel(scans, set(channels) - {None}))
        # A collector that a table, or a recorded scan, does not name was not there.
        absent = {run: set(column_of.values()) for run in set(runs)}
        for run, source in listened:
            if run in imported:
                absent.get(run, set()).discard(column_of[source])
        scans = _marked(scans, runs, absent)
        return scans.keeping(scans.rss_dbm != SILENT_DBM)

    def _verify(self, db: sqlite3.Connection) -> None:
        for table in ("sources", "runs", "run_sources", "scans"):
            if db.execute(f"PRAGMA integrity_check({table})").fetchone() != ("ok",):
                raise self._database.damaged(f"its table of {table} is broken")
        if db.execute("PRAGMA foreign_key_check").fetchone():
            raise self._database.damaged("some of its runs or sources are missing")
        db.create_function("checksum", -1, _checksum)
        if db.execute(f"SELECT 1 FROM scans WHERE crc32 IS NOT checksum({_CONTENT})").fetchone():
            raise self._database.damaged("some scans do not match their checksums")


def _off_channel(scans: Scans, channel_lists: set[str]) -> dict[str, set[int]]:
    mhz = [scans.source_mhz.get(source) for source in scans.sources]
    visited = {text: {None, *json.loads(text)} for text in channel_lists}
    return {
        text: {column for column, each in enumerate(mhz) if each not in channels}
        for text, channels in visited.items()
    }


def _marked(scans: Scans, keys: Sequence[Key], unheard: dict[Key, set[int]]) -> Scans:
    """Mark as unmeasured, in each row, the silent columns that its key could not hear."""
    rows, columns = list[int](), list[int]()
    for row, key in enumerate(keys):
        if missed := unheard.get(key):
            stored = scans.columns[scans.starts[row] : scans.starts[row + 1]].tolist()
            columns += missed.difference(stored)
            rows += [row] * (len(columns) - len(rows))
    return scans.with_unmeasured(rows, columns) if rows else scans


def _require(db: sqlite3.Connection, run: int) -> None:
    if not (0 < run < 2**63 and db.execute("SELECT 1 FROM runs WHERE id = ?", [run]).fetchone()):
        raise LocantError(f"There is no survey run {run}. `locant survey list` shows them.")


def _insert_run(
    db: sqlite3.Connection, mode: Mode, name: str, radio: str | None, digest: str | None
) -> int:
    values = (mode, name, radio, timestamp(time.time()), digest)
    return db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0


def _insert_scans(
    db: sqlite3.Connection, run: int, scans: Scans, frequencies_mhz: Sequence[Channels]
) -> None:
    upsert = """INSERT INTO sources (name, mhz) VALUES (?, ?)
                ON CONFLICT (name) DO UPDATE SET mhz = coalesce(excluded.mhz, mhz) RETURNING id"""
    ids = [db.execute(upsert, [s, scans.source_mhz.get(s)]).fetchall()[0][0] for s in scans.sources]
    db.executemany("INSERT OR IGNORE INTO run_sources VALUES (?, ?)", [(run, each) for each in ids])
    sources, rss_dbm = np.array(ids, "<i4")[scans.columns], scans.rss_dbm.astype("<f8")
    blobs = (
        (sources[start:end].tobytes(), rss_dbm[start:end].tobytes())
        for start, end in pairwise(scans.starts.tolist())
    )
    labels = zip(*(getattr(scans.labels, name).tolist() for name in _LABELS), strict=True)
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM scans").fetchone()
    db.executemany(
        f"INSERT INTO scans ({_CONTENT}) VALUES (?, ?, ?, ?{', ?' * len(_LABELS)})",
        (
            (*pair, json.dumps(sorted(mhz)) if mhz else None, run, *label)
            for label, mhz, pair in zip(labels, frequencies_mhz, blobs, strict=True)
        ),
    )
    _seal(db, "id > ?", last)


def _seal(db: sqlite3.Connection, rows: str, value: int) -> None:
    db.create_function("checksum", -1, _checksum)
    db.execute(f"UPDATE scans SET crc32 = checksum({_CONTENT}) WHERE {rows}", [value])


def _checksum(sources: bytes, rss_dbm: bytes, *labels: object) -> int:
    return zlib.crc32(sources + rss_dbm + json.dumps(labels).encode())


def _digest(mode: Mode, scans: Scans) -> str:
    """The same for the same content, whatever the file's name, format or order of columns."""
    heard = scans.with_sources(sorted(scans.sources[each] for each in np.unique(scans.columns)))
    order = np.lexsort((heard.columns, heard.rows))
    heard = replace(heard, columns=heard.columns[order], rss_dbm=heard.rss_dbm[order])
    labels = [getattr(heard.labels, name).tolist() for name in _LABELS]
    digest = hashlib.sha256(json.dumps([mode, heard.sources, labels]).encode())
    for numbers in (heard.starts, heard.columns, np.nan_to_num(heard.rss_dbm, nan=1.0)):
        digest.update(numbers.astype("<f8").tobytes())
    return digest.hexdigest()
