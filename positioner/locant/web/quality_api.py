"""The survey's quality, worked out in the background once for each revision that is asked about."""

import threading
from typing import TYPE_CHECKING

from msgspec import Struct
from starlette.routing import Route

from locant.service.service import Service
from locant.service.subprocesses import run_in_subprocess
from locant.web.calls import Call, reply, route
from locant_common.errors import LocantError
from locant_common.readings import Mode, source_key

if TYPE_CHECKING:
    from locant.web.quality import Assessment


class Question(Struct):
    mode: Mode | None = None
    source: str | None = None


class QualityApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._busy = threading.Lock()
        self._done: dict[Mode, tuple[int, Assessment | LocantError]] = {}

    def routes(self) -> list[Route]:
        return [route("GET", "/api/quality", self._answer)]

    def _answer(self, call: Call) -> object:
        site, question = self._service.site, call.query(Question)
        revision = site.revision().survey
        modes = [mode for mode in site.surveys.modes() if question.mode in (None, mode)]
        if not modes:
            raise LocantError("There is no survey to judge yet. Record or import one.")
        assessed, result = self._done.get(modes[0], (None, None))
        if result is None or assessed != revision:
            if self._busy.acquire(blocking=False):
                threading.Thread(target=self._work, args=(modes[0], revision), daemon=True).start()
            return reply({"working": True}, 202)
        if isinstance(result, LocantError):
            self._done.pop(modes[0], None)  # The cause may pass, so the next call tries again.
            raise result
        if question.source is None:
            return result.report
        return result.signal(source_key(question.source))

    def _work(self, mode: Mode, revision: int) -> None:
        from locant.web.quality import assess

        service = self._service
        try:
            self._done[mode] = (
                revision,
                run_in_subprocess(assess, service.site.path, mode, service.method),
            )
        except LocantError as error:
            self._done[mode] = revision, error
        finally:
            self._busy.release()
