"""The page's own files."""

import os
from pathlib import Path

from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import PathLike, StaticFiles
from starlette.types import Scope

from locant.web.calls import route

_FOLDER = Path(__file__).with_name("static")


def page_routes() -> list[BaseRoute]:
    return [
        route("GET", "/", lambda _: HTMLResponse((_FOLDER / "index.html").read_bytes())),
        Mount("/static", _WholeFiles(directory=_FOLDER)),
    ]


class _WholeFiles(StaticFiles):
    """Each is read at once, or a slow client would hold a second file descriptor."""

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        if not isinstance(response, FileResponse):  # The client has it already.
            return response
        del response.headers["accept-ranges"]
        return Response(Path(full_path).read_bytes(), status_code, response.headers)
