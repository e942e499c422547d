from dataclasses import replace

import pytest

from locant_collector.adapters import Uplinks, choose
from locant_collector.nl80211 import STATION, Interface
from locant_common.errors import LocantError

ETHERNET = Interface(1, "eth0", ("02:00:00:00:0e:00",), up=True, radiotap=False, connected=True)
ONBOARD = replace(ETHERNET, name="wlan0", macs=("02:00:00:00:00:00",), phy=0, iftype=STATION)
LAPTOP = replace(ONBOARD, can_monitor=True)
DONGLE = replace(
    LAPTOP, name="wlan1", macs=("0a:11:22:33:44:55", "02:00:00:00:01:00"), phy=1, connected=False
)
SECOND_DONGLE = replace(DONGLE, name="wlan2", macs=(), phy=2)
SIBLING = replace(LAPTOP, name="wlan0b", connected=False)
SIBLING_MONITOR = replace(SIBLING, name="mon0", radiotap=True)
DOCKER = replace(ETHERNET, name="docker0", virtual=True)
UNJOINED = replace(ONBOARD, connected=False)
HWSIM_COPY = replace(ETHERNET, name="hwsim0", radiotap=True, connected=False)


@pytest.mark.parametrize(
    ("interfaces", "wanted", "backend", "expected"),
    [
        ([ONBOARD, DONGLE, HWSIM_COPY], None, "auto", ("wlan1", "monitor", False)),
        ([LAPTOP, DONGLE], None, "auto", ("wlan1", "monitor", False)),
        ([ETHERNET, DONGLE], None, "auto", ("wlan1", "monitor", False)),
        ([DOCKER, DONGLE], None, "auto", ("wlan1", "scan", True)),
        ([UNJOINED, DONGLE], "wlan1", "monitor", ("wlan1", "monitor", False)),
        ([ONBOARD], None, "auto", ("wlan0", "scan", True)),
        ([LAPTOP], "wlan0", "auto", ("wlan0", "scan", True)),
        ([replace(LAPTOP, connected=False)], None, "auto", ("wlan0", "scan", True)),
        ([DONGLE], "wlan1", "auto", ("wlan1", "scan", True)),
        ([DONGLE], "wlan1", "monitor", ("wlan1", "monitor", False)),
        ([DONGLE, SECOND_DONGLE], "02-00-00-00-01-00", "auto", ("wlan1", "monitor", False)),
        ([LAPTOP, SIBLING_MONITOR], "mon0", "monitor", ("mon0", "monitor", True)),
        ([ONBOARD, DONGLE], "wlan1", "scan", ("wlan1", "scan", False)),
    ],
)
def test_choices(interfaces, wanted, backend, expected):
    choice = choose(interfaces, wanted, backend, take_uplink=False)
    assert (choice.interface.name, choice.backend, choice.shared) == expected


@pytest.mark.parametrize(
    ("interfaces", "wanted", "backend", "cause"),
    [
        ([ETHERNET], None, "auto", "no Wi-Fi adapter"),
        ([ETHERNET, DONGLE], "eth0", "auto", "eth0 is not a Wi-Fi adapter.*wlan1"),
        ([DONGLE], "wlan9", "auto", "no adapter wlan9.*wlan1"),
        ([DONGLE, SECOND_DONGLE], None, "auto", "Several.*wlan1, wlan2"),
        ([UNJOINED, DONGLE], None, "auto", "Set --interface"),
        ([UNJOINED, DONGLE], None, "monitor", "--take-uplink"),
        ([ONBOARD], None, "monitor", "wlan0 has no monitor mode"),
        ([LAPTOP], "wlan0", "monitor", "--take-uplink"),
        ([LAPTOP, SIBLING], "wlan0b", "monitor", "--take-uplink"),
        ([HWSIM_COPY], None, "scan", "no radio to scan with"),
    ],
)
def test_refusals(interfaces, wanted, backend, cause):
    with pytest.raises(LocantError, match=cause):
        choose(interfaces, wanted, backend, take_uplink=False)


def test_an_uplink_that_drops_for_a_moment_is_still_not_taken():
    uplinks = Uplinks()
    uplinks.mark([LAPTOP])
    with pytest.raises(LocantError, match="--take-uplink"):
        choose(uplinks.mark([replace(LAPTOP, connected=False)]), "wlan0", "monitor", False)


def test_the_uplink_is_taken_when_allowed_but_never_before_a_free_adapter():
    assert choose([LAPTOP], None, "auto", take_uplink=True) == (LAPTOP, "monitor", False)
    assert choose([LAPTOP, DONGLE], None, "auto", take_uplink=True).interface == DONGLE
