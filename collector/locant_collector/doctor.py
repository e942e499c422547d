"""Why this node does not work, and what to do. It is safe beside a running collector."""

import ctypes
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from locant_collector.adapters import Choice, choose
from locant_collector.channels import FIRST_6_GHZ_MHZ
from locant_collector.nl80211 import Interface, Kernel
from locant_collector.radio import DRIVERS_DEAF_AFTER_TUNING, Radio, explained
from locant_collector.sampling import borrowed, sample
from locant_collector.scan import ScanBackend
from locant_collector.schedules import MobileSchedule
from locant_collector.settings import Settings
from locant_collector.transmitters import TransmitterStats
from locant_collector.windows import MobileWindower
from locant_common.errors import LocantError
from locant_common.link import Link
from locant_common.messages import timestamp

LISTEN_S = 8.0  # A sweep of the usual channels.
UNTUNED_LISTEN_S = 1.5
SCAN_S = 30.0
ROUND_TRIP_S = 3.0
_CAPABILITY_BITS = {"CAP_NET_ADMIN": 12, "CAP_NET_RAW": 13}
_TIME_ERROR = 5  # From adjtimex(2): the clock is not synchronised.


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    check: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _radio_side(settings)
    yield from _broker_side(settings)
    yield _clock()


def _attempt(check: str, probe: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", check, probe())
    except LocantError as error:
        return Finding("FAIL", check, str(error))


def _radio_side(settings: Settings) -> Iterator[Finding]:
    permissions = _attempt("permissions", _permissions)
    yield permissions
    with closing(Kernel()) as kernel:
        try:
            with explained("the adapters"):
                found = kernel.interfaces()
            choice = choose(found, settings.interface, settings.backend, settings.take_uplink)
        except LocantError as error:
            yield Finding("FAIL", "adapter", str(error))
            return
        interface = choice.interface
        yield Finding("ok", "adapter", f"{interface.name}, with the {choice.backend} source")
        obstacles = [permissions]
        if interface.phy is not None:
            yield _driver(interface)
            yield Finding("ok", "monitor mode", _monitor_mode(choice))
            obstacles.append(_attempt("rfkill", lambda: _rfkill(interface)))
            obstacles.append(_attempt("NetworkManager", lambda: _network_manager(choice)))
            yield from obstacles[1:]
        if all(finding.verdict == "ok" for finding in obstacles):
            yield _attempt("frames", lambda: _frames(kernel, choice, settings))


def _permissions() -> str:
    status = Path("/proc/self/status").read_text()
    held = int(status.split("CapEff:")[1].split()[0], 16)
    missing = [name for name, bit in _CAPABILITY_BITS.items() if not held >> bit & 1]
    if missing:
        raise LocantError(f"This process lacks {' and '.join(missing)}. Run it with sudo.")
    return " and ".join(_CAPABILITY_BITS)


def _driver(interface: Interface) -> Finding:
    bands = dict.fromkeys(
        "2.4" if mhz < 5000 else "5" if mhz < FIRST_6_GHZ_MHZ else "6"
        for mhz in interface.channels_mhz
    )
    text = (
        f"{interface.driver or 'unknown'}, "
        f"{len(interface.channels_mhz)} channels at {', '.join(bands)} GHz"
    )
    if len(bands) > 1:
        return Finding("ok", "driver", text)
    remedy = "If it has other bands, set the Wi-Fi country with the installer's --country."
    return Finding("warn", "driver", f"{text}. It cannot hear any other band. {remedy}")


def _monitor_mode(choice: Choice) -> str:
    if choice.backend == "monitor":
        return "supported"
    return f"{'supported' if choice.interface.can_monitor else 'unsupported'}, and not needed"


def _rfkill(interface: Interface) -> str:
    remedies = {
        "hard": "Turn on the Wi-Fi switch, or allow Wi-Fi in the firmware's settings.",
        "soft": "Run `sudo nmcli radio wifi on`; without NetworkManager, `rfkill unblock wifi`.",
    }
    for switch in Path("/sys/class/net", interface.name, "phy80211").glob("rfkill*"):
        for kind, remedy in remedies.items():
            if (switch / kind).read_text().strip() == "1":
                raise LocantError(f"{interface.name} is {kind}-blocked. {remedy}")
    return "not blocked"


def _network_manager(choice: Choice) -> str:
    name = choice.interface.name
    if choice.backend == "scan":
        return "scans can share the adapter"
    if not shutil.which("nmcli"):
        return "not installed"
    command = ["nmcli", "--wait", "10", "--get-values", "GENERAL.STATE", "device", "show", name]
    state = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
    if state and state[0] != "10":  # NM_DEVICE_STATE_UNMANAGED
        raise LocantError(
            f"It manages {name}, and will take it out of monitor mode. Run the installer again, "
            f"or until the next boot, `sudo nmcli device set {name} managed no`."
        )
    return f"leaves {name} alone"


def _frames(kernel: Kernel, choice: Choice, settings: Settings) -> str:
    interface, may_scan = choice.interface, settings.backend == "auto"
    with (
        explained(interface.name),
        borrowed(kernel, choice, settings.channels_mhz, may_scan=may_scan) as radio,
    ):
        scans = radio.backend == "scan" if radio else not interface.radiotap
        sources = _scan(kernel, interface, radio) if scans else _monitor(interface, radio)
    if not sources:
        raise LocantError(
            f"{interface.name} heard no frame with a signal strength. Check the antenna, the power "
            "supply and --channel. If an access point is near, suspect the driver: use another "
            "adapter."
        )
    how = ", by scans" if scans else ""
    return f"transmitters heard with a signal strength{how}: {sources}"


def _monitor(interface: Interface, radio: Radio | None) -> int:
    transmitters = TransmitterStats()
    seconds = LISTEN_S if interface.channels_mhz else UNTUNED_LISTEN_S
    sample(interface.name, radio, transmitters.read, seconds)
    if radio and not transmitters and interface.driver in DRIVERS_DEAF_AFTER_TUNING:
        radio.restarts_to_tune = True
        sample(interface.name, radio, transmitters.read, seconds)
    return len(transmitters)


def _scan(kernel: Kernel, interface: Interface, radio: Radio | None) -> int:
    deadline_s = time.monotonic() + SCAN_S
    if radio is None:  # A running collector fills the kernel's cache, but may have just started.
        while not (found := kernel.scan_results(interface.index)) and time.monotonic() < deadline_s:
            time.sleep(1)
        return len(found)
    with closing(ScanBackend(kernel, radio, MobileWindower(), MobileSchedule(1.0), 1.0)) as backend:
        while time.monotonic() < deadline_s:
            if window := backend.step():
                return len(window.rss_dbm)
            time.sleep(backend.wait_s)
    return 0


def _broker_side(settings: Settings) -> Iterator[Finding]:
    if settings.broker is None:
        yield Finding("warn", "broker", "None is set, so windows are only printed. Set --broker.")
        return
    token = secrets.token_hex(4)
    echo_topic = f"{settings.topics.root}/collectors/{settings.name}/doctor"
    try:
        link = Link(settings.broker, f"locant-doctor-{token}", subscriptions=[echo_topic])
        link.connect()
    except LocantError as error:
        yield Finding("FAIL", "broker", str(error))
        return
    with closing(link):
        yield Finding("ok", "broker", str(settings.broker))
        yield _attempt("credentials", lambda: _round_trip(link, echo_topic, token.encode()))


def _round_trip(link: Link, topic: str, token: bytes) -> str:
    """A broker acknowledges what its ACL refuses, so only an echo proves the right to publish."""
    link.publish(topic, token)
    deadline_s = time.monotonic() + ROUND_TRIP_S
    while time.monotonic() < deadline_s:
        if any(message.payload == token for message in link.poll(0.1)):
            return f"a message to {topic} came back"
    raise LocantError(
        f"The login works, but a message to {topic} never came back. Set --site and --name to "
        "what the credential was made for, or let it read and write there in the broker's ACL."
    )


def _clock() -> Finding:
    now = timestamp(time.time())
    timex = ctypes.create_string_buffer(256)  # All zeros: it only asks.
    if ctypes.CDLL(None).adjtimex(timex) not in (_TIME_ERROR, -1):
        return Finding("ok", "clock", f"{now}, synchronised")
    return Finding(
        "warn",
        "clock",
        f"{now}, not synchronised. A wrong date fails TLS, and fixed collectors change channel "
        "together by the clock. Run `sudo timedatectl set-ntp true`.",
    )
