"""A slow answer about the site, made in a child process once for each state of the site."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from locant.service.subprocesses import run_in_subprocess
from locant_common.errors import LocantError

T = TypeVar("T")


class BackgroundResult(Generic[T]):
    def __init__(self, job: Callable[[], T]) -> None:
        """`job` must be one that `run_in_subprocess` can take."""
        self._job = job
        self._busy = threading.Lock()  # One subprocess at a time: a Pi has little memory.
        self._done: tuple[object, T | LocantError] | None = None

    def get(self, state: object) -> T | None:
        """None while it is being made: ask again."""
        done = self._done
        if done is None or done[0] != state:
            if self._busy.acquire(blocking=False):
                threading.Thread(target=self._work, args=(state,), daemon=True).start()
            return None
        if isinstance(done[1], LocantError):
            self._done = None  # The cause may pass, so the next call tries again.
            raise done[1]
        return done[1]

    def _work(self, state: object) -> None:
        try:
            self._done = state, run_in_subprocess(self._job)
        except LocantError as error:
            self._done = state, error
        finally:
            self._busy.release()
