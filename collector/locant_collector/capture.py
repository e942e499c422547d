"""Frames from a pcap or pcapng file, gzipped or not, or from a pipe."""

import gzip
import io
import select
import sys
import zlib
from collections.abc import Callable
from typing import Any

from locant_collector.pcap import Damaged, NoRadiotap, NotACapture, TimedFrames, frames_in
from locant_common.errors import LocantError

_CHUNK_BYTES = 64 * 1024  # What a pipe holds.


class CaptureError(LocantError):
    """A capture that cannot be read to its end."""


class _Pipe(io.RawIOBase):
    """A file that lets its reader do other work while nothing arrives."""

    def __init__(self, file: io.FileIO, idle: Callable[[], None]) -> None:
        self._file = file
        self._idle = idle

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        while not select.select([self._file], [], [], 0.02)[0]:
            self._idle()
        return self._file.readinto(buffer)


def read_capture(path: str, idle: Callable[[], None] = lambda: None) -> TimedFrames:
    """Yield each frame's Unix time in microseconds and its bytes. The path `-` is stdin.

    A damaged capture yields what comes before the damage, and then raises CaptureError.
    """
    if path == "-" and sys.stdin is None:
        raise CaptureError("The input is closed. Pipe a capture in, or name a file.")
    name = "The input" if path == "-" else path
    with io.FileIO(sys.stdin.fileno() if path == "-" else path, closefd=path != "-") as file:
        buffered = io.BufferedReader(_Pipe(file, idle), _CHUNK_BYTES)
        zipped = buffered.peek(1).startswith(b"\x1f")
        stream = gzip.GzipFile(fileobj=buffered) if zipped else buffered
        try:
            yield from frames_in(iter(lambda: stream.read1(_CHUNK_BYTES), b""))
        except NotACapture:
            raise CaptureError(
                f"{name} is not a pcap or pcapng capture. "
                "Record one with `tcpdump -i INTERFACE -w FILE` on a monitor interface."
            ) from None
        except NoRadiotap as link_type:
            raise CaptureError(
                f"{name} has no radiotap headers (its link type is {link_type}), so it holds no "
                "signal strengths. Capture on a monitor interface, with "
                "`tcpdump -y IEEE802_11_RADIO`."
            ) from None
        except (Damaged, EOFError, gzip.BadGzipFile, zlib.error):
            raise CaptureError(
                f"{name} is cut short or damaged. The frames before that point were used; "
                "copy or record it again for the rest."
            ) from None
