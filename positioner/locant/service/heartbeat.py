"""The positioner's message to itself. Its return proves the way through the broker and back."""

import math
from contextlib import suppress

from locant_common.messages import Heartbeat, MessageError, decode, encode
from locant_common.seniority import started_later

EVERY_S = 1.0
# After so many, an answer would be as stale as the windows that the positioner drops. They are
# counted and not timed, so that a stall of our own is not blamed on the broker.
MOST_UNANSWERED = 6


class RoundTrip:
    """Numbers the heartbeats, and notes which have come back and who else sends them."""

    def __init__(self, boot: str) -> None:
        self.sent = 0
        self.returned = 0  # The highest number. All that was sent before it has arrived too.
        self.duplicate: str | None = None  # The `boot` of the last other positioner heard.
        self.must_give_way = False
        self._boot = boot
        self._first_proven_s = math.inf
        self._due_s = -math.inf
        self._unanswered = 0
        self._sent_before_connection = 0

    @property
    def proven(self) -> bool:
        """Whether a heartbeat has come back on this connection."""
        return self.returned > self._sent_before_connection

    @property
    def broken(self) -> bool:
        return self._unanswered > MOST_UNANSWERED

    def connected(self, now_s: float) -> None:
        self._sent_before_connection, self._due_s, self._unanswered = self.sent, now_s, 0

    def excuse(self) -> None:
        """The broker has more for us than we can read, so heartbeats are late or dropped."""
        self._unanswered = 0

    def due(self, now_s: float) -> bool:
        """Whether the next regular heartbeat must go now. If so, it counts as unanswered."""
        if now_s < self._due_s:
            return False
        self._due_s = now_s + EVERY_S
        self._unanswered += 1
        return True

    def next_payload(self, now_s: float) -> bytes:
        self.sent += 1
        uptime_s = round(self._uptime_s(now_s), 3)
        return encode(
            Heartbeat(boot=self._boot, seq=self.sent, uptime_s=uptime_s, heard=self.duplicate)
        )

    def hear(self, payload: bytes, now_s: float) -> None:
        with suppress(MessageError):
            beat = decode(payload, Heartbeat)
            if beat.boot == self._boot:
                self.returned, self._unanswered = max(self.returned, min(beat.seq, self.sent)), 0
                self._first_proven_s = min(self._first_proven_s, now_s)
                return
            if beat.boot != self.duplicate:
                self.duplicate, self._due_s = beat.boot, now_s
            # Only a live positioner can have heard us, so no replayed message ends the service.
            self.must_give_way |= beat.heard == self._boot and started_later(
                self._boot, self._uptime_s(now_s), beat.boot, beat.uptime_s
            )

    def _uptime_s(self, now_s: float) -> float:
        return max(now_s - self._first_proven_s, 0.0)
