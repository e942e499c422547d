"""The positioner under load through a real mosquitto, with uji's scans, beside a plain service.

`python -m tests.bench.service 60` shortens the ten-minute run to a minute.
"""

import json
import random
import sys
import time
from collections import defaultdict, deque
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from locant import read_scans, read_survey
from locant.operations.importing import import_files
from tests.bench.wire import Wire, publication
from tests.service.live import retained
from tests.support import LOCANT, Mosquitto, running, shared

DEVICES = 1000
POSITIONS = "locant/home/devices/+/position"
IN_FLIGHT = 500  # Under mosquitto's queue limit, so that nothing is dropped on the way.
JUNK = [b"", b"{", b"\xff\x00", b"[]", b'{"rss_dbm":3}', b'{"rss_dbm":{"a":"x"}}', b"[" * 5000]


class Fleet:
    """Devices that each stay at one of the test places, with 2 dB of fresh noise in each window."""

    def __init__(self):
        noise, test = random.Random(0), list(read_scans(shared("data", "uji", "test.csv.gz")))
        self._bodies = []
        for number in range(8 * DEVICES):
            scan = {
                s: min(round(noise.gauss(dbm, 2), 1), -1)
                for s, dbm in test[number % DEVICES].items()
            }
            window = {"v": 1, "mode": "mobile", "boot": "b", "age_s": 0.0, "duration_s": 1.0}
            window |= {"rss_dbm": scan, "frames": dict.fromkeys(scan, 9)}
            self._bodies.append(json.dumps(window).encode()[:-1])
        self.sent = 0

    def take(self, count):
        numbers, now_s = range(self.sent, self.sent + count), time.monotonic()
        self.sent += count
        return b"".join(
            publication(
                f"locant/home/collectors/{number % DEVICES}/window",
                b'%s,"seq":%d,"clock_s":%.3f}'
                % (self._bodies[number % len(self._bodies)], number // DEVICES, now_s),
            )
            for number in numbers
        )


def answers(wire, timeout_s):
    return [each for each in wire.receive(timeout_s) if b"unavailable" not in each[1]]


def cpu_s(process, *, children=False):
    """Its own CPU time, or that of its children that have ended."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return sum(map(int, fields[15:17] if children else fields[13:15])) / 100


def resident_mb(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def closed_loop(wire, fleet, count, between=lambda count: b""):
    """Send windows as fast as they are answered. Gives how many were."""
    sent = answered = 0
    while answered < count:
        more = min(IN_FLIGHT - (sent - answered), count - sent)
        wire.send(between(more) + fleet.take(more))
        sent += more
        started_s = time.monotonic()
        answered += len(answers(wire, 10))
        if time.monotonic() - started_s >= 10:
            break
        time.sleep(0.005)
    return answered


def rates(service, fleet):
    """Windows per second, and per second of the service's CPU time."""
    with service() as (process, wire, _):
        closed_loop(wire, fleet, 2000)
        started = (time.monotonic(), cpu_s(process))
        count = closed_loop(wire, fleet, 15_000)
        return count / (time.monotonic() - started[0]), count / (cpu_s(process) - started[1])


def paced(wire, fleet, seconds, each_turn):
    """Every device sends a window a second. Gives when each was sent and answered, if it was.

    `each_turn` is called every few milliseconds, with the seconds that have passed.
    """
    waiting, times_s = defaultdict(deque), []
    started_s, first, total = time.monotonic(), fleet.sent, seconds * DEVICES
    while len(times_s) < total and (elapsed_s := time.monotonic() - started_s) < seconds + 5:
        due = min(int(elapsed_s * DEVICES), total) - (fleet.sent - first)
        for number in range(fleet.sent, fleet.sent + due):
            waiting[number % DEVICES].append(time.monotonic())
        wire.send(fleet.take(due))
        for topic, _ in answers(wire, 0.002):
            times_s.append((waiting[int(topic.split(b"/")[3])].popleft(), time.monotonic()))
        each_turn(elapsed_s)
    return np.transpose(times_s)


def steady(service, fleet, seconds):
    memory_mb, total = [], seconds * DEVICES
    with service() as (process, wire, _):

        def note_memory(elapsed_s):
            if elapsed_s >= (len(memory_mb) + 1) * seconds / 10 - 1 and len(memory_mb) < 10:
                memory_mb.append(resident_mb(process))

        sent_s, answered_s = paced(wire, fleet, seconds, note_memory)
        latencies_s = answered_s - sent_s
        p50, p99 = np.percentile(latencies_s, [50, 99]) * 1000
        print(
            f"\n{DEVICES:,} devices at 1 Hz for {seconds} s: "
            f"{total - len(latencies_s)} of {total:,} lost; "
            f"median {p50:.0f} ms, p99 {p99:.0f} ms; resident MB by tenths: "
            + " ".join(f"{each:.0f}" for each in memory_mb)
        )


def overload(service, fleet, rate):
    with service() as (process, wire, broker):
        closed_loop(wire, fleet, DEVICES)
        started_s, first, answered = time.monotonic(), fleet.sent, 0
        while (elapsed_s := time.monotonic() - started_s) < 15:
            wire.send(fleet.take(min(int(elapsed_s * rate) - (fleet.sent - first), 2000)))
            answered += len(answers(wire, 0.005))
        ended_s = last_s = time.monotonic()
        while time.monotonic() - last_s < 6:  # Until the health message has the final counts.
            if found := answers(wire, 0.1):
                answered, last_s = answered + len(found), time.monotonic()
        (health,) = map(json.loads, retained(broker, "locant/home/health").values())
        sent = fleet.sent - first
        print(
            f"\nOverload, {sent / 15:,.0f} windows/s for 15 s: {answered:,} of {sent:,} answered, "
            f"counted as dropped {health['dropped']}; current again {last_s - ended_s:.1f} s after "
            f"the last window; {resident_mb(process):.0f} MB resident"
        )


def malformed(service, fleet, log):
    chance = random.Random(0)

    def junk(count):
        return b"".join(
            publication("locant/home/collectors/bad/window", chance.choice(JUNK))
            for _ in range(count)
        )

    with service() as (_, wire, broker):
        answered = closed_loop(wire, fleet, 100_000, junk)
        time.sleep(6)
        (health,) = map(json.loads, retained(broker, "locant/home/health").values())
    print(
        f"\n100,000 malformed messages among 100,000 good ones: {answered:,} answered, counted as "
        f"dropped {health['dropped']}, {len(log.read_text().splitlines())} lines of log"
    )


@contextmanager
def started(folder, command):
    with Mosquitto(folder) as broker, (folder / "log").open("w") as log:
        status = broker.client("locant/home/status")
        with running(*command(broker), stderr=log) as process:
            status.next(timeout_s=120)
            wire = Wire(broker.port, POSITIONS)
            with wire.socket:
                yield process, wire, broker


def positioner(site_path, *flags):
    serve = (LOCANT, "serve", site_path, "--http", "127.0.0.1:0", *flags)
    return started(site_path.parent, lambda broker: (*serve, "--broker", broker.url))


def main(seconds=600):
    with TemporaryDirectory() as name:
        folder, table = Path(name), shared("data", "uji", "survey.csv.gz")
        import_files(folder / "uji.locant", [table])
        survey = read_survey(table)
        keys = np.column_stack([survey.labels.xy_m, survey.labels.floor.astype(float)])
        places, point = np.unique(keys, axis=0, return_inverse=True)
        dense = survey.dense()
        means = [dense[point == each].mean(axis=0) for each in range(len(places))]
        np.savez(folder / "plain.npz", sources=survey.sources, means=means, xy_m=places[:, :2])

        def ours():
            return positioner(folder / "uji.locant")

        def plain():
            script = (sys.executable, "-P", Path(__file__).with_name("plain_service.py"))
            return started(folder, lambda broker: (*script, folder / "plain.npz", broker.port))

        fleet = Fleet()
        rounds = [(rates(ours, fleet), rates(plain, fleet)) for _ in range(3)]
        print("| Median of three | locant, tracking | Plain service | Ratio |\n|---|--:|--:|--:|")
        for number, what in enumerate(("Windows per second", "Windows per CPU second")):
            fast, slow = (median(each[side][number] for each in rounds) for side in (0, 1))
            print(f"| {what} | {fast:,.0f} | {slow:,.0f} | {fast / slow:.1f}x |")
        overload(ours, fleet, 2 * median(each[0][0] for each in rounds))
        malformed(ours, fleet, folder / "log")
        steady(ours, fleet, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
