"""The pcap and pcapng formats, as the IETF's drafts describe them. No I/O: chunks in, frames out.

scapy's readers took longer than all the rest of a replay, and take damage for an ordinary end.
"""

import struct
from collections.abc import Callable, Iterator
from itertools import chain

MAX_BLOCK_BYTES = 16 * 1024 * 1024  # Wireshark's limit too.
_RADIOTAP = 127
_LAST_US = 253_402_214_400 * 10**6  # Dates end with the year 9999.
_FILE_HEADER_BYTES, _RECORD_HEADER_BYTES = 24, 16
_PCAP_MAGIC = {  # The byte order, and how many of the time's fractions make a microsecond.
    b"\xd4\xc3\xb2\xa1": ("<", 1),
    b"\xa1\xb2\xc3\xd4": (">", 1),
    b"\x4d\x3c\xb2\xa1": ("<", 1000),
    b"\xa1\xb2\x3c\x4d": (">", 1000),
}
_SECTION_MAGIC = b"\x0a\x0d\x0d\x0a"
_SECTION_ORDER = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _ENHANCED_PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_SMALLEST_BLOCK_BYTES = 12  # Its type, and its length before and after the body.
_PADDING = bytes(12)
_RESOLUTION_OPTION = 9

TimedFrames = Iterator[tuple[int, bytes]]  # Each frame's Unix time in microseconds, and its bytes.
_Interface = tuple[int, int, int]  # Its link type, snap length, and clock's ticks a second.
Unpacker = Callable[[bytes, int], tuple[int, ...]]


class NotACapture(Exception):
    pass


class Damaged(Exception):
    """Raised after the frames that come before the damage."""


class NoRadiotap(Exception):
    """Its argument is the link type that the capture has instead."""


def frames_in(chunks: Iterator[bytes]) -> TimedFrames:
    """Read a capture that comes in pieces of any size. A frame is given as soon as it is whole."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _FILE_HEADER_BYTES:
            break
    else:
        raise NotACapture
    if head[:4] in _PCAP_MAGIC:
        return _pcap_frames(head, chunks)
    if head[:4] == _SECTION_MAGIC and head[8:12] in _SECTION_ORDER:
        return _pcapng_frames(chain([head], chunks))
    raise NotACapture


def _pcap_frames(head: bytes, chunks: Iterator[bytes]) -> TimedFrames:
    order, per_us = _PCAP_MAGIC[head[:4]]
    link_type = struct.unpack_from(f"{order}I", head, 20)[0]
    if link_type & 0xFFFF != _RADIOTAP:  # The upper bits describe the checksum.
        raise NoRadiotap(link_type)
    record_header = struct.Struct(f"{order}3I").unpack_from
    data, at = b"", 0
    for chunk in chain([head[_FILE_HEADER_BYTES:]], chunks):
        data, at = data[at:] + chunk, 0
        size = len(data)
        while (start := at + _RECORD_HEADER_BYTES) <= size:
            seconds, fraction, length = record_header(data, at)
            if start + length > size:
                if length > MAX_BLOCK_BYTES:
                    raise Damaged
                break
            at = start + length
            yield seconds * 1_000_000 + fraction // per_us, data[start:at]
    if at < len(data):
        raise Damaged


def _pcapng_frames(chunks: Iterator[bytes]) -> TimedFrames:
    interfaces: list[_Interface] = []  # Of the present section.
    link_types: dict[int, None] = {}
    order, time_us = "<", 0
    header, word = _unpackers(order)
    data, at, size = b"", 0, 0
    try:
        for chunk in chunks:
            # With the padding, a block of any kind can be unpacked as the usual one, a packet.
            data, at = data[at:size] + chunk + _PADDING, 0
            size = len(data) - len(_PADDING)
            while size - at >= _SMALLEST_BLOCK_BYTES:
                kind, length, number, high, low, captured = header(data, at)
                if kind == _SECTION:  # Its type reads the same in both byte orders.
                    order, interfaces = _SECTION_ORDER[data[at + 8 : at + 12]], []
                    header, word = _unpackers(order)
                    length = word(data, at + 4)[0]
                end = at + (length + 3 & ~3)  # Some writers leave the padding out of the length.
                if end > size and length <= MAX_BLOCK_BYTES:
                    break
                if length < _SMALLEST_BLOCK_BYTES or word(data, end - 4)[0] != length:
                    raise Damaged  # A block ends with its length again.
                start = at + 28
                if kind != _ENHANCED_PACKET:
                    body = data[at + 8 : end - 4]
                    if kind == _OLD_PACKET:  # Its interface shares a word with a count of drops.
                        number = struct.unpack_from(f"{order}H", body)[0]
                    elif kind == _SIMPLE_PACKET:
                        sent, snap_bytes = word(body, 0)[0], interfaces[0][1]
                        number, start, captured = 0, at + 12, min(sent, snap_bytes or sent)
                    else:
                        if kind == _INTERFACE:
                            interfaces.append(_interface(order, body))
                            link_types[interfaces[-1][0]] = None
                        at = end
                        continue
                at = end
                link_type, _, ticks_per_s = interfaces[number]
                if link_type == _RADIOTAP:
                    if kind != _SIMPLE_PACKET:  # That has no time of its own.
                        time_us = (high << 32) + low
                        if ticks_per_s != 1_000_000:
                            time_us = time_us * 1_000_000 // ticks_per_s
                    stop = start + captured
                    if stop > end - 4 or time_us > _LAST_US:
                        raise Damaged
                    yield time_us, data[start:stop]
    except (LookupError, struct.error):  # An unknown interface or byte order, or a wrong length.
        raise Damaged from None
    if link_types and _RADIOTAP not in link_types:
        raise NoRadiotap(next(iter(link_types)))
    if at < size:
        raise Damaged


def _unpackers(order: str) -> tuple[Unpacker, Unpacker]:
    """Readers of a packet block as far as its captured length, and of one word."""
    return struct.Struct(f"{order}6I").unpack_from, struct.Struct(f"{order}I").unpack_from


def _interface(order: str, body: bytes) -> _Interface:
    link_type, snap_bytes = struct.unpack_from(f"{order}HxxI", body)
    ticks_per_s, at = 1_000_000, 8
    while at + 4 <= len(body):
        code, length = struct.unpack_from(f"{order}HH", body, at)
        if code == _RESOLUTION_OPTION and length == 1:
            ticks_per_s = (2 if body[at + 4] & 0x80 else 10) ** (body[at + 4] & 0x7F)
        at += 4 + length + -length % 4
    return link_type, snap_bytes, ticks_per_s
