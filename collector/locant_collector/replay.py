"""A capture as windows, on the capture's clock."""

import logging
import time
from collections.abc import Collection

from locant_collector.capture import CaptureError, read_capture
from locant_collector.outbox import IN_FLIGHT
from locant_collector.radiotap import DROP_CAUSES
from locant_collector.sinks import Sink
from locant_collector.status import DEAF_AFTER_S, RadioStatus
from locant_collector.windows import Windower
from locant_common.errors import LocantError

log = logging.getLogger(__name__)

MAX_PAUSE_S = 15.0  # A longer gap is skipped. This one is enough to be reported as deafness.
PIPE_GRACE_S = 1.0  # How late a pipe's frames may be before their window goes without them.
BROKER_PATIENCE_S = 60.0


class Replay:
    """Cuts a capture into windows. A stretch with no frames gives none, however long it is."""

    def __init__(
        self,
        windower: Windower,
        sink: Sink,
        window_s: float,
        speed: float,
        tuned_mhz: Collection[int] | None,
    ) -> None:
        self._windower, self._sink = windower, sink
        self._window_us = round(window_s * 1e6)
        self._speed = speed
        self._tuned_mhz = tuned_mhz
        self._start_us: int | None = None  # Of the open window.
        self._latest_us = 0
        self._paced: tuple[int, float] | None = None  # A capture time, and when it was due.
        self._dry: tuple[int, float] | None = None  # A pipe's last frame, and since when.
        self._heard_s = time.monotonic()
        sink.on_listen = windower.follow

    def run(self, path: str) -> None:
        self._note_radio_status()
        self._sink.connect()
        try:
            self._read(path)
        except CaptureError:
            self._finish()
            raise
        self._finish()
        if not self._windower.frames:
            raise LocantError(
                "The capture holds no frame with a signal strength. "
                "Record it with an adapter that reports one; `locant-collector doctor` checks that."
            )

    def _read(self, path: str) -> None:
        read, start_us, end_us = self._windower.read, 0, 0
        for time_us, data in read_capture(path, self._idle):
            if not start_us <= time_us < end_us:
                opened_us = self._advance(time_us)
                # Drivers stamp frames slightly out of order. Further back, the clock was set.
                start_us, end_us = opened_us - self._window_us, opened_us + self._window_us
            self._latest_us = time_us
            read(data)

    def _finish(self) -> None:
        self._close(self._latest_us)
        self._await_broker(0)
        if self._windower.dropped_frames:
            log.warning("Dropped %d %s", self._windower.dropped_frames, DROP_CAUSES)

    def _advance(self, time_us: int) -> int:
        """Send the open window, and return the start of the one that `time_us` is in."""
        if self._start_us is not None:
            self._close(self._start_us + self._window_us)
        if self._start_us is not None and time_us >= self._start_us:
            self._start_us = time_us - (time_us - self._start_us) % self._window_us
        else:
            # On round times, so that captures line up, unless that leaves a sliver of a window.
            late_us = time_us % self._window_us
            self._start_us = time_us - late_us if 2 * late_us < self._window_us else time_us
            self._paced = time_us, time.monotonic()
        return self._start_us

    def _close(self, end_us: int) -> None:
        if self._start_us is None:
            return
        end_us = max(end_us, self._start_us)
        self._pace(end_us)
        end_s, duration_s = end_us / 1e6, (end_us - self._start_us) / 1e6
        if window := self._windower.close(end_s, end_s, duration_s, self._tuned_mhz):
            self._heard_s = time.monotonic()
            self._await_broker(IN_FLIGHT - 1)
            self._sink.send(window)

    def _pace(self, time_us: int) -> None:
        if not self._speed or self._paced is None:
            return
        paced_us, paced_s = self._paced
        longest_s = MAX_PAUSE_S + self._window_us / 1e6 / self._speed
        due_s = paced_s + min((time_us - paced_us) / 1e6 / self._speed, longest_s)
        self._paced = time_us, due_s
        while (left_s := due_s - time.monotonic()) > 0:
            self._poll(min(left_s, 0.1))

    def _idle(self) -> None:
        """A pipe has run dry: keep the link alive, and do not sit on the last window."""
        now_s = time.monotonic()
        if self._dry is None or self._dry[0] != self._latest_us:
            self._dry = self._latest_us, now_s
        if self._start_us is not None:
            end_us = self._start_us + self._window_us
            if now_s - self._dry[1] > (end_us - self._latest_us) / 1e6 + PIPE_GRACE_S:
                self._close(end_us)
        self._poll(0)

    def _await_broker(self, most_pending: int) -> None:
        deadline_s = time.monotonic() + BROKER_PATIENCE_S
        self._poll(0)
        while self._sink.pending > most_pending:
            self._poll(0.05)
            if time.monotonic() > deadline_s:
                raise LocantError(
                    f"The broker has taken no window for {BROKER_PATIENCE_S:.0f} s. "
                    "Check that it runs, and replay the capture again."
                )

    def _poll(self, timeout_s: float) -> None:
        self._note_radio_status()
        self._sink.poll(timeout_s)

    def _note_radio_status(self) -> None:
        quiet_s = time.monotonic() - self._heard_s - self._window_us / 1e6 / (self._speed or 1)
        problem = "The capture has no frames here." if quiet_s > DEAF_AFTER_S else None
        windower = self._windower
        self._sink.radio_status = RadioStatus(
            "replay", windower.frames, windower.dropped_frames, problem
        )
