"""A short listen to everything on the air, for `listen` and `doctor`."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager

from locant_collector.adapters import Choice, choose
from locant_collector.channels import chosen_mhz, usual_channels
from locant_collector.nl80211 import Kernel
from locant_collector.radio import AdapterInUse, Radio, explained
from locant_collector.schedules import MIN_DWELL_S
from locant_collector.sniffer import Sniffer

Reader = Callable[[bytes], None]


def sample_adapter(
    read: Reader, interface: str | None, channel: Collection[int], take_uplink: bool, seconds: float
) -> None:
    """Choose a monitor adapter as the daemon would, and sample it."""
    only_mhz = [chosen_mhz(number) for number in channel]
    with explained("the adapters"), closing(Kernel()) as kernel:
        choice = choose(kernel.interfaces(), interface, "monitor", take_uplink)
        with explained(choice.interface.name), borrowed(kernel, choice, only_mhz) as radio:
            sample(choice.interface.name, radio, read, seconds)


@contextmanager
def borrowed(
    kernel: Kernel, choice: Choice, only_mhz: Collection[int], *, may_scan: bool = False
) -> Iterator[Radio | None]:
    """Hold the adapter, or give None if a running collector has it, and can be overheard."""
    try:
        radio = Radio(kernel, choice, only_mhz, may_scan=may_scan)
    except AdapterInUse:
        if not (choice.interface.radiotap or choice.backend == "scan" or may_scan):
            raise
        radio = None
    try:
        yield radio
    finally:
        if radio:
            radio.close()


def sample(name: str, radio: Radio | None, read: Reader, seconds: float) -> None:
    """Pass on every frame for so long, and until each channel has had a visit."""
    round_mhz = radio.channels_mhz if radio else []
    if radio and len(round_mhz) == len(radio.interface.channels_mhz):  # The user named none.
        round_mhz = usual_channels(round_mhz)
    with closing(Sniffer(name)) as sniffer:
        end_s, visits = time.monotonic() + seconds, 0
        while time.monotonic() < end_s or visits < len(round_mhz):
            if radio and round_mhz:
                radio.tune(round_mhz[visits % len(round_mhz)])
                if radio.restarts_to_tune:
                    sniffer.forgive_restart()
            visits += 1
            time.sleep(MIN_DWELL_S)
            sniffer.drain(read)
