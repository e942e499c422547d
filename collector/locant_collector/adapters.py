"""Which adapter to use, and how. It only decides, and changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from locant_collector.nl80211 import MONITOR, Interface
from locant_collector.settings import BackendKind
from locant_common.errors import LocantError
from locant_common.readings import parse_mac

_BUY = "Plug in a USB adapter that has monitor mode, such as an MT7612U or an AR9271"


class NeededAsUplink(LocantError):
    """Monitor mode could take the machine off its network."""

    def __init__(self, interfaces: Sequence[Interface]) -> None:
        self.cause = (
            f"{_names(interfaces)} carries this machine's connection, or may be its only way to "
            "one, and monitor mode would end that."
        )
        super().__init__(f"{self.cause} {_BUY}, or pass --take-uplink.")


class Choice(NamedTuple):
    interface: Interface
    backend: BackendKind  # Never "auto".
    shared: bool  # Its radio carries a connection, so it must not be tuned.


class Uplinks:
    """Remembers which interfaces have carried a connection: one that drops is still the uplink."""

    def __init__(self) -> None:
        self._indexes: set[int] = set()

    def mark(self, interfaces: Sequence[Interface]) -> list[Interface]:
        self._indexes = {
            one.index for one in interfaces if one.connected or one.index in self._indexes
        }
        return [replace(one, connected=one.index in self._indexes) for one in interfaces]


def choose(
    interfaces: Sequence[Interface], wanted: str | None, backend: BackendKind, take_uplink: bool
) -> Choice:
    """Pick the wanted adapter, or else the only suitable one, or raise LocantError."""
    adapters = [one for one in interfaces if one.phy is not None or one.radiotap]
    if wanted:
        candidates = [_find(interfaces, adapters, wanted)]
    else:
        # A radiotap interface with no radio is a test rig, or a copy of other radios' frames.
        candidates = [one for one in adapters if one.phy is not None] or adapters
    if not candidates:
        raise LocantError(f"This machine has no Wi-Fi adapter. {_BUY}.")
    busy = {one.phy for one in interfaces if one.connected and one.phy is not None}
    radios = {one.phy for one in adapters if one.phy is not None}
    told = wanted and (backend == "monitor" or len(radios) > 1)
    if not (told or any(one.connected and not one.virtual for one in interfaces)):
        # With no other way out, any radio may be the uplink that has merely not joined yet.
        busy = radios - {one.phy for one in interfaces if one.iftype == MONITOR}
    able = [one for one in candidates if one.radiotap or one.can_monitor]
    free = [one for one in able if one.radiotap or one.phy not in busy]
    monitors = free or (able if take_uplink else [])
    if monitors and backend != "scan":
        chosen = _only(monitors)
        return Choice(chosen, "monitor", chosen.radiotap and chosen.phy in busy)
    if backend == "monitor":
        raise _no_monitor(candidates, able)
    scanners = [one for one in candidates if one.phy is not None]
    if not scanners:
        raise LocantError(f"{_names(candidates)} has no radio to scan with. Use --source monitor.")
    chosen = _only(scanners)
    return Choice(chosen, "scan", chosen.phy in busy)


def _find(interfaces: Sequence[Interface], adapters: list[Interface], wanted: str) -> Interface:
    mac = parse_mac(wanted)
    matches = [one for one in adapters if one.name == wanted or mac in one.macs]
    if matches:  # A monitor added beside a station has the station's address.
        return max(matches, key=lambda one: one.radiotap)
    known = any(one.name == wanted or mac in one.macs for one in interfaces)
    cause = f"{wanted} is not a Wi-Fi adapter" if known else f"There is no adapter {wanted}"
    remedy = f"set --interface to one of: {_names(adapters)}" if adapters else "check `dmesg`"
    raise LocantError(f"{cause}. Plug the adapter in, or {remedy}.")


def _only(suitable: list[Interface]) -> Interface:
    if len(suitable) > 1:
        raise LocantError(f"Several adapters would do: {_names(suitable)}. Set --interface.")
    return suitable[0]


def _no_monitor(candidates: list[Interface], able: list[Interface]) -> LocantError:
    if able:
        return NeededAsUplink(able)
    return LocantError(
        f"{_names(candidates)} has no monitor mode. {_BUY}. Mobile mode can use --source scan."
    )


def _names(interfaces: Sequence[Interface]) -> str:
    return ", ".join(one.name for one in interfaces)
