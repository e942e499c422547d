"""Format 1 took any text for a name. In format 2, each unsafe character is an escape."""

import sqlite3

from locant.storage.integrity import intact_scans, store_checksums
from locant_common.text import is_printable, printable

_NAMES = {
    "scans": ("room", "floor", "building", "device", "walk"),
    "sources": ("name",),
    "runs": ("name", "radio"),
    "rooms": ("name", "floor", "building"),
    "plans": ("floor", "building"),
}


def escape_names(db: sqlite3.Connection) -> None:
    for table, columns in _NAMES.items():
        for column in columns:
            for (name,) in db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
                if isinstance(name, str) and not is_printable(name):
                    _escape(db, table, column, name)


def _escape(db: sqlite3.Connection, table: str, column: str, name: str) -> None:
    # In a room's name, a line break has always counted as a space.
    is_room = (table, column) in (("scans", "room"), ("rooms", "name"))
    safe = printable((is_room and " ".join(name.split())) or name)
    intact = intact_scans(db, f"{column} = ?", name) if table == "scans" else []
    db.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", [safe, name])
    for scan in intact:  # A new checksum on the others would hide their damage.
        store_checksums(db, "id = ?", scan)
