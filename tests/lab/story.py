"""What the stories in the guest share: the radios around a node, and the running of cases."""

import json
import random
import sys
import time
import traceback
from functools import cached_property
from pathlib import Path

from tests.lab import air
from tests.lab.air import mac, name, sh
from tests.lab.node import Peer, mode_of, shown, succeeds, until

DONGLE, ONBOARD, PHONE, STRANGER = 0, 1, 5, 6
AP_CHANNELS = {2: 1, 3: 6, 4: 36}
# Each surveyed spot: its coordinates, and the level of each access point there.
SPOTS = {
    "kitchen": ((0, 0), (-40, -65, -78)),
    "hall": ((12, 0), (-66, -42, -64)),
    "study": ((12, 12), (-80, -63, -45)),
}
SITE_FILE = "/var/lib/locant-positioner/site.locant"
COLLECTOR, POSITIONER = "locant-collector", "locant-positioner"
PROGRESS = Path("/root/progress.json")  # Each finished case, and whether it passed.


def needed(case):
    """Later cases build on this one, so it always runs, and its failure ends the story."""
    case.is_needed = True
    return case


def slow(case):
    """This case runs only when it is asked for."""
    case.is_slow = True
    return case


class Reboot(Exception):
    """Ends a case that has passed. The next one runs after a boot."""


class Story:
    """The public methods of a subclass are its cases, in order."""

    def __init__(self):
        others = (*AP_CHANNELS, PHONE, STRANGER)
        is_first_boot = not PROGRESS.exists()
        if is_first_boot:
            air.keep_from_network_manager((DONGLE, ONBOARD, *others))
            air.switch_on(7)
            # As on a Pi's usual boot. Left to the kernel, as on later boots, the dongle is wlan0.
            for old, new in (("wlan0", "spare"), ("wlan1", "wlan0"), ("spare", "wlan1")):
                sh(f"ip link set {old} name {new} && udevadm settle")
            air.keep_from_network_manager(others)
        sh("udevadm settle")
        self.regulation_at_boot = sh("iw reg get")
        sh("iw reg set US")
        for radio in others:
            air.move_away(radio)
        for radio, channel in AP_CHANNELS.items():
            air.start_ap(radio, channel)
        self._go_to("kitchen")
        print(f"     The air is set up, {time.monotonic():.0f} s after the kernel started.")
        if is_first_boot:
            # Tied to the name, as Raspberry Pi Imager's profile is.
            sh(
                "nmcli connection add type wifi ifname wlan0 con-name uplink ssid ap2"
                " ipv4.method manual ipv4.addresses 192.0.2.2/24 ipv4.gateway 192.0.2.1"
                " ipv6.method disabled connection.autoconnect-retries 0"
            )
            self._uplink_joins()

    @cached_property
    def hub(self):
        until(lambda: succeeds("systemctl is-active locant-broker"), "the broker runs")
        return Peer("positioner", "lab-observer")

    def _uplink_joins(self):
        until(lambda: succeeds("ip address show wlan0 | grep 192.0.2.2"), "the uplink has joined")
        assert name(ONBOARD) == "wlan0"

    def _reboot_with_swapped_names(self):
        # The worst order: udev gets to the onboard radio while the dongle still has its name.
        Path("/etc/udev/rules.d/00-lab.rules").write_text(
            f'SUBSYSTEM=="net", ACTION=="add", ATTR{{address}}=="{mac(DONGLE)}",'
            ' PROGRAM=="/bin/sleep 5"\n'
        )
        raise Reboot

    def _works_with_swapped_names(self, device="cart"):
        self._uplink_joins()
        assert "wlan0: renamed from wlan1" in sh("dmesg")
        self._position_follows(device, ["hall"])
        assert (mode_of(DONGLE), mode_of(ONBOARD)) == ("monitor", "managed")

    def _write_survey(self):
        noise = random.Random(1)
        rows = [f"x,y,floor,room,{','.join(map(mac, AP_CHANNELS))}"]
        for room, ((x_m, y_m), levels) in SPOTS.items():
            for step in range(36):
                readings = ",".join(f"{level + noise.gauss(0, 2):.0f}" for level in levels)
                rows.append(f"{x_m + step % 2},{y_m + step // 2 % 2},1,{room},{readings}")
        Path("/root/survey.csv").write_text("\n".join(rows))

    def _report_memory(self):
        for unit in (COLLECTOR, POSITIONER, "locant-broker"):
            peak = Path("/sys/fs/cgroup/system.slice", f"{unit}.service/memory.peak").read_text()
            print(f"     {unit}: at most {int(peak) / 2**20:.0f} MiB, with its cached files")
        print("    ", *sh("grep -e MemTotal -e MemAvailable /proc/meminfo").split())
        assert "oom_kill 0\n" in Path("/proc/vmstat").read_text()

    def _backed_up(self, instance=""):
        """Do what the timer does at night, and return the backup."""
        timer = f"locant-backup{instance}.timer"
        assert succeeds(f"systemctl is-active {timer} && systemctl is-enabled {timer}")
        sh(f"systemctl start {shown(timer, 'Unit')}")
        (backup,) = Path(f"/var/lib/locant-backup{instance}").iterdir()
        return backup.read_bytes()

    def _settings(self):
        return sh("find /etc/locant -type f | sort | xargs sha256sum")

    def _go_to(self, room):
        self.levels = dict(zip(map(mac, AP_CHANNELS), SPOTS[room][1], strict=True))
        for radio in AP_CHANNELS:
            air.set_level(radio, self.levels[mac(radio)])

    def _position_follows(self, device, rooms=("hall", "study", "kitchen")):
        for room in rooms:
            (x_m, y_m), _ = SPOTS[room]

            def is_there(fix, room=room, x_m=x_m, y_m=y_m):
                return fix["room"] == room and abs(fix["x_m"] - x_m) + abs(fix["y_m"] - y_m) < 3

            self.hub.forget()
            self._go_to(room)
            self.hub.expect(f"devices/{device}/position", is_there)

    def _windows_flow(self):
        """Wait for a fresh window with the true level of every access point."""
        self.hub.forget()
        return self.hub.expect(
            "collectors/cart/window",
            lambda window: window["rss_dbm"] == self.levels and window["age_s"] < 5,
        )

    def _deaf_until(self, mend):
        first = len(self.hub.heard)
        self.hub.forget()
        self.hub.expect("collectors/cart/status", lambda status: status["state"] == "deaf")
        self.hub.expect("devices/cart/position", lambda fix: fix["state"] == "unavailable")
        for message in self.hub.heard[first:]:
            if message.topic.endswith("/cart/window"):
                assert set(json.loads(message.payload)["rss_dbm"].values()) != {-100}
        mend()
        self._windows_flow()
        self.hub.expect("devices/cart/position", lambda fix: fix["state"] == "located")

    def _restarts_after(self, signal):
        boot = self._windows_flow()["boot"]
        sh(f"kill -{signal} {shown(COLLECTOR, 'MainPID')}")
        self.hub.expect("collectors/cart/status", lambda status: status["state"] == "offline")
        assert self._windows_flow()["boot"] != boot


def tell(kind):
    """Run a story's cases: those with a word of the command line in their names, or the usual."""
    words = sys.argv[1:]
    cases = {
        title: case
        for title, case in vars(kind).items()
        if callable(case) and not title.startswith("_")
        if hasattr(case, "is_needed")
        or (any(word in title for word in words) if words else not hasattr(case, "is_slow"))
    }
    if unknown := [word for word in words if not any(word in title for title in cases)]:
        sys.exit(f"No case has {unknown[0]!r} in its name.")
    story = kind()
    passed = json.loads(PROGRESS.read_text()) if PROGRESS.exists() else {}
    for title, case in cases.items():
        if title in passed:
            continue
        started_s, must_boot = time.monotonic(), False
        passed[title] = True
        try:
            case(story)
        except Reboot:
            must_boot = True
        except Exception:
            passed[title] = False
            print(traceback.format_exc())
            print(sh("journalctl --no-pager --output short-monotonic --lines 60"))
        verdict = "ok  " if passed[title] else "FAIL"
        print(f"{verdict} {title.replace('_', ' ')} ({time.monotonic() - started_s:.0f} s)")
        if must_boot:
            PROGRESS.write_text(json.dumps(passed))
            Path("/share/again").touch()
            sh("sync")
            return
        if not passed[title] and hasattr(case, "is_needed"):
            break
    good, unrun = sum(passed.values()), len(cases) - len(passed)
    print(f"{good} passed, {len(passed) - good} failed" + (f", {unrun} not run" if unrun else ""))
    sys.exit(good < len(cases))
