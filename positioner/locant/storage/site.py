"""One site file: its survey, layout and devices, and the maps built from them."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from locant.matching.locator import Locator
from locant.matching.names import MAP_VERSION
from locant.storage.database import Database
from locant.storage.device_store import DeviceStore
from locant.storage.layout_store import LayoutStore
from locant.storage.survey_store import SurveyStore
from locant.survey.layout import with_drawn_rooms
from locant.survey.scans import Scans
from locant_common import __version__
from locant_common.errors import LocantError
from locant_common.readings import Mode

log = logging.getLogger(__name__)


class Revision(NamedTuple):
    survey: int
    devices: int


class Site:
    def __init__(self, path: Path, *, create: bool = False, copy_of: Path | None = None) -> None:
        """With `copy_of`, this stands in for that table, and changes are refused, not lost."""
        self.path = path
        self._database = Database(path, create=create, copy_of=copy_of)
        self.surveys = SurveyStore(self._database)
        self.layout = LayoutStore(self._database)
        self.devices = DeviceStore(self._database)

    def revision(self) -> Revision:
        with self._database.reading() as db:
            row = db.execute("SELECT survey, devices FROM revision").fetchone()
        if row is None:
            raise self._database.damaged("its revision is missing")
        return Revision(*row)

    def room_names(self) -> frozenset[str]:
        """Rooms that are labelled or drawn."""
        query = "SELECT room FROM scans WHERE room != '' UNION SELECT name FROM rooms"
        with self._database.reading() as db:
            return frozenset(name for (name,) in db.execute(query))

    def survey(self, mode: Mode) -> Scans:
        """A mode's scans, labelled with the drawn rooms. May be empty."""
        return with_drawn_rooms(self.surveys.scans(mode), self.layout.rooms())

    def locator(self, mode: Mode, method: str) -> Locator:
        """The stored map if the survey has not changed since; otherwise build and store it."""
        revision = self.revision().survey
        key = (mode, method, f"{__version__}/{MAP_VERSION}/{revision}")
        with self._database.reading() as db:
            query = "SELECT data FROM maps WHERE mode = ? AND method = ? AND stamp = ?"
            stored = db.execute(query, key).fetchone()
        if stored:
            with suppress(ValueError):
                return Locator.load(stored[0])
        locator = Locator(self.survey(mode), method)
        # During a recording the map is outdated as soon as it is built: spare the SD card.
        if self.revision().survey == revision and (data := locator.dump()):
            try:
                with self._database.writing() as db:
                    db.execute("REPLACE INTO maps VALUES (?, ?, ?, ?)", (*key, data))
            except LocantError as error:
                log.info("The map is not kept, so it will be built again next time. %s", error)
        return locator
