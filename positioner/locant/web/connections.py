"""Accepting connections, within a limit that idle and stalled ones cannot use up.

uvicorn accepts every connection, and keeps one that says nothing for ever. Here, a connection is
either being served or waiting for its client, and those that wait make way for new ones.
"""

import asyncio
import logging
import socket
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 512  # Half of Linux's usual limit of 1,024 open files.
MAX_UNSENT_BYTES = 96 * 2**20  # Of all answers. The plans that may be sent at once fit.
CLIENT_TIMEOUT_S = 30.0  # Judged: a phone on bad Wi-Fi is back well within this.
CHUNK_BYTES = 2**16  # uvicorn's own write buffer. A client shows that it is alive once for each.
RETRY_S = 0.05  # While no connection can be taken. Too short for a person to notice.


@dataclass(eq=False, slots=True)
class _Connection:
    host: str
    socket: socket.socket
    transport: asyncio.Transport | None = None
    waiting_since_s: float | None = field(default_factory=time.monotonic)  # None: being served.
    unsent_bytes: int = 0
    requests: int = 0  # The next may begin while an answered one cleans up.


class Connections:
    """ASGI middleware, which sees when each connection waits, and the loop that accepts them."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open: list[_Connection] = []

    async def accept(
        self, listener: socket.socket, protocol: Callable[[dict[str, Any]], asyncio.Protocol]
    ) -> None:
        """Run until cancelled. `protocol` is given the `state` for its requests' scopes."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                accepted, (host, *_) = await loop.sock_accept(listener)
                while len(self._open) >= MAX_CONNECTIONS and not self._make_room():
                    await asyncio.sleep(RETRY_S)
                connection = _Connection(host, accepted)
                factory = partial(protocol, {"connection": connection})
                connection.transport, _ = await loop.connect_accepted_socket(factory, accepted)
                self._open.append(connection)
            except OSError as error:
                log.warning("Cannot accept an HTTP connection: %s.", error.strerror)
                await asyncio.sleep(RETRY_S)

    async def close_overdue(self) -> None:
        """Run until cancelled."""
        while True:
            await asyncio.sleep(CLIENT_TIMEOUT_S / 10)
            for each in self._waiting():
                if time.monotonic() - (each.waiting_since_s or 0) > CLIENT_TIMEOUT_S:
                    self._close(each)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection: _Connection = scope["state"]["connection"]
        body_pending = scope["type"] == "http"

        async def watched_receive() -> Message:
            nonlocal body_pending
            if not body_pending:  # This only listens for the connection's end.
                return await receive()
            connection.waiting_since_s = time.monotonic()
            message = await receive()
            connection.waiting_since_s, body_pending = None, message.get("more_body", False)
            return message

        async def watched_send(message: Message) -> None:
            body, more = message.get("body", b""), message.get("more_body", False)
            self._hold(connection, len(body))
            for start in range(0, len(body) or 1, CHUNK_BYTES):
                end = start + CHUNK_BYTES
                part = {"body": body[start:end], "more_body": more or end < len(body)}
                connection.waiting_since_s = time.monotonic()
                await send({**message, **part} if body else message)
            connection.unsent_bytes = 0
            connection.waiting_since_s = None

        connection.requests += 1
        connection.waiting_since_s = None
        try:
            await self._app(scope, watched_receive, watched_send)
        finally:
            connection.requests -= 1
            if not connection.requests:
                connection.waiting_since_s = time.monotonic()

    def _hold(self, connection: _Connection, unsent_bytes: int) -> None:
        """Make room for an answer, at the cost of those that their clients are slowest to take."""
        if unsent_bytes <= CHUNK_BYTES:
            return
        holders = [each for each in self._waiting() if each.unsent_bytes]
        total = unsent_bytes + sum(each.unsent_bytes for each in holders)
        while holders and total > MAX_UNSENT_BYTES:
            total -= holders[0].unsent_bytes
            self._close(holders.pop(0))
        connection.unsent_bytes = unsent_bytes

    def _make_room(self) -> bool:
        """If need be, close the longest-waiting connection of the address that has the most."""
        waiting = self._waiting()
        if waiting and len(self._open) >= MAX_CONNECTIONS:
            counts = Counter(each.host for each in waiting)
            self._close(max(waiting, key=lambda each: counts[each.host]))
            log.warning("Over %d HTTP connections: closing those that are idle.", MAX_CONNECTIONS)
        return len(self._open) < MAX_CONNECTIONS

    def _waiting(self) -> list[_Connection]:
        """Those that wait for their clients, the longest first."""
        self._open = [each for each in self._open if each.socket.fileno() >= 0]
        waiting = (each for each in self._open if each.waiting_since_s is not None)
        return sorted(waiting, key=lambda each: each.waiting_since_s or 0)

    def _close(self, connection: _Connection) -> None:
        self._open.remove(connection)
        if connection.transport:
            connection.transport.abort()
