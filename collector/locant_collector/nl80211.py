"""The kernel's network interfaces and Wi-Fi radios, through pyroute2. Failures are OSError."""

import errno
import os
import socket
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pyroute2 import NL80211, IPRoute
from pyroute2.netlink import (
    NETLINK_ADD_MEMBERSHIP,
    NETLINK_GENERIC,
    NLM_F_ACK,
    NLM_F_DUMP,
    NLM_F_REQUEST,
    SOL_NETLINK,
)
from pyroute2.netlink.exceptions import NetlinkDumpInterrupted, NetlinkError
from pyroute2.netlink.nl80211 import NL80211_NAMES, nl80211cmd

from locant_collector.channels import is_wifi
from locant_collector.radiotap import ESS

STATION, MONITOR = 2, 6  # enum nl80211_iftype
_ARPHRD_LOOPBACK, _ARPHRD_RADIOTAP = 772, 803
_IFF_UP, _IFF_LOWER_UP = 0x1, 0x10000
_SCOPE_GLOBAL = 0
_DUMP_ATTEMPTS = 4  # A dump takes milliseconds, so one that is interrupted seldom is again.

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Interface:
    index: int
    name: str
    macs: tuple[str, ...]  # The current one, and the permanent one if it is known.
    up: bool
    radiotap: bool  # It delivers frames as a monitor does.
    connected: bool  # It has an address, or has joined or is running a Wi-Fi network.
    phy: int | None = None  # Its radio, which other interfaces may share. None if not Wi-Fi.
    iftype: int | None = None
    can_monitor: bool = False
    channels_mhz: tuple[int, ...] = ()
    driver: str | None = None
    virtual: bool = False  # A bridge, a tunnel or the like, whose address proves no way out.


class Bss(NamedTuple):
    """An access point in the kernel's scan cache."""

    mac: bytes
    dbm: int
    mhz: int
    age_s: float


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except NetlinkDumpInterrupted:
        raise
    except NetlinkError as error:
        raise OSError(error.code, os.strerror(error.code)) from error


class Kernel:
    """One set of netlink sockets, for one thread."""

    def __init__(self) -> None:
        self._route = IPRoute()
        self._wifi: Any = None

    def close(self) -> None:
        self._route.close()
        if self._wifi is not None:
            self._wifi.close()

    def interfaces(self) -> list[Interface]:
        links = self._dump(lambda: list(self._route.get_links()))
        addresses = self._dump(lambda: list(self._route.get_addr()))
        addressed = {each["index"] for each in addresses if each["scope"] == _SCOPE_GLOBAL}
        wireless = {
            message.get_attr("NL80211_ATTR_IFINDEX"): message
            for message in (self._dump_wifi("GET_INTERFACE") if self._has_wifi() else ())
        }
        return [
            self._describe(link, link["index"] in addressed, wireless.get(link["index"]))
            for link in links
        ]

    def set_up(self, index: int, up: bool) -> None:
        with _as_os_error():
            self._route.link("set", index=index, state="up" if up else "down")

    def set_type(self, index: int, iftype: int) -> None:
        """Change the interface's mode. That leaves it down."""
        self.set_up(index, False)
        self._request("SET_INTERFACE", IFINDEX=index, IFTYPE=iftype)

    def tune(self, index: int, mhz: int) -> None:
        self._request("SET_WIPHY", IFINDEX=index, WIPHY_FREQ=mhz)

    def start_scan(self, index: int, channels_mhz: Collection[int]) -> None:
        """Scan passively: that waits out a beacon interval, and hidden networks ignore probes."""
        # Not IW.scan(): that visits every channel, and hangs for good if the scan is aborted.
        nested = b"".join(struct.pack("HHI", 8, n, mhz) for n, mhz in enumerate(channels_mhz))
        self._request("TRIGGER_SCAN", IFINDEX=index, SCAN_FREQUENCIES=nested)

    def scan_events(self) -> "ScanEvents":
        return ScanEvents(self._wifi.mcast_groups["scan"])

    def scan_results(self, index: int) -> list[Bss]:
        results = []
        for message in self._dump_wifi("GET_SCAN", IFINDEX=index):
            bss = message.get_attr("NL80211_ATTR_BSS")
            signal = bss.get_attr("NL80211_BSS_SIGNAL_MBM")
            capability = bss.get_attr("NL80211_BSS_CAPABILITY")
            is_ap = capability is None or capability["VALUE"] & ESS  # Or a Wi-Fi Direct phone.
            if is_ap and signal is not None:  # Some drivers give only a quality without a unit.
                mac = bytes.fromhex(bss.get_attr("NL80211_BSS_BSSID").replace(":", ""))
                mhz = bss.get_attr("NL80211_BSS_FREQUENCY")
                age_s = bss.get_attr("NL80211_BSS_SEEN_MS_AGO") / 1000
                results.append(Bss(mac, round(signal["VALUE"] / 100), mhz, age_s))
        return results

    def _has_wifi(self) -> bool:
        """Whether nl80211 is there. On a machine without Wi-Fi it comes with the first adapter."""
        if self._wifi is None:
            wifi = NL80211()
            wifi.asyncore.module_err_level = "debug"
            try:
                wifi.bind()
            except NetlinkError as error:
                wifi.close()
                if error.code != errno.ENOENT:
                    raise OSError(error.code, os.strerror(error.code)) from error
            else:
                self._wifi = wifi
        return self._wifi is not None

    def _describe(self, link: Any, addressed: bool, wifi: Any) -> Interface:
        name = link.get_attr("IFLA_IFNAME")
        macs = (link.get_attr("IFLA_ADDRESS"), link.get_attr("IFLA_PERM_ADDRESS"))
        radiotap = link["ifi_type"] == _ARPHRD_RADIOTAP
        joined = wifi is not None and not radiotap and _has_joined(link, wifi)
        kind = link.get_nested("IFLA_LINKINFO", "IFLA_INFO_KIND")
        return Interface(
            link["index"],
            name,
            tuple(dict.fromkeys(filter(None, macs))),
            bool(link["flags"] & _IFF_UP),
            radiotap,
            addressed or joined,
            virtual=wifi is None and (kind is not None or link["ifi_type"] == _ARPHRD_LOOPBACK),
            **({} if wifi is None else self._radio(name, wifi)),
        )

    def _radio(self, name: str, wifi: Any) -> dict[str, Any]:
        phy = wifi.get_attr("NL80211_ATTR_WIPHY")
        # Only the split dump has room for every channel.
        parts = self._dump_wifi("GET_WIPHY", WIPHY=phy, SPLIT_WIPHY_DUMP=b"")
        enabled_mhz = {
            channel.get_attr("NL80211_FREQUENCY_ATTR_FREQ")
            for part in parts
            for band in part.get_attr("NL80211_ATTR_WIPHY_BANDS") or ()
            for channel in band.get_attr("NL80211_BAND_ATTR_FREQS") or ()
            if not channel.get_attr("NL80211_FREQUENCY_ATTR_DISABLED")
        }
        modes = (part.get_attr("NL80211_ATTR_SUPPORTED_IFTYPES") or () for part in parts)
        driver = Path("/sys/class/net", name, "device/driver")
        return {
            "phy": phy,
            "iftype": wifi.get_attr("NL80211_ATTR_IFTYPE"),
            "can_monitor": any("monitor" in names for names in modes),
            "channels_mhz": tuple(sorted(filter(is_wifi, enabled_mhz))),
            "driver": driver.readlink().name if driver.is_symlink() else None,
        }

    def _dump_wifi(self, command: str, **attributes: Any) -> list[Any]:
        return self._dump(lambda: self._request(command, NLM_F_DUMP, **attributes))

    def _dump(self, ask: Callable[[], T]) -> T:
        """Ask for a list, and again if it changed while the kernel was sending it."""
        for _ in range(_DUMP_ATTEMPTS):
            try:
                with _as_os_error():
                    return ask()
            except NetlinkDumpInterrupted:
                # pyroute2 leaves the rest unread, and the kernel refuses a second dump meanwhile.
                self.close()
                self._route, self._wifi = IPRoute(), None
                self._has_wifi()
        raise OSError(errno.EAGAIN, "the kernel's list kept changing while it was read")

    def _request(self, command: str, flags: int = NLM_F_ACK, **attributes: Any) -> list[Any]:
        message = nl80211cmd()
        message["cmd"] = NL80211_NAMES[f"NL80211_CMD_{command}"]
        message["attrs"] = [[f"NL80211_ATTR_{key}", value] for key, value in attributes.items()]
        with _as_os_error():
            return list(self._wifi.nlm_request(message, self._wifi.prid, NLM_F_REQUEST | flags))


def _has_joined(link: Any, wifi: Any) -> bool:
    """Whether an interface is associated with a network, or is running one."""
    iftype = wifi.get_attr("NL80211_ATTR_IFTYPE")
    # Realtek's own drivers raise the carrier whenever the link is up. The SSID is the kernel's.
    if iftype == MONITOR or (iftype == STATION and wifi.get_attr("NL80211_ATTR_SSID") is None):
        return False
    return bool(link["flags"] & _IFF_LOWER_UP)


class ScanEvents:
    """The kernel's word that a scan has ended, read without blocking."""

    def __init__(self, group: int) -> None:
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC)
        self._socket.bind((0, 0))
        self._socket.setsockopt(SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, group)
        self._socket.setblocking(False)

    def close(self) -> None:
        self._socket.close()

    def outcome(self, index: int) -> bool | None:
        """True if the interface's scan has finished since the last call, False if aborted."""
        outcomes = {
            NL80211_NAMES["NL80211_CMD_NEW_SCAN_RESULTS"]: True,
            NL80211_NAMES["NL80211_CMD_SCAN_ABORTED"]: False,
        }
        outcome = None
        while True:
            try:
                event = nl80211cmd(self._socket.recv(65536))
            except BlockingIOError:
                return outcome
            event.decode()
            if event.get_attr("NL80211_ATTR_IFINDEX") == index:
                outcome = outcomes.get(event["cmd"], outcome)
