"""A standard error that a daemon never waits for."""

import io
import logging
import os
import select
import sys
from contextlib import suppress
from typing import Any


class _LossyFile(io.FileIO):
    """Drops what its reader has no room for, and says so once there is room again."""

    _lost_lines = 0

    def write(self, data: Any, /) -> int:
        with suppress(OSError):  # The reader has gone, or the disk is full.
            if self._lost_lines and self._has_room():
                notice = f"WARNING {self._lost_lines} lines were lost, as the log was full.\n"
                super().write(notice.encode())
                self._lost_lines = 0
            if self._has_room():
                # A pipe that is writable takes this much without waiting (pipe(7)).
                return super().write(data[: select.PIPE_BUF]) or 0
        self._lost_lines += bytes(data).count(b"\n")
        return len(data)

    def _has_room(self) -> bool:
        return bool(select.select([], [self], [], 0)[1])


def never_wait_for_stderr() -> None:
    """From now on, a log that nobody reads loses lines, and holds up neither work nor a stop.

    O_NONBLOCK would do this too, but also to the shell or journal that shares the file.
    """
    before = sys.stderr
    if os.name != "posix" or before is not sys.__stderr__ or before is None:
        return
    raw = _LossyFile(before.fileno(), "w", closefd=False)
    sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(raw), before.encoding, before.errors, line_buffering=True
    )
    for handler in logging.root.handlers:
        if isinstance(handler, logging.StreamHandler) and handler.stream is before:
            handler.setStream(sys.stderr)
