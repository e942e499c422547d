"""The installer's choice of an adapter, and its naming rules, on made-up machines."""

import re
from dataclasses import replace

import pytest

from deploy.lib.adapter import Machine, Profile, choose_for_service, naming_rules
from locant_collector.nl80211 import STATION, Interface
from locant_common.errors import LocantError

OWN, USB, ABSENT = "02:00:00:00:00:00", "02:00:00:00:01:00", "02:00:00:00:07:00"
ETHERNET = Interface(1, "eth0", ("02:00:00:00:0e:00",), up=True, radiotap=False, connected=True)
# NetworkManager randomises the address of a radio that is not connected.
ONBOARD = Interface(2, "wlan0", ("0a:00:00:00:00:01", OWN), True, False, False, 0, STATION)
LAPTOP = replace(ONBOARD, can_monitor=True)
JOINED = replace(ONBOARD, connected=True)
DONGLE = replace(LAPTOP, index=3, name="wlan1", macs=("0a:00:00:00:00:02", USB), phy=1)
SWAPPED = [replace(ONBOARD, name="wlan1"), replace(DONGLE, name="wlan0")]
BY_NAME, BY_MAC, UNTIED = Profile(interface="wlan0"), Profile(mac=OWN), Profile()


@pytest.mark.parametrize(
    ("machine", "wanted", "source", "expected"),
    [
        (Machine([JOINED, DONGLE], [UNTIED]), "", "auto", (USB, "auto")),
        (Machine([JOINED, DONGLE]), "", "monitor", (USB, "monitor")),
        (Machine([LAPTOP]), "", "auto", (OWN, "scan")),
        (Machine([LAPTOP]), "wlan0", "monitor", (OWN, "monitor")),
        (Machine([ETHERNET, LAPTOP]), "", "auto", (OWN, "monitor")),
        (Machine([]), ABSENT, "auto", (ABSENT, "scan")),
        (Machine([JOINED]), ABSENT.upper(), "auto", (ABSENT, "auto")),
        # In the rest, the uplink has yet to join.
        (Machine([ETHERNET, LAPTOP], [UNTIED]), "", "auto", (OWN, "scan")),
        (Machine([LAPTOP, DONGLE], [BY_NAME]), "", "auto", (USB, "auto")),
        (Machine([LAPTOP, DONGLE], [BY_MAC]), "wlan0", "auto", (OWN, "scan")),
        (Machine([ONBOARD, DONGLE], [UNTIED]), "", "monitor", (USB, "monitor")),
        (Machine(SWAPPED, [BY_NAME], {USB}), USB, "monitor", (USB, "monitor")),
    ],
)
def test_choices(machine, wanted, source, expected):
    assert choose_for_service(machine, wanted, source) == expected


@pytest.mark.parametrize(
    ("machine", "wanted"),
    [
        (Machine([ONBOARD, DONGLE]), ""),
        (Machine([ETHERNET, LAPTOP], [UNTIED]), "wlan0"),
        (Machine([ETHERNET, *SWAPPED], [BY_NAME]), ""),
        (Machine([LAPTOP, DONGLE], [BY_MAC]), "wlan0"),
        (Machine([ETHERNET], [Profile(mac=ABSENT)]), ABSENT),
        (Machine([ETHERNET, LAPTOP, DONGLE], [UNTIED], {USB}), "wlan0"),
    ],
)
def test_an_uplink_that_has_yet_to_join_is_never_taken(machine, wanted):
    with pytest.raises(LocantError, match="autoconnect no") as refusal:
        choose_for_service(machine, wanted, "monitor")
    assert "--take-uplink" not in str(refusal.value)  # The installer has no such flag.


def test_another_collectors_adapter_is_left_to_it():
    machine = Machine([JOINED, DONGLE])
    assert choose_for_service(machine, "", "auto", {USB}) == (OWN, "scan")
    assert choose_for_service(machine, "", "auto", {OWN}) == (USB, "auto")
    with pytest.raises(LocantError, match="wlan1 belongs to another collector"):
        choose_for_service(machine, USB, "auto", {USB})
    with pytest.raises(LocantError, match="Plug in one more"):
        choose_for_service(machine, "", "auto", {OWN, USB})


@pytest.mark.parametrize(
    ("interfaces", "profile", "uplink"),
    [
        ([JOINED, DONGLE], BY_NAME, "wlan0"),
        ([JOINED], UNTIED, "wlan0"),
        (SWAPPED, BY_NAME, "wlan0"),
        (SWAPPED, Profile(interface="wlan1"), "wlan1"),
        ([replace(JOINED, name="wlp3s0"), DONGLE], UNTIED, None),
    ],
)
def test_the_uplink_gets_the_name_that_its_profile_needs(interfaces, profile, uplink):
    rules = naming_rules(Machine(interfaces, [profile], {USB}))
    names = dict(re.findall(r'address}=="(.*?)".*NAME="(.*)"', rules))
    assert names.pop(OWN, None) == uplink
    assert names == {USB: "wlx020000000100"}


def test_nothing_is_renamed_without_a_monitor():
    assert "NAME" not in naming_rules(Machine([JOINED, DONGLE], [BY_NAME]))
