"""Importing a table of scans or of placed sources."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from locant.operations.importing import import_files
from locant.operations.sources import place_from_file
from locant.service.subprocesses import run_in_subprocess
from locant.storage.site import Site
from locant.web.calls import Call, Strict, limited_body, reply
from locant.web.scratch import scratch_folder
from locant_common.errors import LocantError
from locant_common.readings import Mode

MAX_TABLE_BYTES = 128 * 2**20  # Three times UJIIndoorLoc. Larger ones go by `locant import`.

Importer = Callable[[Path, Path, Mode | None], list[str]]  # From a site and a table to a report.


class Upload(Strict):
    # It names the run, and its ending tells the format.
    name: Annotated[str, Meta(max_length=200, pattern=r"\A(?!\.+\Z)[^/\\\x00-\x1f]+\Z")]
    mode: Mode | None = None


class TablesApi:
    def __init__(self, site: Site) -> None:
        self._site = site

    def routes(self) -> list[Route]:
        return [
            Route("/api/import", partial(self._import, _import_scans), methods=["POST"]),
            Route(
                "/api/placements/import", partial(self._import, place_from_file), methods=["POST"]
            ),
        ]

    async def _import(self, operation: Importer, request: Request) -> Response:
        upload = Call(dict(request.query_params)).query(Upload)
        # The child would not know that this site stands in for a table, and may not be changed.
        await run_in_threadpool(self._site.surveys.check_writable)
        with scratch_folder() as folder:
            path = Path(folder, upload.name)
            try:
                with path.open("wb") as file:
                    async for chunk in limited_body(request, MAX_TABLE_BYTES):
                        file.write(chunk)
                job = partial(_within_memory, operation, self._site.path, path, upload.mode)
                return reply({"report": await run_in_threadpool(run_in_subprocess, job)})
            except OSError as error:
                raise LocantError(f"Cannot keep the upload: {error.strerror}.") from error
            except LocantError as error:
                raise LocantError(str(error).replace(f"{folder}/", "")) from error


def _import_scans(site_path: Path, path: Path, mode: Mode | None) -> list[str]:
    return import_files(site_path, [path], mode)


def _within_memory(
    operation: Importer, site_path: Path, path: Path, mode: Mode | None
) -> list[str]:
    try:
        return operation(site_path, path, mode)
    except MemoryError:
        raise LocantError(
            f"{path.name} is too large for this machine's memory. Split it into smaller files."
        ) from None
