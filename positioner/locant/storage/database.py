"""Opening, creating and checking the SQLite file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from locant_common.errors import LocantError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"LOCT")

_DAMAGED = "Restore it from a backup, or import your last export into a new file"
_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space and try again; nothing stored is lost",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space, and try again",
    sqlite3.SQLITE_BUSY: "Another program is writing to it; try again when that ends",
    sqlite3.SQLITE_READONLY: "Run this as a user who may write to the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "Check that it exists, and that this user may open it",
}


def is_site_file(path: Path) -> bool:
    if not path.is_file():  # Looking into a pipe would eat its first bytes.
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Database:
    """Each transaction has its own connection, so any thread or process may use one.

    It keeps SQLite's rollback journal: between writes the site is one file, safe to copy.
    """

    def __init__(self, path: Path, *, create: bool = False, copy_of: Path | None = None) -> None:
        self.path = path
        self._copy_of = copy_of
        if create and not (path.exists() and path.stat().st_size):
            self._create()
        if not path.exists():
            raise LocantError(f"There is no site file {path}. `locant import` makes one.")
        if not is_site_file(path):
            raise LocantError(
                f"{path} is not a site file, or its start is damaged. "
                "If it is a table, make a site from it: `locant import SITE TABLE`."
            )
        with self.reading() as db:
            (application,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
        if application != APPLICATION_ID:
            raise LocantError(f"{path} is another program's database. Name a locant site file.")
        if version > FORMAT_VERSION:
            raise LocantError(f"{path} has format {version}, from a newer locant. Upgrade locant.")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self, revision: str | None = None) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when the block ends. Changes that revision."""
        if self._copy_of:
            raise LocantError(
                f"{self._copy_of} is a table, so it is only read. To change or add anything, "
                f"make a site file and serve that: `locant import SITE {self._copy_of}`."
            )
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db
            if revision and db.total_changes:
                db.execute(f"UPDATE revision SET {revision} = random()")

    def damaged(self, how: str) -> LocantError:
        return LocantError(f"The site file {self.path} is damaged: {how}. {_DAMAGED}.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        with (
            self._explaining(),
            closing(sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)) as db,
        ):
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON"
            )
            db.execute(begin)
            yield db
            db.commit()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:  # SQLite quoted the damaged bytes in its message.
            raise self.damaged("its tables are unreadable") from error
        except sqlite3.DatabaseError as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise self.damaged(str(error)) from error
            raise LocantError(
                f"Cannot use the site file {self.path}: {error}. {remedy}."
            ) from error

    def _create(self) -> None:
        # Built aside, so that a kill leaves either no site or one that opens.
        draft = self.path.with_name(f"{self.path.name}-new{os.getpid()}")
        schema = Path(__file__).with_name("schema.sql").read_text()
        try:
            with self._explaining(), closing(sqlite3.connect(draft)) as db:
                db.executescript(f"BEGIN; {schema} COMMIT;")
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
