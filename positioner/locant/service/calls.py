"""How other threads get work done on the main loop, which alone touches the positioner."""

import select
import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from locant_common.errors import LocantError

T = TypeVar("T")

# Far longer than one turn of the loop, which sheds any work beyond two seconds.
TIMEOUT_S = 30.0


class ServiceUnavailableError(LocantError):
    """The main loop did not take a call, so the call had no effect."""


class CallQueue:
    """Functions that wait to be run by the main loop, in the order of their arrival."""

    def __init__(self, timeout_s: float = TIMEOUT_S) -> None:
        self._timeout_s = timeout_s
        self._waiting: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._closed: Future[None] = Future()
        self._loop_thread: int | None = None
        # A socket, so that the loop can wait for a call and for the broker at once.
        self._wakeups: tuple[socket.socket, socket.socket] | None = None

    def call(self, function: Callable[[], T]) -> T:
        """Run a function on the main loop, and give its result or raise its exception."""
        if threading.get_ident() == self._loop_thread:
            return function()
        result: Future[T] = Future()
        if not self._closed.done():
            self._waiting.put((function, result))
            self._wake()
            either: list[Future[Any]] = [result, self._closed]
            wait(either, self._timeout_s, "FIRST_COMPLETED")
        if not result.cancel():  # The loop has at least begun it.
            return result.result()
        if self._closed.done():
            raise ServiceUnavailableError("The positioner is stopping. Try again once it runs.")
        raise ServiceUnavailableError(
            f"The positioner has not answered for {self._timeout_s:g} s. "
            "Check its log and the machine's load."
        )

    def open(self) -> None:
        """Make this thread the main loop."""
        self._loop_thread = threading.get_ident()
        wakeups = socket.socketpair()
        for end in wakeups:
            end.setblocking(False)
        self._wakeups = wakeups

    def wait(
        self,
        timeout_s: float,
        readers: Sequence[socket.socket] = (),
        writers: Sequence[socket.socket] = (),
    ) -> None:
        """Sleep until a call arrives, one of these sockets is ready, or the time is over."""
        if self._wakeups and self._waiting.empty():
            receiver = self._wakeups[0]
            if receiver in select.select([receiver, *readers], writers, [], timeout_s)[0]:
                receiver.recv(4096)

    def run_waiting(self) -> None:
        """Run the calls that have arrived. Later ones wait, so that they cannot hold the loop."""
        for _ in range(self._waiting.qsize()):
            function, result = self._waiting.get()
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function())
                except Exception as error:  # It is the caller's, and must not end the loop.
                    result.set_exception(error)

    def close(self) -> None:
        """Refuse the calls that are waiting, and all later ones."""
        self._closed.set_result(None)
        self._loop_thread = None
        for end in self._wakeups or ():
            end.close()

    def _wake(self) -> None:
        if self._wakeups:
            with suppress(OSError):  # If full, it wakes the loop already. If closed, none waits.
                self._wakeups[1].send(b"\0")
