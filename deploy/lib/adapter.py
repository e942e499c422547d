"""The installer's view of the Wi-Fi adapters. It changes nothing.

adapter.py choose UNIT INTERFACE SOURCE   prints the permanent MAC and the source for a collector
adapter.py rules                          prints the udev rules that keep names from swapping
"""

import re
import subprocess
import sys
import tomllib
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from locant_collector.adapters import NeededAsUplink, choose
from locant_collector.nl80211 import STATION, Interface, Kernel
from locant_collector.settings import BackendKind
from locant_common.errors import LocantError
from locant_common.readings import parse_mac

ETC = Path("/etc/locant")
NETWORK_MANAGER = Path("/etc/NetworkManager/conf.d")
# Far longer than udev needs to rename the monitor, and far shorter than its own limit of 180 s.
NAME_WAIT_S = 20


class Profile(NamedTuple):
    """A Wi-Fi network that NetworkManager joins by itself, and the interface that it is tied to."""

    interface: str = ""
    mac: str = ""

    def fits(self, one: Interface) -> bool:
        return self.interface in ("", one.name) and self.mac in ("", *one.macs)


class Machine(NamedTuple):
    interfaces: Sequence[Interface]
    profiles: Sequence[Profile] = ()
    monitors: Collection[str] = ()  # The MACs that collectors have taken from NetworkManager.

    def managed(self) -> list[Interface]:
        """The Wi-Fi interfaces that can carry the machine's connection."""
        return [
            one
            for one in self.interfaces
            if one.phy is not None and not one.radiotap and one.macs[-1] not in self.monitors
        ]


def choose_for_service(
    machine: Machine, wanted: str, source: BackendKind, others: Collection[str] = ()
) -> tuple[str, BackendKind]:
    """The MAC and the source to set. `others` are the adapters of the other collectors."""
    mac = parse_mac(wanted)
    if mac and not any(mac in one.macs for one in machine.interfaces):
        absent = Interface(0, mac, (mac,), False, False, False, -1, STATION, can_monitor=True)
        machine = machine._replace(interfaces=[*machine.interfaces, absent])
    uplinks = _uplinks(machine)
    offered = []
    for one in machine.interfaces:
        if one in uplinks:
            one = replace(one, connected=True)
        if any(name in others for name in (one.name, *one.macs)):
            if wanted == one.name or mac in one.macs:
                raise LocantError(f"{one.name} belongs to another collector on this machine.")
            one = replace(one, phy=None)
        offered.append(one if one.phy is not None else replace(one, radiotap=False))
    if others and not wanted and all(one.phy is None for one in offered):
        raise LocantError("Other collectors have every Wi-Fi adapter. Plug in one more.")
    try:
        choice = choose(offered, wanted, source, take_uplink=False)
    except NeededAsUplink as error:
        raise LocantError(
            f"{error.cause} Name another adapter with --interface, or name this one once it is "
            "disconnected and no NetworkManager profile waits for it. `nmcli connection` lists "
            "them, and `nmcli connection modify NAME autoconnect no` stops one."
        ) from None
    # The collector knows best whether a monitor tunes fast enough, so `auto` is left to it. But it
    # would not take a machine's only radio on a boot where Ethernet is late.
    radios = {one.phy for one in machine.interfaces} - {None}
    is_left_open = source == "auto" and choice.backend == "monitor" and len(radios) > 1
    return choice.interface.macs[-1], "auto" if is_left_open else choice.backend


def _uplinks(machine: Machine) -> list[Interface]:
    """The interfaces that a profile depends on, whether or not it has joined yet."""
    uplinks = []
    for profile in machine.profiles:
        fitting = list(filter(profile.fits, machine.managed()))
        # A profile that several radios fit can do with one that is of no use as a monitor.
        fitting = (
            [one for one in fitting if one.connected]
            or [one for one in fitting if not one.can_monitor]
            or fitting
        )
        if len({one.phy for one in fitting}) == 1:
            uplinks += fitting
    return uplinks


def naming_rules(machine: Machine) -> str:
    """Move each monitor out of the names wlanN, and give every other radio the one it has now.

    The kernel gives those out in the order that drivers load, and a profile may be tied to one.
    A .link file would not do: udev renames in parallel, and gives up a device whose new name is
    still taken. See Name= in systemd.link(5).
    """
    lines = ["# Written by locant's installer, so that a monitor never has the uplink's name."]
    match = 'SUBSYSTEM=="net", ACTION=="add", KERNEL=="wlan*", ATTR{{address}}=="{}"'.format
    lines += [f'{match(mac)}, NAME="wlx{mac.replace(":", "")}"' for mac in sorted(machine.monitors)]
    for mac, name in _lasting_names(machine).items() if machine.monitors else ():
        wait = f"/bin/sh -c 'while [ -e /sys/class/net/{name} ]; do sleep 0.1; done'"
        lines.append(
            f'{match(mac)}, KERNEL!="{name}", '
            f'PROGRAM=="/usr/bin/timeout {NAME_WAIT_S} {wait}", NAME="{name}"'
        )
    return "\n".join(lines)


def _lasting_names(machine: Machine) -> dict[str, str]:
    def is_the_kernels(name: str) -> bool:
        return bool(re.fullmatch(r"wlan\d+", name))

    managed = [one for one in machine.managed() if is_the_kernels(one.name)]
    names = {one.macs[-1]: one.name for one in managed}
    # On a boot where the names have swapped, a profile lacks its radio, and a radio its profile.
    tied = {profile.interface for profile in machine.profiles if is_the_kernels(profile.interface)}
    lacking = tied - set(names.values())
    idle = [one for one in managed if one.name not in tied and not one.connected]
    if len(lacking) == len(idle) == 1:
        names[idle[0].macs[-1]] = lacking.pop()
    return names


def read_profiles() -> list[Profile]:
    def nmcli(fields: str, *which: str) -> list[str]:
        command = ["nmcli", "--escape", "no", "--get-values", fields, "connection", "show", *which]
        return subprocess.check_output(command, text=True).splitlines()

    if subprocess.call(["systemctl", "--quiet", "is-active", "NetworkManager"]):
        return []
    profiles = []
    for line in nmcli("UUID,TYPE,AUTOCONNECT"):
        uuid, kind, autoconnect = line.split(":")
        if (kind, autoconnect) == ("802-11-wireless", "yes"):
            interface, mac = nmcli("connection.interface-name,802-11-wireless.mac-address", uuid)
            profiles.append(Profile(interface, mac.lower()))
    return profiles


def read_collectors() -> dict[str, str]:
    """Each installed collector's adapter, by its unit."""
    adapters = {}
    for path in ETC.glob("locant-collector*.toml"):
        try:
            adapter = str(tomllib.loads(path.read_text("utf-8-sig")).get("interface", ""))
        except ValueError as error:
            raise LocantError(f"{path} is not valid TOML: {error}.") from None
        adapters[path.stem] = parse_mac(adapter) or adapter
    return adapters


def main(command: str, unit: str = "", wanted: str = "", source: str = "auto") -> None:
    collectors = read_collectors()
    unmanaged = "".join(path.read_text() for path in NETWORK_MANAGER.glob("locant-collector*.conf"))
    monitors = {mac for mac in collectors.values() if parse_mac(mac) and mac in unmanaged}
    with closing(Kernel()) as kernel:
        machine = Machine(kernel.interfaces(), read_profiles(), monitors)
    if command == "rules":
        print(naming_rules(machine))
        return
    sources: dict[str, BackendKind] = {kind: kind for kind in get_args(BackendKind)}
    if source not in sources:
        raise LocantError(f"{source!r} is no source. Give --source monitor or --source scan.")
    others = {adapter for name, adapter in collectors.items() if name != unit}
    mac, source = choose_for_service(machine, wanted, sources[source], others)
    name = next((one.name for one in machine.interfaces if mac in one.macs), "not plugged in yet")
    print(f"==> The collector gets {mac} ({name}), with the {source} source.", file=sys.stderr)
    print(mac, source)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except LocantError as error:
        sys.exit(f"Error: {error}")
