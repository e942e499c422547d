"""A site's enrolled devices, and their position history where it is switched on."""

from collections.abc import Iterable, Sequence

from locant.storage.database import Database
from locant_common.errors import LocantError
from locant_common.readings import parse_mac
from locant_common.topics import check_name

MAX_ENROLLED_MACS = 2048  # As many as a collector listens for.


class DeviceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enrolled(self) -> dict[str, list[str]]:
        """Each device's MACs."""
        devices: dict[str, list[str]] = {}
        with self._database.reading() as db:
            for mac, name in db.execute("SELECT mac, device FROM device_macs ORDER BY 2, 1"):
                devices.setdefault(name, []).append(mac)
        return devices

    def add(self, name: str, macs: Sequence[str]) -> None:
        """Enrol a device, or give an enrolled one more MACs."""
        check_name(name, "device")
        if not macs:
            raise LocantError(f"Give {name!r} at least one MAC address.")
        with self._database.writing("devices") as db:
            for text in macs:
                mac = parse_mac(text)
                if mac is None:
                    raise LocantError(f"{text!r} is not a MAC. Write it like 02:00:00:00:00:a1.")
                db.execute("INSERT OR IGNORE INTO device_macs VALUES (?, ?)", [mac, name])
                (owner,) = db.execute(
                    "SELECT device FROM device_macs WHERE mac = ?", [mac]
                ).fetchone()
                if owner != name:
                    raise LocantError(f"{mac} belongs to {owner!r}. Remove that device first.")
            if db.execute("SELECT count(*) FROM device_macs").fetchone()[0] > MAX_ENROLLED_MACS:
                raise LocantError(f"A site holds at most {MAX_ENROLLED_MACS} MACs. Split the site.")

    def remove(self, name: str) -> None:
        """Drop a device and its history, and leave word for the positioner to clear its topics."""
        check_name(name, "device")
        with self._database.writing("devices") as db:
            db.execute("DELETE FROM history WHERE device = ?", [name])
            db.execute("INSERT OR IGNORE INTO removed_devices VALUES (?)", [name])
            db.execute("DELETE FROM device_macs WHERE device = ?", [name])

    def removed(self) -> list[str]:
        with self._database.reading() as db:
            return [str(name) for (name,) in db.execute("SELECT name FROM removed_devices")]

    def confirm_removed(self, names: Iterable[str]) -> None:
        with self._database.writing("devices") as db:
            for name in names:
                db.execute("DELETE FROM history WHERE device = ?", [name])  # Written meanwhile.
                db.execute("DELETE FROM removed_devices WHERE name = ?", [name])

    def add_history(self, rows: Sequence[tuple[str, float, str]], unix_s: float) -> None:
        """Store (device, expiry, position as JSON) rows, and drop those that have expired."""
        expired = "FROM history WHERE expires_unix_s < ?"
        with self._database.reading() as db:  # With history off, the file may be read-only.
            if not (rows or db.execute(f"SELECT 1 {expired}", [unix_s]).fetchone()):
                return
        with self._database.writing() as db:
            db.executemany("INSERT INTO history VALUES (?, ?, ?)", rows)
            db.execute(f"DELETE {expired}", [unix_s])

    def history(self, name: str, unix_s: float) -> list[str]:
        """A device's stored position messages, oldest first."""
        query = (
            "SELECT position FROM history WHERE device = ? AND expires_unix_s >= ? ORDER BY rowid"
        )
        with self._database.reading() as db:
            return [position for (position,) in db.execute(query, [name, unix_s])]
