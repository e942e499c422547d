"""Where to survey next, worked out in the background once for each state of the site."""

import threading
from dataclasses import asdict
from pathlib import Path

from locant.service.subprocesses import run_in_subprocess
from locant.storage.site import Site
from locant_common.errors import LocantError
from locant_common.readings import Mode

KEPT_ANSWERS = 8  # So that a few clients with different questions do not undo each other's.


class SuggestionCache:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._busy = threading.Lock()  # One subprocess at a time: a Pi has little memory.
        self._done: dict[object, dict[str, object] | LocantError] = {}

    def advice(self, count: int, mode: Mode | None) -> dict[str, object] | None:
        """The fields of `Advice`. None while it is being made: ask again."""
        # A plan's scale is no part of the revision.
        key = count, mode, self._site.revision(), *self._site.layout.plans()
        result = self._done.get(key)
        if result is None and self._busy.acquire(blocking=False):
            threading.Thread(target=self._work, args=(key, count, mode), daemon=True).start()
        if isinstance(result, LocantError):
            self._done.pop(key, None)  # The cause may pass, so the next call tries again.
            raise result
        return result

    def _work(self, key: object, count: int, mode: Mode | None) -> None:
        self._done = dict(list(self._done.items())[1 - KEPT_ANSWERS :])
        try:
            self._done[key] = run_in_subprocess(_advice, self._site.path, count, mode)
        except LocantError as error:
            self._done[key] = error
        finally:
            self._busy.release()


def _advice(site_path: Path, count: int, mode: Mode | None) -> dict[str, object]:
    """As plain data, so that only the subprocess loads scipy and shapely."""
    from locant.operations.suggesting import Advice, EmptySiteError, suggest

    try:
        return asdict(suggest(site_path, count, mode))
    except EmptySiteError as error:  # Every site starts so, and the page asks by itself.
        return asdict(Advice([], str(error)))
