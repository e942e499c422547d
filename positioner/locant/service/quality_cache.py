"""The survey's quality, assessed in the background once for each revision that is asked about."""

import threading
from typing import TYPE_CHECKING

from locant.service.subprocesses import run_in_subprocess
from locant.storage.site import Site
from locant_common.errors import LocantError
from locant_common.readings import Mode

if TYPE_CHECKING:
    from locant.operations.quality import Assessment


class QualityCache:
    def __init__(self, site: Site, method: str) -> None:
        self._site = site
        self._method = method
        self._busy = threading.Lock()  # One subprocess at a time: a Pi has little memory.
        self._done: dict[Mode, tuple[int, Assessment | LocantError]] = {}

    def assessment(self, wanted: Mode | None) -> "Assessment | None":
        """None while it is being made: ask again. Of two surveys, the default is the mobile."""
        revision = self._site.revision().survey
        mode = next((each for each in self._site.surveys.modes() if wanted in (None, each)), None)
        if mode is None:
            raise LocantError("There is no survey to judge yet. Record or import one.")
        assessed, result = self._done.get(mode, (None, None))
        if assessed != revision:
            if self._busy.acquire(blocking=False):
                threading.Thread(target=self._assess, args=(mode, revision), daemon=True).start()
            return None
        if isinstance(result, LocantError):
            self._done.pop(mode, None)  # The cause may pass, so the next call tries again.
            raise result
        return result

    def _assess(self, mode: Mode, revision: int) -> None:
        try:
            from locant.operations.quality import assess  # It loads shapely, which is large.

            assessment = run_in_subprocess(assess, self._site.path, mode, self._method)
            self._done[mode] = revision, assessment
        except LocantError as error:
            self._done[mode] = revision, error
        finally:
            self._busy.release()
