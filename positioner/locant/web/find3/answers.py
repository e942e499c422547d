"""Positions in FIND3's forms: asked for, or pushed over its WebSocket."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from locant.service.service import Service
from locant.web.calls import Call
from locant.web.find3.posts import Post, device_name
from locant_common.errors import LocantError
from locant_common.messages import Position, encode
from locant_common.readings import parse_mac

MAX_SOCKETS = 64
MAX_POSTS_KEPT = 1000
MAX_WAITING_PUSHES = 1000
PUSH_EVERY_S = 0.1


class Answers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._posts: dict[str, Post] = {}
        self._sockets = 0

    def remember(self, post: Post) -> None:
        """Keep a device's latest post to send back. Call this while holding the service's lock."""
        self._posts.pop(post.device, None)
        self._posts[post.device] = post
        if len(self._posts) > MAX_POSTS_KEPT:
            del self._posts[next(iter(self._posts))]

    def device_called(self, given: str) -> str:
        """Our name for a device. FIND3 calls one that scanners hear `wifi-<mac>`."""
        name, positioner = device_name(given), self._service.positioner
        with self._service.lock:
            if owner := positioner.intake.device_of_mac.get(
                parse_mac(name.removeprefix("wifi-")) or ""
            ):
                return owner
            if name in positioner.devices:
                return name
            return next((each for each in positioner.devices if device_name(each) == name), name)

    def location(self, call: Call) -> object:
        position = self._heard(call)
        with self._service.lock:
            push = _push(position, self._posts.get(position.device), call.parameters["family"])
        guesses = push["guesses"]
        analysis = {
            "guesses": guesses,
            "predictions": [],
            "location_names": {"0": push["location"]},
        }
        return {
            "success": True,
            "message": "got location",
            "sensors": push["sensors"],
            "analysis": analysis,
        }

    def basic_location(self, call: Call) -> object:
        position = self._heard(call)
        room, probability = _guess(position)
        seen_s = max(0, round(time.time() - _unix_s(position)))
        data = {"loc": room, "prob": probability, "seen": seen_s, "gps": {}}
        return {"success": True, "message": "ok", "data": data}

    async def follow(self, socket: WebSocket) -> None:
        if self._sockets >= MAX_SOCKETS:
            return await socket.close()
        self._sockets += 1
        family, given = (socket.query_params.get(name, "") for name in ("family", "device"))
        waiting: deque[tuple[Position, Post | None]] = deque(maxlen=MAX_WAITING_PUSHES)
        wanted = ""

        def keep(position: Position) -> None:
            if wanted in ("all", position.device) and position.state in ("located", "unknown"):
                waiting.append((position, self._posts.get(position.device)))

        try:
            wanted = await asyncio.to_thread(self.device_called, given)
            await asyncio.to_thread(self._listen, keep, on=True)
            await socket.accept()
            while await _is_open_after(socket, PUSH_EVERY_S):
                while waiting:
                    await socket.send_text(encode(_push(*waiting.popleft(), family)).decode())
        except WebSocketDisconnect:
            pass
        finally:
            self._sockets -= 1
            await asyncio.to_thread(self._listen, keep, on=False)

    def _listen(self, listener: Any, *, on: bool) -> None:
        with self._service.lock, suppress(ValueError):
            listeners = self._service.positioner.on_position
            (listeners.append if on else listeners.remove)(listener)

    def _heard(self, call: Call) -> Position:
        name = self.device_called(call.parameters["device"])
        with self._service.lock:
            device = self._service.positioner.devices.get(name)
        if device is None:
            raise LocantError(f"Nothing has been heard of {name!r}.")
        position = device.position
        if position.state in ("away", "unavailable"):
            raise LocantError(f"{name!r} is {position.state}.")
        return position


async def _is_open_after(socket: WebSocket, wait_s: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(wait_s):
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass  # The app says "Hello".
            return False
    return True


def _guess(position: Position) -> tuple[str, float]:
    """FIND3 says "?" for nowhere. A method that gives no confidence has only one answer."""
    if position.room is None:
        return "?", 1.0
    return position.room, 1.0 if position.confidence is None else position.confidence


def _unix_s(position: Position) -> float:
    return datetime.fromisoformat(position.time).timestamp()


def _push(position: Position, post: Post | None, family: str) -> dict[str, Any]:
    """The app reads every key of `sensors` unchecked, and compares its time with its own clock."""
    room, probability = _guess(position)
    time_ms = round(1000 * _unix_s(position))
    return {
        "sensors": post or Post(time_ms, family, position.device),
        "guesses": [{"location": room, "probability": probability}],
        "location": room,
        "time": time_ms,
    }
