"""Requests that need much memory take turns. While one waits, its body is not read."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from locant.web.calls import refusal

SMALL_BODY_BYTES = 16 * 2**10  # A scan of 500 access points fits. On every connection, 8 MB.
MAX_WAITING = 32  # For each kind. Each has up to 320 KB in uvicorn's buffers.
LONGEST_WAIT_S = 60.0  # Twice the time after which a stalled client loses its turn.

# How many of each kind run at once. Together they stay near 200 MB, besides one child process.
_AT_ONCE = {"plan upload": 1, "plan download": 4, "file": 1, "large body": 4}
_KINDS = {
    ("PUT", "/api/plan"): "plan upload",
    ("GET", "/api/plan"): "plan download",
    ("POST", "/api/import"): "file",
    ("POST", "/api/placements/import"): "file",
    ("GET", "/api/export"): "file",
    ("GET", "/api/backup"): "file",
}


def has_small_body(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    declared_bytes = int(headers.get("content-length", 0))
    return declared_bytes <= SMALL_BODY_BYTES and "transfer-encoding" not in headers


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turns = {kind: asyncio.Semaphore(count) for kind, count in _AT_ONCE.items()}
        self._waiting = dict.fromkeys(_AT_ONCE, 0)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method", "").replace("HEAD", "GET")
        kind = _KINDS.get((method, scope["path"]), None if has_small_body(scope) else "large body")
        if kind is None:
            await self._app(scope, receive, send)
        elif await self._take_turn(kind):
            try:
                await self._app(scope, receive, send)
            finally:
                self._turns[kind].release()
        else:
            message = "locant is busy with other large requests. Try again when they are done."
            later = {"Retry-After": f"{LONGEST_WAIT_S:.0f}"}
            await refusal(503, message, later)(scope, receive, send)

    async def _take_turn(self, kind: str) -> bool:
        if self._waiting[kind] >= MAX_WAITING:
            return False
        self._waiting[kind] += 1
        try:
            async with asyncio.timeout(LONGEST_WAIT_S):
                return await self._turns[kind].acquire()
        except TimeoutError:
            return False
        finally:
            self._waiting[kind] -= 1
