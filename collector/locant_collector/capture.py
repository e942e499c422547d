"""Frames from a pcap or pcapng file, gzipped or not, or from a pipe."""

import gzip
import io
import logging
import select
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from scapy.error import Scapy_Exception
from scapy.utils import RawPcapNgReader, RawPcapReader

from locant_common.errors import LocantError

MAX_BLOCK_BYTES = 16 * 1024 * 1024  # Wireshark's limit too.
_RADIOTAP = 127
_LAST_US = 253_402_214_400 * 10**6  # Dates end with the year 9999.

# scapy warns of damage in its own words, and we report it once in ours.
logging.getLogger("scapy").setLevel(logging.ERROR)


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


class _Watched:
    """Notes how a stream ran out, as scapy takes damage for an ordinary end."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._read = stream.read
        self.shortfalls: list[tuple[int, int]] = []  # Bytes wanted, and bytes found.
        self.recent = deque[bytes](maxlen=4)

    def read(self, size: int) -> bytes:
        try:
            if size > MAX_BLOCK_BYTES:
                raise EOFError
            data = self._read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            self.shortfalls.append((size, -1))
            return b""
        if len(data) < size:
            self.shortfalls.append((size, len(data)))
        self.recent.append(data)
        return data


def read_capture(path: str, idle: Callable[[], None] = lambda: None) -> Iterator[tuple[int, bytes]]:
    """Yield each frame's Unix time in microseconds and its bytes. The path `-` is stdin.

    A damaged capture yields what comes before the damage, and then raises CaptureError.
    """
    if path == "-" and sys.stdin is None:
        raise CaptureError("The input is closed. Pipe a capture in, or name a file.")
    name = "The input" if path == "-" else path
    with io.FileIO(sys.stdin.fileno() if path == "-" else path, closefd=path != "-") as file:
        buffered = io.BufferedReader(_Pipe(file, idle), 64 * 1024)
        zipped = buffered.peek(1).startswith(b"\x1f")
        stream = _Watched(gzip.GzipFile(fileobj=buffered) if zipped else buffered)
        try:
            reader: Any = RawPcapReader(stream)  # type: ignore[arg-type]
        except Scapy_Exception:
            raise CaptureError(
                f"{name} is not a pcap or pcapng capture. "
                "Record one with `tcpdump -i INTERFACE -w FILE` on a monitor interface."
            ) from None
        if isinstance(reader, RawPcapNgReader):
            with suppress(Scapy_Exception):
                yield from _pcapng_frames(reader, name)
            # A whole block is read as its length, its body and its length again.
            whole = stream.shortfalls == [(4, 0)] and stream.recent[0] == stream.recent[2]
        else:
            yield from _pcap_frames(reader, name)
            whole = stream.shortfalls == [(16, 0)]  # Nothing at all of a further record's header.
        if not whole:
            raise CaptureError(
                f"{name} is cut short or damaged. The frames before that point were used; "
                "copy or record it again for the rest."
            )


def _pcap_frames(reader: Any, name: str) -> Iterator[tuple[int, bytes]]:
    if reader.linktype & 0xFFFF != _RADIOTAP:  # The upper bits describe the checksum.
        raise _no_radiotap(name, reader.linktype)
    per_us = 1000 if reader.nano else 1
    for data, (seconds, fraction, _, size) in reader:
        if len(data) == size:
            yield seconds * 1_000_000 + fraction // per_us, data


def _pcapng_frames(reader: Any, name: str) -> Iterator[tuple[int, bytes]]:
    time_us = 0
    for data, about in reader:
        if about.linktype == _RADIOTAP:
            if about.tshigh is not None:  # A simple packet block has no time of its own.
                time_us = (about.tshigh << 32 | about.tslow) * 1_000_000 // about.tsresol
            if time_us > _LAST_US:
                return
            yield time_us, data
    link_types = [interface[0] for interface in reader.interfaces]
    if link_types and _RADIOTAP not in link_types:
        raise _no_radiotap(name, link_types[0])


def _no_radiotap(name: str, link_type: int) -> CaptureError:
    return CaptureError(
        f"{name} has no radiotap headers (its link type is {link_type}), so it holds no signal "
        "strengths. Capture on a monitor interface, with `tcpdump -y IEEE802_11_RADIO`."
    )
