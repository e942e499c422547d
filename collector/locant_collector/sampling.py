"""A short listen to everything on the air, for `listen` and `doctor`."""

import itertools
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing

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
        sample(kernel, choice, only_mhz, read, seconds)


def sample(
    kernel: Kernel, choice: Choice, only_mhz: Collection[int], read: Reader, seconds: float
) -> None:
    """Pass on every frame while going round the channels. A running collector is only overheard."""
    with explained(choice.interface.name), ExitStack() as held:
        try:
            radio = held.enter_context(closing(Radio(kernel, choice, only_mhz)))
        except AdapterInUse:
            if not choice.interface.radiotap:
                raise
            radio = None
        sniffer = held.enter_context(closing(Sniffer(choice.interface.name)))
        round_mhz = radio.channels_mhz if radio else []
        visits = itertools.cycle(round_mhz if only_mhz else usual_channels(round_mhz))
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            if radio and round_mhz:
                radio.tune(next(visits))
            time.sleep(MIN_DWELL_S)
            sniffer.drain(read)
