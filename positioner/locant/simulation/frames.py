"""802.11 frames with radiotap headers, as a monitor interface delivers them, in pcap form."""

import struct

PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, 127)  # 127 is radiotap.

_BROADCAST = b"\xff" * 6
_FLAGS_CHANNEL_SIGNAL = 0b101010


def beacon(access_point: str, dbm: float, mhz: int) -> bytes:
    mac = _octets(access_point)
    header = b"\x80\0\0\0" + _BROADCAST + mac + mac + b"\0\0"
    body = struct.pack("<QHH", 0, 100, 1) + b"\0\x06locant"  # Timestamp, interval, ESS; SSID.
    return _radiotap(dbm, mhz) + header + body


def data_frame(station: str, access_point: str, dbm: float, mhz: int) -> bytes:
    """The null frame with which a joined phone keeps in touch."""
    addresses = _octets(access_point) + _octets(station) + _octets(access_point)
    return _radiotap(dbm, mhz) + b"\x48\x01\0\0" + addresses + b"\0\0"


def pcap_record(unix_s: float, frame: bytes) -> bytes:
    seconds, microseconds = divmod(round(unix_s * 1e6), 1_000_000)
    return struct.pack("<IIII", seconds, microseconds, len(frame), len(frame)) + frame


def _radiotap(dbm: float, mhz: int) -> bytes:
    band = 0x0080 if mhz < 3000 else 0x0100
    return struct.pack("<BxHIBxHHb", 0, 15, _FLAGS_CHANNEL_SIGNAL, 0, mhz, band, round(dbm))


def _octets(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))
