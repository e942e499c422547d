import random
import struct
import subprocess

import pytest
from scapy.layers.dot11 import Dot11, RadioTap

from locant_collector.radiotap import BEACON, LEAKED_BEACON, PROBE, TRAFFIC, BadFrame, parse
from tests.collector.frames import AP, PHONE, address, beacon, data, frame, header, probe
from tests.support import COLLECTOR, shared

CAPTURES = [
    "esp32-probe-requests.pcap",
    "linux-2g-long.pcapng",
    "linux-3-chains-own-tx.pcap",
    "linux-6g.pcapng",
    "linux-lock-quality.pcap",
    "macos-bad-fcs.pcap",
    "macos-bandwidth-ta.pcap",
    "macos-vendor-namespace.pcapng",
    "macos-vht.pcap",
]
CHAINS = (
    struct.pack("<BxHIII", 0, 35, 0xA000002B, 0xA0000820, 0x00000820)
    + struct.pack("<QBxHHbbBbB", 7, 0, 5180, 0, -60, -63, 0, -66, 1)
    + header(0x08, PHONE)
)


@pytest.mark.parametrize("name", CAPTURES)
def test_listen_gives_tsharks_answer_for_real_captures(name):
    capture = shared("captures", name)
    listed = subprocess.check_output([COLLECTOR, "listen", "--csv", capture], text=True)
    assert listed == capture.with_suffix(".expected.csv").read_text()


def test_the_combined_signal_wins_over_each_antennas():
    assert parse(CHAINS) == (address(PHONE), -60, 5180, TRAFFIC)


def test_any_mix_of_fields_reads_as_scapy_wrote_it():
    rng = random.Random(1)
    optional = ["TSFT", "Flags", "Rate", "Channel", "dBm_AntNoise", "Lock_Quality", "Antenna"]
    for _ in range(200):
        present = ["dBm_AntSignal", *rng.sample(optional, rng.randrange(len(optional)))]
        dbm = rng.randrange(-127, 0)
        radiotap = RadioTap(present="+".join(present), dBm_AntSignal=dbm, ChannelFrequency=2437)
        raw = bytes(radiotap / Dot11(type=2, addr2=PHONE))
        assert parse(raw) == (address(PHONE), dbm, 2437 if "Channel" in present else 0, TRAFFIC)


def test_the_extended_channel_field_stands_in_for_the_plain_one():
    radiotap = struct.pack("<BxHIb3xIHBB", 0, 20, 1 << 5 | 1 << 18, -70, 0, 5745, 149, 0)
    assert parse(radiotap + header(0x08, PHONE))[1:3] == (-70, 5745)


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        (beacon(mhz=2437, channel=6), BEACON),
        (beacon(mhz=2484, channel=14), BEACON),
        (beacon(mhz=2432, channel=6), LEAKED_BEACON),
        (beacon(mhz=5200) + bytes((61, 22, 36)) + bytes(21), LEAKED_BEACON),
        (beacon(mhz=5180) + bytes((61, 22, 36)) + bytes(21), BEACON),
        (beacon(mhz=5975, channel=5), BEACON),
        (probe(), PROBE),
        (data(), TRAFFIC),
    ],
)
def test_kinds(raw, kind):
    assert parse(raw)[3] == kind


def test_frames_with_a_bad_checksum_or_no_transmitter_are_passed_over():
    assert parse(beacon(flags=0x40)) is None
    assert parse(frame(0xD4, AP, -60, 2412)[:25]) is None  # An acknowledgement.


@pytest.mark.parametrize(
    "raw", [beacon(dbm=0), beacon(dbm=19), beacon(dbm=-128), b"", beacon()[:28], b"\xff" * 999]
)
def test_impossible_signals_and_broken_headers_are_refused(raw):
    with pytest.raises(BadFrame):
        parse(raw)


def test_fuzzed_frames_give_a_sound_reading_or_none():
    rng = random.Random(2)
    seeds = [CHAINS, beacon(channel=1), data(), probe(), frame(0xB4, PHONE, -50, 5180)]
    outcomes = {"read": 0, "refused": 0}
    for _ in range(100_000):
        raw = bytearray(rng.choice(seeds))
        for _ in range(rng.randrange(4)):
            raw[rng.randrange(len(raw))] = rng.choice([0, 0x80, 0xFF, rng.randrange(256)])
        try:
            result = parse(bytes(raw[: rng.randrange(3 * len(raw))]))
        except BadFrame:
            outcomes["refused"] += 1
            continue
        if result:
            outcomes["read"] += 1
            assert len(result[0]) == 6
            assert -127 <= result[1] < 0
    assert min(outcomes.values()) > 10_000
