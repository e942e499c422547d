"""Hand-built frames and captures."""

import struct

from locant_common.messages import Window, decode

AP, OTHER_AP, FAR_AP = "02:00:00:00:01:01", "02:00:00:00:01:02", "02:00:00:00:01:03"
PHONE = "02:00:00:00:00:a1"
START_S = 1_798_882_200  # 2027-01-02T09:30:00Z


def address(mac):
    return bytes.fromhex(mac.replace(":", ""))


def stranger(number):
    return (b"\x06\x00" + number.to_bytes(4, "big")).hex(":")


def header(control, mac):
    return bytes((control, 0, 0, 0)) + b"\xff" * 6 + address(mac) * 2 + bytes(2)


def frame(control, mac, dbm, mhz, body=b"", flags=0):
    radiotap = struct.pack("<BxHIBxHHb", 0, 15, 0b101010, flags, mhz, 0, dbm)
    return radiotap + header(control, mac) + body


def beacon(mac=AP, dbm=-60, mhz=2412, channel=None, **options):
    tags = b"\x00\x06secret" + (bytes((3, 1, channel)) if channel else b"")
    return frame(0x80, mac, dbm, mhz, bytes(12) + tags, **options)


def data(mac=PHONE, dbm=-50, mhz=2412):
    return frame(0x08, mac, dbm, mhz, b"payload")


def probe(mac=PHONE, dbm=-50, mhz=2412):
    return frame(0x40, mac, dbm, mhz)


def element(tag, value, fragment_tag=242):
    """As Linux writes one: what does not fit in 255 bytes follows in fragments."""
    rest = element(fragment_tag, value[255:], fragment_tag) if len(value) > 255 else b""
    return bytes((tag, len(value[:255]))) + value[:255] + rest


def multi_link_request(mld_mac, sender, *other_links, again=False, profile_bytes=20, mhz=2412):
    """A Wi-Fi 7 device's association request, laid out as by ieee80211_assoc_add_ml_elem()."""
    profiles = b"".join(
        element(0, struct.pack("<HB", 0x30 | n, 7) + address(mac) + bytes(profile_bytes), 254)
        for n, mac in enumerate(other_links, 1)
    )
    common = struct.pack("<BHB", 107, 0x0100, 9) + address(mld_mac) + bytes(2)
    fixed = struct.pack("<HH", 0x1111, 10) + (address(AP) if again else b"")
    body = fixed + element(0, b"secret") + element(255, common + profiles) + element(221, bytes(7))
    return frame(0x20 if again else 0x00, sender, -50, mhz, body)


def multi_link_authentication(mld_mac, sender):
    """An SAE commit, with the element that wpa_supplicant appends."""
    commit = struct.pack("<4H", 3, 1, 126, 19) + bytes(range(96))
    return frame(0xB0, sender, -50, 2412, commit + element(255, b"k\0\0\x07" + address(mld_mac)))


def records(timed_frames):
    """pcap records of (seconds from START_S, frame) pairs."""
    return b"".join(
        struct.pack("<4I", *divmod(START_S * 10**6 + round(at_s * 1e6), 10**6), len(raw), len(raw))
        + raw
        for at_s, raw in timed_frames
    )


def pcap(timed_frames, link_type=127):
    return struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type) + records(timed_frames)


def pcapng(timed_frames, link_type=127):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    blocks = [
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack("<HxxI", link_type, 65535)),
    ]
    for at_s, raw in timed_frames:
        high, low = divmod(START_S * 10**6 + round(at_s * 1e6), 2**32)
        blocks.append(block(6, struct.pack("<5I", 0, high, low, len(raw), len(raw)) + raw))
    return b"".join(blocks)


def windows(lines):
    return [decode(line, Window) for line in lines.splitlines()]
