"""What the user asked for, checked once."""

import hmac
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from locant_collector.channels import chosen_mhz
from locant_common.broker import Broker
from locant_common.errors import LocantError
from locant_common.readings import Mode, parse_mac
from locant_common.topics import Topics, check_level

BackendKind = Literal["auto", "monitor", "scan"]

WINDOW_RANGE_S = (0.1, 600.0)
# What the images and installers of these systems call every machine.
STOCK_HOST_NAMES = {"raspberrypi", "debian", "ubuntu", "dietpi", "kali", "localhost"}
MACHINE_ID = Path("/etc/machine-id")


@dataclass(frozen=True, slots=True)
class Settings:
    interface: str | None
    backend: BackendKind  # The user knows it as --source.
    take_uplink: bool
    mode: Mode
    window_s: float
    macs: tuple[str, ...]
    channels_mhz: tuple[int, ...]
    broker: Broker | None
    topics: Topics
    name: str


def settings_from(
    *,
    site: str,
    name: str | None,
    mode: Mode,
    source: BackendKind,
    mac: tuple[str, ...],
    channel: tuple[int, ...],
    **others: Any,
) -> Settings:
    """Build Settings from the command line's values."""
    settings = Settings(
        mode=mode,
        backend="monitor" if mode == "fixed" else source,
        topics=Topics(site),
        name=check_level(default_name() if name is None else name, "collector"),
        macs=tuple(_mac(text) for text in mac),
        channels_mhz=tuple(dict.fromkeys(chosen_mhz(number) for number in channel)),
        **others,
    )
    shortest_s, longest_s = WINDOW_RANGE_S
    if not shortest_s <= settings.window_s <= longest_s:
        raise LocantError(f"--window must be from {shortest_s:g} to {longest_s:g} seconds.")
    if settings.mode == "fixed" and source == "scan":
        raise LocantError(
            "Fixed mode cannot use the scan source: a scan lists access points, and never hears "
            "phones or tags. Use --source monitor, with an adapter that has monitor mode."
        )
    if settings.mode == "fixed" and not (settings.macs or settings.broker):
        raise LocantError(
            "Fixed mode hears enrolled devices only, and knows none. "
            "Add --mac, or --broker to get them from the positioner."
        )
    if settings.mode == "mobile" and settings.macs:
        raise LocantError("--mac enrols a device for fixed mode. Add --mode fixed, or drop --mac.")
    return settings


def default_name() -> str:
    """The host name. A stock one, which other nodes may have too, gets a lasting suffix."""
    host = socket.gethostname()
    stem = host.partition(".")[0]
    if stem.lower() not in STOCK_HOST_NAMES or not MACHINE_ID.exists():
        return host
    # machine-id(5) asks that the ID itself stay off the network.
    suffix = hmac.digest(b"locant", MACHINE_ID.read_bytes().strip(), "sha256").hex()[:6]
    return f"{stem}-{suffix}"


def _mac(text: str) -> str:
    mac = parse_mac(text)
    if mac is None:
        raise LocantError(f"--mac {text!r} is not a MAC address. Write it as 02:00:00:00:00:a1.")
    return mac
