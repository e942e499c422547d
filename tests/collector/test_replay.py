import gzip
import json
import random
import struct
import subprocess
import sys
import time

import pytest

from locant_collector.capture import CaptureError, read_capture
from locant_collector.pcap import frames_in
from locant_common.messages import Window, decode
from tests.collector.frames import (
    AP,
    OTHER_AP,
    PHONE,
    beacon,
    data,
    pcap,
    pcapng,
    records,
    stranger,
    windows,
)
from tests.support import COLLECTOR, free_port, program, running, shared

THREE_SECONDS = [(n / 10 + 0.05, beacon(dbm=-50 - n // 10)) for n in range(26)]


def replay(capture, *options):
    command = [COLLECTOR, "replay", "-", *map(str, options)]
    done = subprocess.run(command, input=capture, capture_output=True, check=False)
    assert b"Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(
    "capture",
    [pcap(THREE_SECONDS), pcapng(THREE_SECONDS), gzip.compress(pcap(THREE_SECONDS))],
    ids=["pcap", "pcapng", "gzip"],
)
def test_windows_follow_the_captures_clock_and_the_last_short_one_is_sent(capture):
    sent = windows(replay(capture).stdout)
    assert [(w.seq, w.rss_dbm[AP], w.frames[AP], w.duration_s, w.time[11:]) for w in sent] == [
        (0, -50, 10, 1.0, "09:30:01.000Z"),
        (1, -51, 10, 1.0, "09:30:02.000Z"),
        (2, -52, 6, 0.55, "09:30:02.550Z"),
    ]


def test_a_capture_that_starts_late_in_a_second_has_a_whole_first_window():
    sent = windows(replay(pcap((at_s + 0.9, raw) for at_s, raw in THREE_SECONDS)).stdout)
    assert [window.frames[AP] for window in sent] == [10, 10, 6]


def test_gaps_and_clock_steps_make_no_windows_of_their_own():
    times_s = [0.1, 0.2, 3 * 86400.0, 3 * 86400.0 - 0.01, -9000.0, -8999.0]
    sent = windows(replay(pcap((at_s, beacon()) for at_s in times_s)).stdout)
    assert [window.frames[AP] for window in sent] == [2, 2, 1, 1]


def test_only_frames_or_the_user_can_say_where_a_capture_listened():
    capture = pcap([(0, beacon()), (0.1, beacon(OTHER_AP, mhz=2437)), (1, beacon())])
    proven = windows(replay(capture).stdout)[1]
    assert (proven.frequencies_mhz, proven.rss_dbm[OTHER_AP]) == ([2412], None)
    told = windows(replay(capture, "--channel", 1, "--channel", 2437).stdout)[1]
    assert (told.frequencies_mhz, told.rss_dbm[OTHER_AP]) == ([2412, 2437], -100)


def test_speed_paces_the_windows():
    start_s = time.monotonic()
    assert len(windows(replay(pcap(THREE_SECONDS), "--speed", 2).stdout)) == 3
    assert time.monotonic() - start_s >= 1.25


def test_a_pipe_that_pauses_gets_its_window_without_waiting_for_more():
    with running(COLLECTOR, "replay", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for chunk, dbm in (
            (pcap([(0.4, beacon())]), -60),
            (records([(1.9, beacon(dbm=-70))]), -70),
        ):
            child.stdin.write(chunk)
            child.stdin.flush()
            assert decode(child.stdout.readline(), Window).rss_dbm == {AP: dbm}


def test_a_real_6_ghz_capture_names_its_channel():
    capture = shared("captures", "linux-6g.pcapng")
    [window] = windows(replay(capture.read_bytes()).stdout)
    assert window.frequencies_mhz == [6775]


@pytest.mark.parametrize(
    ("capture", "cause", "count"),
    [
        (pcap(THREE_SECONDS)[:-5], b"cut short", 3),
        (pcapng(THREE_SECONDS)[:-5], b"cut short", 3),
        (gzip.compress(pcap(THREE_SECONDS))[:-4], b"cut short", 3),
        (pcap(THREE_SECONDS, link_type=105), b"no radiotap", 0),
        (pcapng(THREE_SECONDS, link_type=1), b"no radiotap", 0),
        (pcap([(0, beacon(dbm=0))]), b"no frame with a signal", 0),
        (b"mac,rss\n", b"not a pcap", 0),
        (b"", b"not a pcap", 0),
    ],
    ids=range(8),
)
def test_a_bad_capture_gives_what_it_holds_and_a_clear_error(capture, cause, count):
    done = replay(capture)
    assert (done.returncode, len(windows(done.stdout))) == (1, count)
    assert cause in done.stderr


@pytest.mark.parametrize("build", [pcap, pcapng])
def test_a_cut_inside_any_record_is_noticed(tmp_path, build):
    whole, path = build(THREE_SECONDS[:2]), tmp_path / "cut"
    for size in range(len(build(THREE_SECONDS[:1])) + 1, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(CaptureError):
            list(read_capture(str(path)))


@pytest.mark.parametrize("build", [pcap, pcapng, lambda frames: gzip.compress(pcap(frames))])
def test_fuzzed_captures_raise_only_our_own_error(tmp_path, build):
    rng, path, refused = random.Random(3), tmp_path / "fuzzed", 0
    for _ in range(1000):
        capture = bytearray(build(THREE_SECONDS[:3]))
        for _ in range(3):
            capture[rng.randrange(len(capture))] = rng.choice([0, 0xFF, rng.randrange(256)])
        path.write_bytes(capture)
        try:
            assert all(time_us >= 0 for time_us, _ in read_capture(str(path)))
        except CaptureError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("kind", ["pcap", "nsecpcap", "pcapng"])
def test_real_captures_read_as_tshark_reads_them(tmp_path, kind):
    """The pcapng has two interfaces, one of which counts nanoseconds."""
    nano, path = tmp_path / "nano", tmp_path / kind
    real = shared("captures", "macos-vht.pcap"), shared("captures", "linux-6g.pcapng")
    subprocess.run([program("editcap"), "-F", "nsecpcap", real[0], nano], check=True)
    subprocess.run([program("mergecap"), "-F", kind, "-w", path, nano, real[1]], check=True)
    fields = "-T", "fields", "-e", "frame.time_epoch", "-e", "frame.cap_len"
    listed = subprocess.check_output([program("tshark"), "-r", path, *fields], text=True)
    rows = map(str.split, listed.replace(".", "").splitlines())
    expected = [(int(time_ns) // 1000, int(size)) for time_ns, size in rows]
    assert [(time_us, len(raw)) for time_us, raw in read_capture(str(path))] == expected
    assert len(expected) == 67


@pytest.mark.parametrize("order", "<>")
def test_every_kind_of_packet_block_is_read_in_either_byte_order_and_in_any_pieces(order):
    def block(kind, layout, *values):
        body = struct.pack(order + layout, *values)
        length = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + length + body + length

    section = (
        block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)
        + block(1, "HxxIHHB3x", 127, 0, 9, 1, 0x81)  # It counts half seconds.
        + block(1, "HxxI", 1, 0)
        + block(6, "5I4s", 0, 0, 3, 3, 3, b"new")
        + block(6, "5I8s", 1, 0, 0, 8, 8, b"Ethernet")
        + block(5, "3I", 0, 0, 0)
        + block(2, "HH4I4s", 0, 7, 0, 4, 3, 3, b"old")
        + block(3, "I8s", 6, b"simple")
    )
    old = struct.pack(f"{order}IHH8I3s", 0xA1B2C3D4, 2, 4, 0, 0, 99, 127, 1, 5, 3, 3, b"one")
    for capture, expected in (
        (pcapng([]) + section, [(1_500_000, b"new"), (2_000_000, b"old"), (2_000_000, b"simple")]),
        (old, [(1_000_005, b"one")]),
    ):
        for size in (1, 7, 999):
            pieces = (capture[at : at + size] for at in range(0, len(capture), size))
            assert list(frames_in(pieces)) == expected


def test_flat_out_nothing_is_lost_on_the_way_to_a_broker(mosquitto):
    peer = mosquitto.client("locant/home/collectors/cart/window")
    capture = pcap((second, beacon()) for second in range(900))
    assert replay(capture, "--broker", mosquitto.url, "--name", "cart").returncode == 0
    assert [decode(peer.next().payload, Window).seq for _ in range(900)] == list(range(900))


def test_fixed_mode_takes_the_retained_list_first_and_names_nobody_else(mosquitto):
    peer = mosquitto.client("locant/home/collectors/#")
    peer.publish("locant/home/listen", json.dumps({"macs": [PHONE.upper()]}), retain=True)
    capture = pcap([(0, data()), (0.1, data(stranger(1))), (1, beacon(stranger(2)))])
    done = replay(capture, "--broker", mosquitto.url, "--mode", "fixed")
    sent = [peer.next()]
    while b"offline" not in sent[-1].payload:
        sent.append(peer.next())
    readings = [json.loads(one.payload)["rss_dbm"] for one in sent if one.topic.endswith("window")]
    assert readings == [{PHONE: -50}, {}]
    assert b"06:00:" not in done.stderr + b"".join(one.payload for one in sent)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--mode fixed --source scan", b"never hears"),
        ("--mode fixed", b"Add --mac"),
        ("--mode fixed --mac phone", b"not a MAC"),
        (f"--mac {PHONE}", b"--mode fixed"),
        ("--window nan", b"--window"),
        ("--speed -1", b"--speed"),
        ("--channel 15", b"not a Wi-Fi channel"),
        ("--channel 37", b"6 GHz needs MHz"),
        ("--name a/b", b"cannot name"),
        (f"--broker mqtt://pi:hunter2@127.0.0.1:{free_port()}", b"Cannot use the broker"),
    ],
    ids=range(10),
)
def test_bad_settings_are_refused(options, cause):
    done = replay(pcap(THREE_SECONDS), *options.split())
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr
    assert b"hunter2" not in done.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, locant_collector.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scapy", "pyroute2", "paho", "msgspec"}.intersection(loaded)


@pytest.mark.parametrize("command", ["listen", "replay"])
def test_a_closed_input_is_explained(command):
    done = subprocess.run(["sh", "-c", '"$0" "$1" - <&-', COLLECTOR, command], capture_output=True)
    assert done.returncode == 1
    assert b"input is closed" in done.stderr
    assert b"Traceback" not in done.stderr
