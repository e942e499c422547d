"""The cache of built maps. To the site file, a map is bytes with a stamp."""

from typing import NamedTuple

from locant.storage.database import Database
from locant_common.readings import Mode


class StoredMap(NamedTuple):
    stamp: str
    data: bytes


class MapStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, mode: Mode, method: str) -> StoredMap | None:
        query = "SELECT stamp, data FROM maps WHERE mode = ? AND method = ?"
        with self._database.reading() as db:
            row = db.execute(query, (mode, method)).fetchone()
        return StoredMap(*row) if row else None

    def put(self, mode: Mode, method: str, stored: StoredMap) -> None:
        with self._database.writing() as db:
            db.execute("REPLACE INTO maps VALUES (?, ?, ?, ?)", (mode, method, *stored))
