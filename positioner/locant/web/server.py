"""Runs the web application beside the positioner, on a thread of its own."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from locant.service.service import Service
from locant.web.app import build_app
from locant.web.guard import is_loopback
from locant_common.errors import LocantError

MAX_CONNECTIONS = 512  # Half of Linux's usual limit of 1,024 open files.
STOP_S = 2.0  # For requests under way. Each write is a transaction, so a cut one is harmless.


@contextmanager
def serving(service: Service, address: str, password: str | None) -> Iterator[str]:
    """Serve at HOST:PORT until the block ends. Gives the page's URL."""
    with _bind(address, password) as listener:
        # Below this level uvicorn logs paths, which may hold FIND3's secret, and every bad request.
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
        config = uvicorn.Config(
            build_app(service, password or None),
            log_config=None,
            access_log=False,
            lifespan="off",
            server_header=False,
            proxy_headers=False,
            limit_concurrency=MAX_CONNECTIONS,
            ws="websockets-sansio",
            ws_max_size=1024,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        finally:
            server.should_exit = True
            thread.join(STOP_S)


def _bind(address: str, password: str | None) -> socket.socket:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65_536):
        raise LocantError(
            f"--http takes HOST:PORT, such as 127.0.0.1:8003, or off: not {address!r}."
        )
    try:
        found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise LocantError(f"--http names {host!r}, which is no known host. Give an IP.") from error
    family, *_, place = min(found)  # IPv4 first.
    if not (password or is_loopback(str(place[0]))):
        raise LocantError(
            f"At {address} the web page would show everyone on the network where people are. "
            "Put a password in a file and give --http-password-file, or use --http 127.0.0.1:8003."
        )
    try:
        listener = socket.create_server(place, family=family, dualstack_ipv6=place[0] == "::")
    except OSError as error:
        raise LocantError(
            f"Cannot serve the web page at {address}: {os.strerror(error.errno or 0)}. "
            "Choose another address with --http HOST:PORT, or use --http off."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply waits 40 ms.
    return listener
