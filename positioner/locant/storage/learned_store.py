"""What traffic has taught. To the site file, it is bytes."""

from locant.storage.database import Database
from locant_common.readings import Mode


class LearnedStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, mode: Mode) -> bytes | None:
        with self._database.reading() as db:
            row = db.execute("SELECT data FROM learned WHERE mode = ?", [mode]).fetchone()
        return row[0] if row else None

    def replace(self, mode: Mode, old: bytes | None, new: bytes) -> bool:
        """False, and nothing is stored, if `old` was forgotten or replaced meanwhile."""
        with self._database.writing("learned", inferred=True) as db:
            row = db.execute("SELECT data FROM learned WHERE mode = ?", [mode]).fetchone()
            if unchanged := (row[0] if row else None) == old:
                db.execute("REPLACE INTO learned VALUES (?, ?)", [mode, new])
        return bool(unchanged)

    def forget(self, mode: Mode | None = None) -> bool:
        """Says whether there was anything to forget."""
        with self._database.writing("learned", inferred=True) as db:
            return (
                db.execute("DELETE FROM learned WHERE mode = coalesce(?, mode)", [mode]).rowcount
                > 0
            )
