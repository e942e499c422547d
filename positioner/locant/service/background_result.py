"""Slow answers about the site, each made in a child process once for each state of the site."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from locant.service.subprocesses import run_in_subprocess
from locant_common.errors import LocantError

T = TypeVar("T")

KEPT_ANSWERS = 8  # So that a few clients with different questions do not undo each other's.


class BackgroundResult(Generic[T]):
    _busy = threading.Lock()  # One subprocess at a time, of any kind: a Pi has little memory.

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[object, T | LocantError]] = {}

    def get(self, state: object, job: Callable[..., T], *arguments: Hashable) -> T | None:
        """What `run_in_subprocess` gives. None while it is being made: ask again."""
        done = self._done.get(arguments)
        if done is None or done[0] != state:
            if self._busy.acquire(blocking=False):
                work = state, job, arguments
                threading.Thread(target=self._work, args=work, daemon=True).start()
            return None
        if isinstance(done[1], LocantError):
            self._done.pop(arguments, None)  # The cause may pass, so the next call tries again.
            raise done[1]
        return done[1]

    def _work(self, state: object, job: Callable[..., T], arguments: tuple[Hashable, ...]) -> None:
        self._done = dict(list(self._done.items())[1 - KEPT_ANSWERS :])
        try:
            self._done[arguments] = state, run_in_subprocess(job, *arguments)
        except LocantError as error:
            self._done[arguments] = state, error
        finally:
            self._busy.release()
