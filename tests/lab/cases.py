"""Runs in the guest. The cases tell one node's story, so each builds on those before it."""

import json
import random
import re
import sys
import time
import traceback
import urllib.error
import urllib.request
from base64 import b64encode
from pathlib import Path

from tests.lab import air
from tests.lab.air import mac, sh
from tests.lab.node import Peer, install, mode_of, shown, succeeds, sudo, until

DONGLE, ONBOARD, PHONE, STRANGER = 0, 4, 5, 6
AP_CHANNELS = {1: 1, 2: 6, 3: 36}
# Each surveyed spot: its coordinates, and the level of each access point there.
SPOTS = {
    "kitchen": ((0, 0), (-40, -65, -78)),
    "hall": ((12, 0), (-66, -42, -64)),
    "study": ((12, 12), (-80, -63, -45)),
}
SITE_FILE = "/var/lib/locant-positioner/site.locant"
COLLECTOR, POSITIONER = "locant-collector", "locant-positioner"


class Story:
    """Its public methods are the cases, in order."""

    def __init__(self):
        air.switch_on(7, managed=[DONGLE, ONBOARD])
        for radio in (*AP_CHANNELS, PHONE, STRANGER):
            air.move_away(radio)
        for radio, channel in AP_CHANNELS.items():
            air.start_ap(radio, channel)
        self._go_to("kitchen")
        sh(
            f"nmcli connection add type wifi ifname wlan{ONBOARD} con-name uplink ssid ap1"
            " ipv4.method manual ipv4.addresses 192.0.2.2/24 ipv4.gateway 192.0.2.1"
            " ipv6.method disabled && nmcli connection up uplink"
        )

    def mistakes_are_refused_and_install_nothing(self):
        broker = "--broker mqtt://127.0.0.1"
        for arguments, message in {
            "": "Name the roles",
            "collector": "No broker is known",
            "collector --mode walking": "mobile or fixed",
            "collector --broker mqtt://ana:secret@127.0.0.1": "no password in it",
            "collector --login /etc/hostname": "not a whole login file",
            "broker --name hub": "needs a role",
            f"collector {broker} --interface wlan9": "no Wi-Fi adapter",
            f"collector {broker} --interface wlan{ONBOARD} --mode fixed": "carries a network",
        }.items():
            assert message in sudo(f"! /src/deploy/install.sh {arguments}"), arguments
        assert not succeeds("ls -d /etc/locant || ls -d /opt/locant")

    def a_collector_joins_a_broker_with_one_login(self):
        install(answers=["broker"])
        # NetworkManager drops the uplink, and so its address, when any radio is blocked.
        sudo("locant-broker certify lab")
        self.hub = Peer("positioner", "lab-observer")
        sudo("locant-broker add collector cart")
        install("collector --login - <cart.login")
        self._windows_flow()
        assert (mode_of(DONGLE), mode_of(ONBOARD)) == ("monitor", "managed")
        assert "unmanaged" in sh(f"nmcli -g general.state device show wlan{DONGLE}")
        assert not succeeds("/opt/locant/bin/python -c 'import numpy'")
        assert not succeeds("systemctl is-active mosquitto")

    def the_position_follows_in_monitor_mode(self):
        install("positioner", answers=["0.0.0.0:8003", "yes"])
        noise = random.Random(1)
        rows = [f"x,y,floor,room,{','.join(map(mac, AP_CHANNELS))}"]
        for room, ((x_m, y_m), levels) in SPOTS.items():
            for step in range(36):
                readings = ",".join(f"{level + noise.gauss(0, 2):.0f}" for level in levels)
                rows.append(f"{x_m + step % 2},{y_m + step // 2 % 2},1,{room},{readings}")
        Path("/root/survey.csv").write_text("\n".join(rows))
        sudo(f"locant import {SITE_FILE} survey.csv")
        self._position_follows("cart")
        assert any(message.topic.startswith("homeassistant/") for message in self.hub.heard)

    def the_position_follows_with_scans_beside_the_uplink(self):
        joined = sh(f"iw wlan{ONBOARD} station dump | grep 'associated at.*boottime'")
        assert "scan source" in install("collector --instance onboard --name laptop", answers=[""])
        self._position_follows("laptop")
        assert sh(f"iw wlan{ONBOARD} station dump | grep 'associated at.*boottime'") == joined
        assert (mode_of(DONGLE), mode_of(ONBOARD)) == ("monitor", "managed")
        sudo(f"systemctl disable --now {COLLECTOR}@onboard")

    def windows_resume_after_unplugging(self):
        air.unplug(DONGLE)
        self._deaf_until(lambda: air.plug(DONGLE))

    def windows_resume_after_rfkill(self):
        switch = next(Path(f"/sys/class/net/wlan{DONGLE}/phy80211").glob("rfkill*/soft"))
        switch.write_text("1")
        self._deaf_until(lambda: switch.write_text("0"))

    def windows_resume_after_link_down(self):
        sh(f"ip link set wlan{DONGLE} down")
        time.sleep(3)  # For windows that were already on their way.
        self._windows_flow()
        assert sh(f"ip link show wlan{DONGLE} up")

    def windows_resume_after_sigstop(self):
        self._restarts_after("STOP")

    def windows_resume_after_sigkill(self):
        self._restarts_after("KILL")

    def stopping_leaves_the_interface_managed(self):
        """This collector found it in monitor mode, as the killed one left it."""
        sudo(f"systemctl stop {COLLECTOR}")
        assert (mode_of(DONGLE), shown(COLLECTOR, "Result")) == ("managed", "success")
        sudo(f"systemctl start {COLLECTOR}")
        self._windows_flow()

    def positions_resume_after_a_broker_restart_at_a_wrong_date(self):
        before = [shown(unit, "MainPID") for unit in (COLLECTOR, POSITIONER)]
        sh("date --set '20 years ago' && systemctl restart locant-broker")
        try:
            self._position_follows("cart", ["hall"])
        finally:
            sh("date --set '20 years'")
        assert [shown(unit, "MainPID") for unit in (COLLECTOR, POSITIONER)] == before

    def positions_resume_after_the_positioner_is_killed(self):
        sh(f"chown root: {SITE_FILE}")  # As a backup is, once restored with sudo.
        sh(f"kill -KILL {shown(POSITIONER, 'MainPID')}")
        self._position_follows("cart", ["kitchen"])
        assert Path(SITE_FILE).owner() == "locant"

    def the_services_are_confined(self):
        for unit in (COLLECTOR, POSITIONER, "locant-broker"):
            report = sh(f"systemd-analyze security {unit}")
            exposure = float(re.search(r"level for \S+: ([\d.]+)", report)[1])
            print(f"     {unit}: exposure {exposure}")
            assert exposure <= 2.0
            assert int(sh(f"ps -o uid= -p {shown(unit, 'MainPID')}")) != 0
        journal = sh("journalctl --no-pager")
        for path in Path("/etc/locant").glob("*password"):
            assert path.stat().st_mode & 0o077 == 0
            assert path.read_text().strip() not in journal

    def a_collector_keeps_to_its_own_topics(self):
        other = Peer("collector", "other")
        other.expect("listen")
        for name in ("cart", "other"):
            other.client.publish(f"locant/home/collectors/{name}/window", '{"rss_dbm":{"o":-1}}')
        self.hub.expect("collectors/other/window")
        self.hub.expect("devices/cart/position")
        passed = [message.topic for message in self.hub.heard if b'{"o":-1}' in message.payload]
        assert passed == ["locant/home/collectors/other/window"]
        assert all(re.search("/listen$|/collectors/other/", m.topic) for m in other.heard)
        sudo("locant-broker remove collector other")
        until(lambda: not other.client.is_connected(), "the removed login is cut off")
        other.client.loop_stop()
        sh("apt-get -qq install mosquitto-clients")
        anonymous = "-h lab -p 8883 --cafile other.login -t '#' -C 1"
        assert "not authorised" in sudo(f"! mosquitto_sub {anonymous}")

    def the_map_needs_its_password(self):
        def status(password):
            login = b64encode(f"ana:{password}".encode()).decode()
            request = urllib.request.Request("http://127.0.0.2:8003/")
            request.add_header("Authorization", f"Basic {login}")
            try:
                return urllib.request.urlopen(request, timeout=60).status
            except urllib.error.HTTPError as error:
                return error.code

        password = Path(f"/etc/locant/{POSITIONER}.http-password").read_text().strip()
        assert (status("wrong"), status(password)) == (401, 200)

    def a_fixed_collector_follows_an_enrolled_phone_and_no_other(self):
        install("collector --mode fixed")
        self.hub.expect("collectors/cart/window", lambda window: window["mode"] == "fixed")
        first, positioner = len(self.hub.heard), shown(POSITIONER, "MainPID")
        sudo(f"locant devices add {SITE_FILE} phone {mac(PHONE)}")
        for ap, mhz, rss_dbm in ((2, 2437, -58), (3, 5180, -71)):
            air.join(STRANGER, ap, mhz, -40)
            air.join(PHONE, ap, mhz, rss_dbm)
            for _ in range(3):
                window = self.hub.expect(
                    "collectors/cart/window",
                    lambda window, level=rss_dbm: window["rss_dbm"].get(mac(PHONE)) == level,
                )
                assert window["source_mhz"] == {mac(PHONE): mhz}
        said = [m.payload.decode() for m in self.hub.heard[first:] if "/collectors/" in m.topic]
        said.append(sh(f"journalctl _SYSTEMD_INVOCATION_ID={shown(COLLECTOR, 'InvocationID')}"))
        macs = set(re.findall(r"(?:[0-9a-f]{2}:){5}[0-9a-f]{2}", "".join(said).lower()))
        assert macs - {mac(DONGLE)} == {mac(PHONE)}
        assert not any(mac(STRANGER).encode() in message.payload for message in self.hub.heard)
        assert mac(STRANGER) not in sh("journalctl --unit 'locant-*'")
        assert shown(POSITIONER, "MainPID") == positioner
        air.hush()

    def an_upgrade_keeps_settings_and_surveys(self):
        sh(f"echo 'window = 1.5  # Mine' >>/etc/locant/{COLLECTOR}.toml")
        before = self._settings()
        sh("""sed -i 's/__version__ = .*/__version__ = "99.0"/' /src/common/*/__init__.py""")
        install()
        self.hub.expect("collectors/cart/status", lambda status: status["version"] == "99.0")
        assert self._settings() == before
        sudo(f"locant export {SITE_FILE} kept.csv")
        assert Path("/root/kept.csv").read_text().count("kitchen") == 36
        assert not succeeds(f"systemctl is-active {COLLECTOR}@onboard")

    def running_it_again_changes_no_setting(self):
        before = self._settings()
        Path(f"/etc/NetworkManager/conf.d/{COLLECTOR}.conf").unlink()  # As uninstalling does.
        assert "Installing" not in install("broker positioner collector")
        assert self._settings() == before
        assert mac(DONGLE) in Path(f"/etc/NetworkManager/conf.d/{COLLECTOR}.conf").read_text()

    def a_second_site_runs_beside_the_first(self):
        install("positioner --instance barn")
        assert succeeds(
            f"systemctl is-active {POSITIONER}@barn && systemctl is-active {POSITIONER}"
        )
        connected = f"journalctl --unit {POSITIONER}@barn | grep 'Connected to mqtts:'"
        until(lambda: succeeds(connected), "it has logged in")
        assert Path(f"/var/lib/{POSITIONER}@barn/site.locant").exists()

    def a_collector_can_use_an_existing_broker(self):
        sh(
            "cd /etc/mosquitto && mosquitto_passwd -c -b users 'ana b' 'p$ \"w' && chmod 644 users"
            " && printf 'listener 1883\\npassword_file /etc/mosquitto/users\\n' >conf.d/own.conf"
            " && systemctl start mosquitto && echo wrong >/root/wrong && echo 'p$ \"w' >/root/right"
        )
        options = "collector --mode mobile --broker mqtt://127.0.0.1 --username 'ana b'"
        assert "refused" in sudo(f"! /src/deploy/install.sh {options} --password-file wrong")
        install(f"{options} --password-file right")
        topic = "locant/home/collectors/cart/window"
        window = sudo(f"mosquitto_sub -u 'ana b' -P \"$(cat right)\" -t {topic} -C 1 -W 120")
        assert json.loads(window)["mode"] == "mobile"

    def uninstalling_keeps_the_data_until_it_is_purged(self):
        before = self._settings()
        install("--uninstall")
        assert self._settings() == before
        assert b"kitchen" in Path(SITE_FILE).read_bytes()
        assert sh("systemctl list-units --no-legend 'locant-*'") == ""
        assert mode_of(DONGLE) == "managed"
        until(lambda: not succeeds(f"nmcli device | grep '^wlan{DONGLE}.*unmanaged'"), "it is back")
        assert succeeds("systemctl is-active mosquitto")
        install("--uninstall --purge")
        assert sh("find /etc /usr/local /var/lib /opt -maxdepth 4 -name '*locant*'") == ""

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


def main():
    story = Story()
    cases = [name for name in vars(Story) if not name.startswith("_")]
    passed = 0
    for name in cases:
        started_s = time.monotonic()
        try:
            getattr(story, name)()
        except Exception:
            print(f"FAIL {name}\n{traceback.format_exc()}")
            print(sh("journalctl --no-pager --output short-monotonic --lines 60"))
            break
        passed += 1
        print(f"ok   {name.replace('_', ' ')} ({time.monotonic() - started_s:.0f} s)")
    failed = int(passed < len(cases))
    unrun = len(cases) - passed - failed
    print(f"{passed} passed, {failed} failed" + (f", {unrun} not run" if unrun else ""))
    sys.exit(failed)


if __name__ == "__main__":
    main()
