"""Finding damage that SQLite would read past."""

import json
import sqlite3
import zlib
from collections.abc import Iterable

from locant.storage.run_labels import PLACE_COLUMNS
from locant.storage.schema import definitions, expected_definitions

SURVEY_TABLES = ("sources", "runs", "run_sources", "scans")
SCAN_LABELS = (*PLACE_COLUMNS, "device", "walk", "time_s")
SCAN_CONTENT = ", ".join(("sources", "rss_dbm", "frequencies_mhz", "run", *SCAN_LABELS))


def damage_in(db: sqlite3.Connection, tables: Iterable[str]) -> str | None:
    """What is wrong with these tables or with the scans, if anything."""
    found = definitions(db)
    for table in tables:
        if found.get(table) != expected_definitions()[table]:
            return f"its table of {table} is missing or altered"
        if db.execute(f"PRAGMA integrity_check({table})").fetchone() != ("ok",):
            return f"its table of {table} is broken"
    if db.execute("PRAGMA foreign_key_check").fetchone():
        return "some of its runs or sources are missing"
    db.create_function("checksum", -1, _checksum)
    if db.execute(f"SELECT 1 FROM scans WHERE crc32 IS NOT checksum({SCAN_CONTENT})").fetchone():
        return "some scans do not match their checksums"
    return None


def intact_scans(db: sqlite3.Connection, rows: str, value: object) -> list[int]:
    db.create_function("checksum", -1, _checksum)
    query = f"SELECT id FROM scans WHERE {rows} AND crc32 IS checksum({SCAN_CONTENT})"
    return [scan for (scan,) in db.execute(query, [value])]


def store_checksums(db: sqlite3.Connection, rows: str, value: int) -> None:
    db.create_function("checksum", -1, _checksum)
    db.execute(f"UPDATE scans SET crc32 = checksum({SCAN_CONTENT}) WHERE {rows}", [value])


def _checksum(sources: bytes, rss_dbm: bytes, *labels: object) -> int:
    return zlib.crc32(sources + rss_dbm + json.dumps(labels).encode())
