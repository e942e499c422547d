"""Who sent a frame and how strongly, read straight from its bytes.

Dissecting with scapy is some hundred times slower. The fields are those of radiotap.org.
"""

from abc import ABC, abstractmethod
from functools import lru_cache

from locant_collector.channels import FIRST_6_GHZ_MHZ, channel_mhz
from locant_common.readings import STRONGEST_DBM, WEAKEST_DBM

# What a frame tells about its sender.
BEACON = 0  # Or a probe response: an access point, at a constant transmit power.
LEAKED_BEACON = 1  # The same, heard from a neighbouring channel, where it reads low.
PROBE = 2  # A station that asks on every channel in turn.
TRAFFIC = 3  # Anything else, which is sent on the sender's own channel.
PEER_RESPONSE = 4  # A probe response without the ESS bit: a Wi-Fi Direct phone, on any channel.
JOINING = 5  # Traffic too: an authentication frame, or a request to associate or reassociate.

# Transmitter, dBm, MHz (0 if not given), kind. A named tuple would take a third of the time.
Frame = tuple[bytes, int, int, int]

# The alignment and size of each field, by its presence bit.
_FIELDS = (
    *((8, 8), (1, 1), (1, 1), (2, 4), (2, 2), (1, 1), (1, 1), (2, 2), (2, 2), (2, 2)),
    *((1, 1), (1, 1), (1, 1), (1, 1), (2, 2), (2, 2), (1, 1), (1, 1), (4, 8)),
)
_FLAGS_BIT, _CHANNEL_BIT, _SIGNAL_BIT, _XCHANNEL_BIT = 1, 3, 5, 18
_MAX_PRESENCE_BYTES = 128
_BAD_FCS = 0x40
_MANAGEMENT, _CONTROL, _DATA = 0, 1, 2
# Trigger, TACK, report poll, NDP announcement, block ack request, block ack, PS-Poll and RTS.
_CONTROL_WITH_TRANSMITTER = (2, 3, 4, 5, 8, 9, 10, 11)
_MANAGEMENT_KINDS = {0: JOINING, 2: JOINING, 4: PROBE, 5: BEACON, 8: BEACON, 11: JOINING}
_DS_PARAMETERS, _HT_OPERATION = 3, 61
_PROBE_RESPONSE = 0x50
_CAPABILITIES_AT, _TAGS_AT = 10, 12  # In the body of a beacon or a probe response.
ESS = 0x1  # The capability bit of an access point.


DROP_CAUSES = "frames: malformed, with an impossible signal, or past the limit of sources"


class BadFrame(Exception):
    """A malformed header, or a signal that no receiver can have measured."""


class FrameReader(ABC):
    """Takes frames as captured, counts the bad ones, and adds up the readings."""

    def __init__(self) -> None:
        self.dropped_frames = 0

    def read(self, data: bytes) -> None:
        try:
            frame = parse(data)
        except BadFrame:
            self.dropped_frames += 1
            return
        if frame is not None:
            if frame[3] == JOINING:
                self.note_joining(frame[0], data)
            self.add(frame)

    def note_joining(self, sender: bytes, data: bytes) -> None:  # noqa: B027
        """See the whole of a frame with which a device joins a network, before it is added."""

    @abstractmethod
    def add(self, frame: Frame) -> None: ...


def parse(data: bytes) -> Frame | None:
    """Read a frame. None means that it has no signal or no transmitter, or failed its checksum."""
    try:
        end = 8
        while data[end - 1] & 0x80 and end < _MAX_PRESENCE_BYTES:
            end += 4
        start, flags_at, mhz_at, signal_at = _layout(data[:end])
        if not signal_at or (flags_at and data[flags_at] & _BAD_FCS):
            return None
        kind = _KINDS[data[start]]
        if kind is None:
            return None
        sender = data[start + 10 : start + 16]
        if data[start] & 4:  # In a control frame, the group bit signals bandwidth.
            sender = bytes((sender[0] & 0xFE,)) + sender[1:]
    except IndexError:
        raise BadFrame from None
    dbm = data[signal_at] - 256  # So 0, which drivers give for "unknown", falls out of range.
    if len(sender) < 6 or not WEAKEST_DBM <= dbm < STRONGEST_DBM:
        raise BadFrame
    mhz = data[mhz_at] | data[mhz_at + 1] << 8 if mhz_at else 0
    if data[start] == _PROBE_RESPONSE and _is_peer(data, start):
        kind = PEER_RESPONSE
    elif kind == BEACON and 0 < mhz < FIRST_6_GHZ_MHZ and _announced_mhz(data, start, mhz) != mhz:
        kind = LEAKED_BEACON
    return sender, dbm, mhz, kind


@lru_cache(maxsize=256)
def _layout(head: bytes) -> tuple[int, int, int, int]:
    """The offsets of the 802.11 header, flags, frequency and first signal; 0 where absent."""
    length = int.from_bytes(head[2:4], "little")
    present = int.from_bytes(head[4:8], "little")
    offsets = {}
    offset = len(head)
    for bit, (alignment, size) in enumerate(_FIELDS):
        if present >> bit & 1:
            offsets[bit] = offset = offset + -offset % alignment
            offset += size
    if head[0] != 0 or head[-1] & 0x80 or offset > length:
        raise BadFrame
    extended_at = offsets[_XCHANNEL_BIT] + 4 if _XCHANNEL_BIT in offsets else 0
    mhz_at = offsets.get(_CHANNEL_BIT, extended_at)
    return length, offsets.get(_FLAGS_BIT, 0), mhz_at, offsets.get(_SIGNAL_BIT, 0)


def _is_peer(data: bytes, start: int) -> bool:
    at = body_at(data, start) + _CAPABILITIES_AT
    return at < len(data) and not data[at] & ESS


def body_at(data: bytes, start: int) -> int:
    """Where a management frame's body begins, given where its header does."""
    return start + (28 if data[start + 1] & 0x80 else 24)  # The order bit adds an HT control field.


def _announced_mhz(data: bytes, start: int, default_mhz: int) -> int:
    """The channel that a beacon says it is on."""
    at = body_at(data, start) + _TAGS_AT
    end = len(data) - 2
    while at < end:
        tag, size = data[at], data[at + 1]
        if (tag == _DS_PARAMETERS and size == 1) or (tag == _HT_OPERATION and size == 22):
            return channel_mhz(data[at + 2]) if data[at + 2] else default_mhz
        at += size + 2
    return default_mhz


def _kind(frame_control: int) -> int | None:
    version, family, subtype = frame_control & 3, frame_control >> 2 & 3, frame_control >> 4
    if version != 0:
        return None
    if family == _MANAGEMENT:
        return _MANAGEMENT_KINDS.get(subtype, TRAFFIC)
    if family == _DATA or (family == _CONTROL and subtype in _CONTROL_WITH_TRANSMITTER):
        return TRAFFIC
    return None


_KINDS = [_kind(frame_control) for frame_control in range(256)]
