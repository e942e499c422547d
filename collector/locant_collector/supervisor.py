"""Supervising a backend: noticing that it failed or hears nothing, and opening it anew."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol

from locant_collector.status import DEAF_AFTER_S
from locant_collector.windows import Windower
from locant_common.errors import LocantError
from locant_common.messages import Window

log = logging.getLogger(__name__)

RETRY_S = (0.5, 8.0)  # The first and the longest wait after a failure.
RESET_S = (30.0, 300.0)  # Likewise, of silence, before the adapter is reset.
STALL_S = 5.0  # After a longer pause of the process, the frames that wait are too old to use.
_IDLE_S = 0.1
_SILENCE = (
    "The radio is up, but hears no frame with a signal strength. If access points are in range, "
    "check its antenna and power, and run `locant-collector doctor`."
)


class Backend(Protocol):
    """A way to measure, by monitor mode or by scans, that feeds a Windower."""

    wait_s: float  # How long until it wants the next step.

    def step(self) -> Window | None:
        """Do what is due, without waiting, and return a window if one has ended."""


class BackendSupervisor:
    """Runs a backend for ever. Inside the backend's context, its faults become LocantError."""

    def __init__(
        self,
        open_backend: Callable[[], AbstractContextManager[Backend]],
        windower: Windower,
        window_s: float,
        clock_s: Callable[[], float],
    ) -> None:
        self.problem: str | None = None  # It lasts until a frame is heard again.
        self._open_backend, self._windower, self._clock_s = open_backend, windower, clock_s
        self._window_s = window_s
        self._held = ExitStack()
        self._backend: Backend | None = None
        self._retry_s, self._reset_s = RETRY_S[0], RESET_S[0]
        self._retry_at_s = self._heard_s = self._stepped_s = clock_s()
        self._frames, self._empty_windows = windower.frames, windower.empty_windows

    @property
    def hears_nothing(self) -> bool:
        return self.problem == _SILENCE

    @property
    def wait_s(self) -> float:
        return self._backend.wait_s if self._backend else _IDLE_S

    def open(self) -> None:
        """Open the backend now, or raise LocantError."""
        self._backend = self._held.enter_context(self._open_backend())
        self._heard_s = self._stepped_s = self._clock_s()
        self._empty_windows = self._windower.empty_windows

    def close(self) -> None:
        self._backend = None
        self._windower.discard()
        self._held.close()

    def step(self) -> Window | None:
        try:
            return self._work()
        except LocantError as error:
            self.close()
            self._report(str(error))
            self._retry_at_s = self._clock_s() + self._retry_s
            self._retry_s = min(2 * self._retry_s, RETRY_S[1])
            return None

    def _work(self) -> Window | None:
        if self._backend is None:
            if self._clock_s() >= self._retry_at_s:
                self.open()
            return None
        with self._held:  # A fault closes the backend, which explains it.
            window = self._backend.step()
            self._held = self._held.pop_all()
        now_s = self._clock_s()
        paused_s, self._stepped_s = now_s - self._stepped_s, now_s
        if paused_s > STALL_S:
            self.close()
            return None
        self._check_hearing(now_s)
        if window is not None:
            self._retry_s = RETRY_S[0]
        return window

    def _check_hearing(self, now_s: float) -> None:
        quiet_s = now_s - self._heard_s - self._window_s
        if self._windower.frames != self._frames:
            self._frames, self._heard_s, self._reset_s = self._windower.frames, now_s, RESET_S[0]
            self._empty_windows = self._windower.empty_windows
            self._report(None)
        elif self._windower.empty_windows == self._empty_windows:
            return  # It has yet to try every channel: a slow radio's sweep takes half a minute.
        elif quiet_s > self._reset_s:
            self._reset_s = min(2 * self._reset_s, RESET_S[1])
            self.close()
        elif quiet_s > DEAF_AFTER_S:
            self._report(_SILENCE)

    def _report(self, problem: str | None) -> None:
        if problem != self.problem:
            if problem:
                log.warning("Deaf: %s", problem)
            else:
                log.info("Hearing again")
        self.problem = problem
