"""Windows that the broker has not yet acknowledged."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from locant_common.messages import Window, encode

MAX_WINDOWS = 600  # Ten minutes at the usual rate.
MAX_BYTES = 4 * 1024 * 1024
IN_FLIGHT = 16  # Under paho's 20, past which it would queue a window whose age is already set.
OVERTAKE_S = 0.5  # How long the newest window waits for a backlog to clear.

Receipt = Callable[[], bool]  # Says whether the broker has acknowledged.


@dataclass(slots=True, eq=False)
class _Entry:
    payload: bytes  # A fifth of the size of the window itself.
    ended_s: float
    receipt: Receipt | None = None


class Outbox:
    """A bounded queue that drops the oldest, and sends each window with its true age."""

    def __init__(self, keep_order: bool) -> None:
        self.dropped = 0
        self._keep_order = keep_order
        self._waiting: deque[_Entry] = deque()
        self._waiting_bytes = 0
        self._flying: list[_Entry] = []
        self._overtake_at_s: float | None = None

    def __len__(self) -> int:
        return len(self._waiting) + len(self._flying)

    def put(self, window: Window, now_s: float) -> None:
        self._waiting.append(_Entry(encode(window), now_s))
        self._waiting_bytes += len(self._waiting[-1].payload)
        if self._overtake_at_s is None:
            self._overtake_at_s = now_s + OVERTAKE_S
        while len(self) > MAX_WINDOWS or self._waiting_bytes > MAX_BYTES:
            self._waiting_bytes -= len(self._waiting.popleft().payload)
            self.dropped += 1

    def reconnected(self, now_s: float) -> None:
        """What was on its way over the old connection must go again."""
        self._settle()
        self._waiting.extendleft(reversed(self._flying))
        self._waiting_bytes += sum(len(entry.payload) for entry in self._flying)
        self._flying = []
        self._overtake_at_s = now_s + OVERTAKE_S

    def clear(self) -> None:
        self.dropped += len(self._waiting)
        self._waiting.clear()
        self._waiting_bytes = 0

    def send_next(self, publish: Callable[[bytes], Receipt], now_s: float) -> bool:
        """Send one window if its turn has come, and say whether one went."""
        self._settle()
        if not self._waiting:
            self._overtake_at_s = None
        if not self._waiting or len(self._flying) >= IN_FLIGHT:
            return False
        overdue = self._overtake_at_s is not None and now_s >= self._overtake_at_s
        if overdue and not self._keep_order:
            entry, self._overtake_at_s = self._waiting.pop(), None
        else:
            entry = self._waiting.popleft()
        self._waiting_bytes -= len(entry.payload)
        window = msgspec.json.decode(entry.payload, type=Window)
        window.age_s, window.clock_s = round(now_s - entry.ended_s, 3), round(now_s, 3)
        entry.receipt = publish(encode(window))
        self._flying.append(entry)
        return True

    def _settle(self) -> None:
        self._flying = [entry for entry in self._flying if not (entry.receipt and entry.receipt())]
