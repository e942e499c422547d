"""Seeded faults against the real collector, broker and positioner. It needs root.

Everything runs in network and mount namespaces of its own. The simulated air is a clock: the
device goes round a ring of rooms, one a second, so a position tells when it was heard.
`python -m tests.bench.faults 20 7` runs 20 faults from seed 7.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict, deque
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from locant import LocantError, Scans
from locant.simulation.frames import beacon
from locant.storage.site import Site
from tests.collector.tap import Tap, set_link
from tests.support import LOCANT, Mosquitto, program, wait_for

SECONDS = 60  # The air repeats after this long.
WINDOWS, POSITIONS = "locant/home/collectors/cart/window", "locant/home/devices/cart/position"
ADDRESSES = {"collector": "127.0.0.2", "positioner": "127.0.0.3"}
STALE_S = 5 + 2  # The positioner's limit, and the two seconds that a window can touch.
MISDATED_S = 2.5

# The real collector, with a wall clock that is off by what a file says.
SKEWED_COLLECTOR = """
import pathlib, sys, time
offset, real = pathlib.Path(sys.argv.pop(1)), time.time
time.time = lambda: real() + float(offset.read_text() or 0)
from locant_collector.cli import main
main()
"""


def air(time_s):
    near = range(int(time_s) - 3, int(time_s) + 5)
    return {f"02:00:00:00:00:{n % SECONDS:02x}": -40 - 10 * abs(time_s - n) for n in near}


def run(*command):
    subprocess.run([program(command[0]), *map(str, command[1:])], check=True)


class Rig:
    def __init__(self, folder, stack, chance):
        self.folder, self.chance, self.processes = folder, chance, {}
        self.disk, self.offset = folder / "disk", folder / "offset"
        self.disk.mkdir()
        self.offset.write_text("0")
        run("mount", "-t", "tmpfs", "-o", "size=64m", "disk", self.disk)
        stack.callback(run, "umount", "--lazy", self.disk)
        self.site = Site(self.disk / "site.locant", create=True)
        seconds = [second for second in range(SECONDS) for _ in range(5)]
        noisy = [
            {mac: chance.gauss(dbm, 2) for mac, dbm in air(each + chance.random()).items()}
            for each in seconds
        ]
        survey = Scans.from_dicts(noisy, room=list(map(str, seconds)))
        self.site.surveys.import_runs([("clock", "mobile", survey)])

        set_link("lo", "up")
        listeners = [f"listener 1883 {address}" for address in ADDRESSES.values()]
        listeners.append(f"listener 0 {folder}/observer")  # No network cut touches this one.
        self.broker = stack.enter_context(
            Mosquitto(folder, "\n".join([*listeners, "allow_anonymous true"]))
        )
        self.positions, self.windows = [], deque(maxlen=30)
        self.observer = Client(CallbackAPIVersion.VERSION2, transport="unix")
        self.observer.reconnect_delay_set(0.1, 0.1)
        self.observer.on_connect = lambda client, *_: client.subscribe(
            [(WINDOWS, 0), (POSITIONS, 0)]
        )
        self.observer.on_message = self._observe
        self.observer.connect(f"{folder}/observer")
        self.observer.loop_start()
        stack.callback(self.observer.loop_stop)

        self.log = stack.enter_context((folder / "log").open("w"))
        stop = threading.Event()
        threading.Thread(target=self._transmit, args=(Tap(), stop), daemon=True).start()
        stack.callback(stop.set)
        stack.callback(lambda: [self.kill(name) for name in self.processes])
        self.start("positioner")
        self.start("collector")

    def start(self, name):
        command = {
            "positioner": [LOCANT, "serve", self.site.path, "--no-track", "--http", "off"],
            "collector": [
                sys.executable,
                "-c",
                SKEWED_COLLECTOR,
                self.offset,
                "run",
                "--name=cart",
            ],
        }[name] + ["--broker", f"mqtt://{ADDRESSES[name]}"]
        command += ["--interface", Tap.name] if name == "collector" else []
        self.processes[name] = subprocess.Popen(command, stderr=self.log)

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def survey(self, room):
        command = [LOCANT, "survey", "record", self.site.path, "--device=surveyor", "--room", room]
        return subprocess.Popen(
            [*command, "--broker", self.broker.url],
            stdout=self.log,
            stderr=subprocess.PIPE,
            text=True,
        )

    def _observe(self, _client, _data, message):
        if message.topic == WINDOWS:
            self.windows.append(message.payload)
        elif not message.retain and (position := json.loads(message.payload))["room"]:
            now_s = time.time()
            heard_s = now_s - (now_s - int(position["room"])) % SECONDS  # That second's start.
            self.positions.append(
                (now_s, heard_s, datetime.fromisoformat(position["time"]).timestamp())
            )

    def _transmit(self, tap, stop):
        surveyor = json.dumps({"rss_dbm": {"elsewhere": -50}})
        while not stop.wait(0.2):
            for mac, dbm in air(time.time()).items():
                tap.write(beacon(mac, dbm, 2412))
            self.observer.publish("locant/home/collectors/surveyor/window", surveyor)


def broker_killed(rig, seconds):
    rig.broker.kill()
    time.sleep(seconds)
    rig.broker.start()


def stalled(process, seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)


def broker_stalled(rig, seconds):
    stalled(rig.broker.process, seconds)


def positioner_stalled(rig, seconds):
    stalled(rig.processes["positioner"], seconds)


def network_cut(rig, seconds):
    addresses = rig.chance.sample(list(ADDRESSES.values()), rig.chance.choice([1, 2]))
    for change, wait_s in (("add", seconds), ("del", 0)):
        for address in addresses:
            run("ip", "route", change, "blackhole", address, "table", "local")
        time.sleep(wait_s)


def killed(rig, name, seconds):
    rig.kill(name)
    time.sleep(seconds / 3)
    rig.start(name)


def positioner_killed(rig, seconds):
    killed(rig, "positioner", seconds)


def collector_killed(rig, seconds):
    killed(rig, "collector", seconds)


def clock_jumping(rig, seconds):
    for _ in range(3):  # It stays off afterwards.
        rig.offset.write_text(str(rig.chance.uniform(-5, 5) * 86_400))
        time.sleep(seconds / 9)


def windows_repeated_and_reordered(rig, seconds):
    for window in rig.chance.choices(list(rig.windows), k=30):
        rig.observer.publish(WINDOWS, window)
        time.sleep(seconds / 90)


def disk_full(rig, seconds):
    with suppress(OSError):
        (rig.disk / "filler").write_bytes(bytes(64 << 20))
    time.sleep(seconds / 3)
    (rig.disk / "filler").unlink()


def site_file_damaged(rig, seconds):
    """The fault ends when the backup is put back."""
    with rig.site._database.writing():  # The lock makes the backup whole.
        backup = rig.site.path.read_bytes()
    start = rig.chance.choice([0, 100, rig.chance.randrange(len(backup))])
    with rig.site.path.open("r+b") as file:
        file.seek(start)
        file.write(rig.chance.randbytes(8192))
    with suppress(LocantError):  # An edit makes the positioner read it again.
        rig.site.surveys.relabel(1, floor=str(start))
    time.sleep(seconds / 3)
    (restored := rig.disk / "restored").write_bytes(backup)
    restored.replace(rig.site.path)


FAULTS = [
    *(broker_killed, broker_stalled, network_cut, positioner_killed, positioner_stalled),
    *(
        collector_killed,
        clock_jumping,
        windows_repeated_and_reordered,
        disk_full,
        site_file_damaged,
    ),
]


def trial(rig, fault, room):
    """One fault in the middle of a survey, which is then killed too."""
    with rig.survey(room) as survey:
        said = next(line for line in survey.stderr if "scans saved" in line or "Error" in line)
        if fault is site_file_damaged:  # Restoring a backup undoes whatever came after it.
            survey.kill()
        started_s, first = time.time(), len(rig.positions)
        fault(rig, rig.chance.uniform(1, 13))
        ended_s = time.time()
        with suppress(AssertionError):
            wait_for(
                lambda: rig.positions[-1][1] >= ended_s - 1 and rig.positions[-1][0] > ended_s, 30
            )
        resumed_s = time.time() - ended_s
        survey.kill()
        said += survey.stderr.read()
    rig.log.write(said)
    stale = sum(
        abs(dated_s - heard_s - 1) > MISDATED_S
        or (heard_s > started_s and at_s - heard_s > STALE_S)
        for at_s, heard_s, dated_s in rig.positions[first:]
    )
    return resumed_s, stale, max(map(int, re.findall(r"(\d+) scans saved", said)), default=0)


def campaign(count, seed):
    chance, results, acknowledged = random.Random(seed), defaultdict(list), {}
    faults = (FAULTS * count)[:count]
    chance.shuffle(faults)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        rig = Rig(Path(folder), stack, chance)
        wait_for(lambda: rig.positions, 60)
        for number, fault in enumerate(faults):
            room = f"survey {number}"
            resumed_s, stale, acknowledged[room] = trial(rig, fault, room)
            stored = {each.room: each.scans for each in rig.site.surveys.runs()}
            lost = sum(max(scans - stored.get(room, 0), 0) for room, scans in acknowledged.items())
            results[fault.__name__].append((resumed_s, stale, lost))
            ended = {
                name: each.returncode
                for name, each in rig.processes.items()
                if each.poll() is not None
            }
            print(fault.__name__, results[fault.__name__][-1], ended or "", file=sys.stderr)
        rig.site.survey("mobile")  # Checks every stored scan.
        rig.log.flush()
        log = (Path(folder) / "log").read_text()
    tracebacks = log.count("Traceback")
    print(log, file=sys.stderr)
    print(
        "| Fault | Runs | Slowest to resume | Stale positions | Scans lost |\n|---|--:|--:|--:|--:|"
    )
    for name, rows in sorted(results.items()):
        resumed_s, stale, lost = zip(*rows, strict=True)
        figures = f"{len(rows)} | {max(resumed_s):.1f} s | {sum(stale)} | {max(lost)}"
        print(f"| {name.replace('_', ' ').capitalize()} | {figures} |")
    scans = sum(acknowledged.values())
    print(
        f"\n{len(rig.positions):,} positions, {scans:,} acknowledged scans, {tracebacks} tracebacks"
    )


def main(count=100, seed=0):
    if os.geteuid():
        sys.exit("The fault run needs root, for its namespaces.")
    inside = f"from tests.bench.faults import campaign; campaign({count}, {seed})"
    run("unshare", "--net", "--mount", sys.executable, "-c", inside)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
