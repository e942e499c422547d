"""A small MQTT broker on loopback, for the demo alone."""

import asyncio
import logging
import socket
import threading
from concurrent.futures import Future

from amqtt.broker import Broker as Amqtt

from locant_common.broker import Broker

LOOPBACK = "127.0.0.1"


def free_port(preferred: int = 0) -> int:
    try:
        with socket.create_server((LOOPBACK, preferred)) as server:
            return int(server.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port()


def start_broker() -> Broker:
    """Start one that lasts as long as this process."""
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    port = free_port()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    started: Future[None] = Future()

    async def serve() -> None:
        await Amqtt(config).start()
        started.set_result(None)
        await asyncio.Event().wait()

    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    started.result(timeout=30)
    return Broker(LOOPBACK, port)
