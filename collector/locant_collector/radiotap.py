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
_TAGS_AT = 12  # In the body of a beacon or a probe response.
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
        control = data[start]
        kind = _KINDS[control]
        if kind is None:
            return None
    except IndexError:
        raise BadFrame from None
    sender = data[start + 10 : start + 16]
    dbm = _DBM[data[signal_at]]
    if dbm is None or len(sender) < 6:
        raise BadFrame
    mhz = data[mhz_at] + 256 * data[mhz_at + 1] if mhz_at else 0
    if kind == BEACON:
        return sender, dbm, mhz, _kind_of_beacon(data, start, mhz)
    if control & 4:  # In a control frame, the group bit signals bandwidth.
        sender = bytes((sender[0] & 0xFE,)) + sender[1:]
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


def body_at(data: bytes, start: int) -> int:
    """Where a management frame's body begins, given where its header does."""
    return start + (28 if data[start + 1] & 0x80 else 24)  # The order bit adds an HT control field.


def _kind_of_beacon(data: bytes, start: int, mhz: int) -> int:
    """Whether a beacon or probe response is an access point's, on the channel that it names."""
    at, end = body_at(data, start) + _TAGS_AT, len(data) - 2
    # The two bytes of capabilities come just before the tags.
    if data[start] == _PROBE_RESPONSE and at <= end + 3 and not data[at - 2] & ESS:
        return PEER_RESPONSE
    if 0 < mhz < FIRST_6_GHZ_MHZ:
        while at < end:
            size = data[at + 1]
            if size == _CHANNEL_TAG_SIZES[data[at]]:
                number = data[at + 2]
                return LEAKED_BEACON if number and _CHANNEL_MHZ[number] != mhz else BEACON
            at += size + 2
    return BEACON


def _kind(frame_control: int) -> int | None:
    version, family, subtype = frame_control & 3, frame_control >> 2 & 3, frame_control >> 4
    if version != 0:
        return None
    if family == _MANAGEMENT:
        return _MANAGEMENT_KINDS.get(subtype, TRAFFIC)
    if family == _DATA or (family == _CONTROL and subtype in _CONTROL_WITH_TRANSMITTER):
        return TRAFFIC
    return None


# What each value of a byte means. Looking it up is quicker than working it out for every frame.
_KINDS = [_kind(frame_control) for frame_control in range(256)]
_CHANNEL_MHZ = [channel_mhz(number) for number in range(256)]
_CHANNEL_TAG_SIZES = [{_DS_PARAMETERS: 1, _HT_OPERATION: 22}.get(tag, -1) for tag in range(256)]
# A signed byte. So 0, which drivers give for "unknown", falls out of range.
_DBM = [dbm if WEAKEST_DBM <= dbm < STRONGEST_DBM else None for dbm in range(-256, 0)]
