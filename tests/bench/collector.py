"""The collector's speed beside scapy and tshark, and its cost when live. Needs root."""

import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from locant_collector.capture import read_capture
from locant_collector.radiotap import BEACON, BadFrame, parse
from tests.collector.frames import PHONE, beacon, data, pcap, pcapng, stranger
from tests.collector.tap import Tap, namespace, resident_mb
from tests.support import COLLECTOR, SHARED, Mosquitto, free_port, program, running

FRAMES = 400_000
SCAPY_FRAMES = 5000  # All of them would take it minutes, and its rate does not depend on the count.
TRANSMITTERS = 300
REPEATS = 3
LIVE_S = 10
SNIFF = """
import sys, time
from scapy.layers.dot11 import Dot11
from scapy.sendrecv import sniff
def read(frame):
    frame.dBm_AntSignal, frame[Dot11].addr2
start_s = time.process_time()
sniff(offline=sys.argv[1], count=int(sys.argv[2]), store=False, prn=read)
print(time.process_time() - start_s)
"""
RUN = (COLLECTOR, "run", "--interface", "mon0", "--name", "bench")


def air():
    """Real frames if the public captures are here, and made-up ones otherwise."""
    real = SHARED / "captures" / "linux-2g-long.pcapng"
    if real.exists():
        return real.name, [frame for _, frame in read_capture(str(real))]
    rng = random.Random(1)
    kinds = [beacon, beacon, data]
    return "made-up frames", [rng.choice(kinds)(stranger(rng.randrange(50))) for _ in range(9999)]


def short_beacons():
    """tshark's best case and our worst: little to dissect, and many sources in every window."""
    rng = random.Random(1)
    senders = (rng.randrange(TRANSMITTERS) for _ in range(FRAMES))
    return [
        beacon(stranger(n), rng.randrange(-90, -30), 2412 + n % 3 * 25, channel=1 + n % 3 * 5)
        for n in senders
    ]


def times_s(*command):
    """The CPU time and the wall time of a command."""

    def spent_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s, started_s = spent_s(), time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return spent_s() - before_s, time.monotonic() - started_s


def offline(folder, inputs):
    print("| Input | Format | locant, frames/s | scapy `sniff` | tshark | tshark, by wall time |")
    print("|---|---|--:|--:|--:|--:|")
    fields = ["-T", "fields", "-e", "wlan.ta", "-e", "radiotap.dbm_antsignal"]
    for (name, frames), build in itertools.product(inputs.items(), (pcap, pcapng)):
        path = folder / build.__name__
        path.write_bytes(build((n / 1000, frames[n % len(frames)]) for n in range(FRAMES)))
        sniff = [sys.executable, "-c", SNIFF, path, str(SCAPY_FRAMES)]
        rounds = [
            (
                *times_s(COLLECTOR, "replay", path, "--speed", "0"),
                *times_s(program("tshark"), "-n", "-r", path, *fields),
                float(subprocess.check_output(sniff, stderr=subprocess.DEVNULL)),
            )
            for _ in range(REPEATS)
        ]
        ours_s, our_wall_s, tshark_s, tshark_wall_s, scapy_s = map(
            median, zip(*rounds, strict=True)
        )
        ours, scapy, tshark = FRAMES / ours_s, SCAPY_FRAMES / scapy_s, FRAMES / tshark_s
        print(
            f"| {name} | {build.__name__} | {ours:,.0f} | {scapy:,.0f} ({ours / scapy:.0f}x) "
            f"| {tshark:,.0f} ({ours / tshark:.1f}x) | {tshark_wall_s / our_wall_s:.1f}x |"
        )


def process_cpu_s(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def live(folder, tap, frames):
    print("\n| Offered, frames/s | Sent | Lost | Share of a core | Peak resident, MB |")
    print("|--:|--:|--:|--:|--:|")
    counted = [frame for frame in frames if is_counted(frame)]
    for per_s in (2000, 30_000):
        with Mosquitto(folder) as broker:
            peer = broker.client("locant/home/collectors/bench/window")
            with running(*RUN, "--broker", broker.url, stderr=subprocess.DEVNULL) as process:
                while peer.messages.empty():
                    tap.write(data())
                    time.sleep(0.1)
                sent = per_s * LIVE_S
                before_s = process_cpu_s(process.pid)
                rate = tap.stream(itertools.islice(itertools.cycle(counted), sent), per_s)
                share = (process_cpu_s(process.pid) - before_s) / (sent / rate)
                time.sleep(2.5)
                peak_mb = resident_mb(process.pid, "VmHWM")
            windows = [json.loads(message.payload) for message in peer.messages.queue]
            lost = sent - sum(sum(window["frames"].values()) for window in windows)
            print(f"| {rate:,.0f} | {sent:,} | {lost} | {share:.1%} | {peak_mb:.0f} |")


def is_counted(frame):
    """Beacons: the dearest frames to read, and each one must turn up in a window."""
    with suppress(BadFrame):
        return (parse(frame) or (None,))[-1] == BEACON


def memory(tap):
    print("\n| Broker down, 100,000 MACs: resident MB after | 0 | 0.5 M | 1 M | 2 M frames |")
    print("|---|--:|--:|--:|--:|")
    crowd = [(beacon if n % 2 else data)(stranger(n)) for n in range(100_000)]
    down = "--broker", f"mqtt://127.0.0.1:{free_port()}", "--window", 0.2
    for mode, options in (("mobile", ()), ("fixed", ("--mac", PHONE))):
        with running(*RUN, *down, "--mode", mode, *options, stderr=subprocess.PIPE) as process:
            while b"No broker" not in process.stderr.readline():
                assert process.poll() is None
            sizes_mb = []
            for rounds in (0, 5, 5, 10):
                tap.stream(crowd * rounds, 50_000)
                sizes_mb.append(f"{resident_mb(process.pid):.1f}")
        print(f"| {mode} | {' | '.join(sizes_mb)} |")


def start_up():
    commands = [(COLLECTOR, "--help"), (sys.executable, "-c", "import click")]
    rounds = [[times_s(*command)[0] for command in commands] for _ in range(15)]
    ours_s, click_s = map(median, zip(*rounds, strict=True))
    print("\n| `--help`, ms | `import click`, ms | Ratio |\n|--:|--:|--:|")
    print(f"| {ours_s * 1000:.0f} | {click_s * 1000:.0f} | {ours_s / click_s:.1f}x |")


def main():
    name, frames = air()
    print(f"{FRAMES:,} frames; by CPU time, unless it says otherwise.\n")
    with tempfile.TemporaryDirectory() as folder:
        offline(Path(folder), {name: frames, "short beacons": short_beacons()})
        with namespace():
            tap = Tap()
            live(Path(folder), tap, frames)
            memory(tap)
            tap.unplug()
    start_up()


if __name__ == "__main__":
    main()
