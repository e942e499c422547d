"""Holding an adapter: setting its mode, tuning it, and giving it back as it was."""

import errno
import logging
import os
import socket
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from locant_collector.adapters import Choice
from locant_collector.nl80211 import MONITOR, STATION, Interface, Kernel
from locant_collector.schedules import SLOW_TUNING_S
from locant_common.errors import LocantError

log = logging.getLogger(__name__)

# On some kernels from 6.17, these hear only until their first change of channel in monitor mode
# (github.com/morrownr/mt76, issue 18).
DRIVERS_DEAF_AFTER_TUNING = ("mt7921u",)
_TUNING_TRIALS = 3  # The quickest counts, so that a busy moment does not pass for a slow radio.
_ERFKILL = 132
_GONE = "it is unplugged. Plug it back in"
_FORBIDDEN = (
    "this process lacks CAP_NET_ADMIN or CAP_NET_RAW. Use sudo, or the locant-collector service"
)
_CAUSES = {
    errno.EPERM: _FORBIDDEN,
    errno.EACCES: _FORBIDDEN,
    errno.ENODEV: _GONE,
    errno.ENXIO: _GONE,
    errno.ENETDOWN: "its link went down, or it was unplugged. If this recurs, run "
    "`locant-collector doctor`",
    errno.EBUSY: "its radio is busy. Release it from NetworkManager and wpa_supplicant, and set "
    "the radio's other interfaces down",
    _ERFKILL: "rfkill blocks it. Run `sudo nmcli radio wifi on`, or else `rfkill unblock wifi`",
}


class AdapterInUse(LocantError):
    """Another collector holds the adapter."""


class _Original(msgspec.Struct):
    """How an adapter was before we first changed it."""

    iftype: int
    up: bool


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the kernel's error numbers into a cause and a remedy."""
    try:
        yield
    except OSError as error:
        unknown = f"{error.strerror or error}. See `dmesg`, and run `locant-collector doctor`"
        raise LocantError(
            f"Cannot use {name}: {_CAUSES.get(error.errno or 0, unknown)}."
        ) from error


class Radio:
    """An adapter that is up, in the mode that its backend needs, until close().

    With `may_scan`, one that would change channel badly as a monitor is set up for scans instead.
    With `deaf_after_tuning`, a monitor's link is restarted before each change of channel.
    """

    def __init__(
        self,
        kernel: Kernel,
        choice: Choice,
        only_mhz: Collection[int] = (),
        *,
        may_scan: bool = False,
        deaf_after_tuning: bool = False,
    ) -> None:
        self._kernel = kernel
        self.backend = choice.backend
        self.restarts_to_tune = deaf_after_tuning
        self.interface = interface = choice.interface
        # Empty if we may not tune: it then stays wherever its owner puts it.
        self.channels_mhz = [mhz for mhz in interface.channels_mhz if mhz in (only_mhz or [mhz])]
        if interface.channels_mhz and not self.channels_mhz:
            raise LocantError(
                f"{interface.name} can use none of the channels in --channel. "
                "Choose others, or set the Wi-Fi country with the installer's --country."
            )
        self._tuned_mhz: int | None = None
        self._own_monitor = self._was_station = False
        with ExitStack() as undo:
            if interface.phy is not None:
                undo.enter_context(_claim(interface))
                self._set_mode(choice, undo)
            elif not interface.up:
                kernel.set_up(interface.index, True)
            if choice.backend == "monitor":
                self._try_tuning(choice.shared)
                if may_scan and self._was_station and self._hops_badly():
                    kernel.set_type(interface.index, STATION)
                    kernel.set_up(interface.index, True)
                    self.backend = "scan"
            self._undo = undo.pop_all()

    def tune(self, mhz: int) -> bool:
        """Go to a channel. One that the driver refuses is given up, and the answer is False."""
        if mhz != self._tuned_mhz:
            if self.restarts_to_tune and self._tuned_mhz is not None:
                self._kernel.set_up(self.interface.index, False)
                self._kernel.set_up(self.interface.index, True)
            try:
                self._kernel.tune(self.interface.index, mhz)
            except OSError as error:
                if error.errno != errno.EINVAL or self.channels_mhz == [mhz]:
                    raise
                self.channels_mhz = [other for other in self.channels_mhz if other != mhz]
                return False
            self._tuned_mhz = mhz
        return True

    def close(self) -> None:
        self._undo.close()

    def _set_mode(self, choice: Choice, undo: ExitStack) -> None:
        interface = self.interface
        assert interface.iftype is not None
        # /run is in memory and is emptied at boot, which also resets the adapter and the indexes.
        folder = os.environ.get("RUNTIME_DIRECTORY", "/run/locant-collector").split(":")[0]
        record = Path(folder, f"interface-{interface.index}.json")
        original = _Original(interface.iftype, interface.up)
        crashed = False
        if interface.iftype == MONITOR:
            with suppress(OSError, msgspec.DecodeError):
                original, crashed = msgspec.json.decode(record.read_bytes(), type=_Original), True
        self._was_station = original.iftype == STATION
        iftype = MONITOR if choice.backend == "monitor" else STATION
        if iftype == STATION and not self._was_station:
            raise LocantError(
                f"{interface.name} cannot scan, as it is not in managed mode. Use another adapter, "
                f"or run `iw dev {interface.name} set type managed`."
            )
        self._own_monitor = iftype == MONITOR and original.iftype != MONITOR
        if self._own_monitor or crashed:
            undo.callback(self._restore, original, record)
        if iftype != interface.iftype:
            self._kernel.set_up(interface.index, False)  # Fails first, if we lack the privilege.
            _remember(original, record)
            self._kernel.set_type(interface.index, iftype)
        if iftype != interface.iftype or not interface.up:
            self._kernel.set_up(interface.index, True)

    def _try_tuning(self, shared: bool) -> None:
        try:
            if shared:
                self.channels_mhz = []
            elif self.channels_mhz:
                self.tune(self.channels_mhz[0])
        except OSError as error:
            if self._own_monitor or error.errno not in (errno.EBUSY, errno.EPERM, errno.ENOTSUP):
                raise
            self.channels_mhz = []

    def _hops_badly(self) -> bool:
        """An MT7612U calibrates for half a second at each change of channel, but not in a scan."""
        if len(self.channels_mhz) < 2:
            return False
        return self.restarts_to_tune or all(
            self._time_a_change_s() > SLOW_TUNING_S for _ in range(_TUNING_TRIALS)
        )

    def _time_a_change_s(self) -> float:
        for mhz in self.channels_mhz:
            asked_s = time.monotonic()
            if mhz != self._tuned_mhz and self.tune(mhz):
                return time.monotonic() - asked_s
        return 0.0

    def _restore(self, original: _Original, record: Path) -> None:
        try:
            self._kernel.set_type(self.interface.index, original.iftype)
            self._kernel.set_up(self.interface.index, original.up)
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.EPERM, _ERFKILL):
                log.warning("Cannot restore %s: %s", self.interface.name, error.strerror)
                return
        with suppress(OSError):
            record.unlink()


def _claim(interface: Interface) -> socket.socket:
    """Lock the radio by an abstract socket name, which ends with the process however that ends."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0locant-collector-phy{interface.phy}")
    except OSError as error:
        lock.close()
        raise AdapterInUse(
            f"Another locant-collector is using {interface.name}. Stop it, or set --interface."
        ) from error
    return lock


def _remember(original: _Original, record: Path) -> None:
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(msgspec.json.encode(original))
    except OSError as error:
        log.warning(
            "Cannot write %s (%s), so a crash would leave the adapter in monitor mode. "
            "Set RUNTIME_DIRECTORY to a writable folder in memory.",
            record,
            error.strerror,
        )
