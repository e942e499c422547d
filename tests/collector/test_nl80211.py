"""Our reading of the kernel's messages. They are encoded here by the numbers in nl80211.h."""

import struct
from contextlib import closing

import pytest
from pyroute2 import IPRoute
from pyroute2.netlink import NLM_F_DUMP_INTR, NLM_F_MULTI, nlsocket
from pyroute2.netlink.nl80211 import nl80211cmd
from pyroute2.netlink.rtnl.ifinfmsg import ifinfmsg

from locant_collector import nl80211
from locant_collector.nl80211 import MONITOR, STATION, Bss, Kernel
from tests.collector.frames import AP, PHONE, address
from tests.collector.tap import namespace

ACCESS_POINT, MESH_POINT = 3, 7


def attributes(fields):
    return b"".join(
        struct.pack("HH", 4 + len(value), number) + value + bytes(-len(value) % 4)
        for number, value in fields.items()
    )


def wifi_message(fields):
    body = attributes(fields)
    message = nl80211cmd(struct.pack("IHHIIBBH", 20 + len(body), 28, 0, 0, 0, 34, 1, 0) + body)
    message.decode()
    return message


def scan_message(mac, capability):
    fields = {1: address(mac), 2: struct.pack("I", 2412), 5: struct.pack("H", capability)}
    fields |= {7: struct.pack("i", -6100), 10: struct.pack("I", 0)}
    return wifi_message({47: attributes(fields)})


def test_scan_results_leave_out_wifi_direct_phones(monkeypatch):
    messages = [scan_message(AP, 0x401), scan_message(PHONE, 0x420)]
    monkeypatch.setattr(Kernel, "_request", lambda *_, **__: messages)
    with closing(Kernel()) as kernel:
        assert kernel.scan_results(7) == [Bss(address(AP), -61, 2412, 0.0)]


def test_a_scan_names_no_network_which_is_what_makes_it_passive(monkeypatch):
    sent = {}
    monkeypatch.setattr(Kernel, "_request", lambda *_, **fields: sent.update(fields))
    with closing(Kernel()) as kernel:
        kernel.start_scan(7, [2412])
    assert sent == {"IFINDEX": 7, "SCAN_FREQUENCIES": attributes({0: struct.pack("I", 2412)})}


@pytest.mark.parametrize(
    ("iftype", "ssid", "carrier", "connected"),
    [
        (STATION, None, True, False),  # A Realtek vendor driver that is merely up.
        (MONITOR, None, True, False),
        (STATION, b"home", True, True),
        (STATION, b"caf\xe9", True, True),
        (STATION, b"home", False, False),
        (ACCESS_POINT, b"home", True, True),
        (MESH_POINT, None, True, True),
    ],
)
def test_joined_means_associated(monkeypatch, iftype, ssid, carrier, connected):
    fields = {1: struct.pack("I", 0), 3: struct.pack("I", 7), 5: struct.pack("I", iftype)}
    wifi = wifi_message(fields | ({52: ssid} if ssid else {}))
    link = ifinfmsg()
    link.update(index=7, ifi_type=1, flags=0x1 | carrier << 16, attrs=[["IFLA_IFNAME", "wlan1"]])
    monkeypatch.setattr(Kernel, "_request", lambda *_, **__: [])
    with closing(Kernel()) as kernel:
        assert kernel._describe(link, False, wifi).connected == connected


def test_a_list_that_changes_while_it_is_read_is_asked_for_again(monkeypatch):
    """On the real kernel, which refuses a new dump while an abandoned one is unread."""

    def flag_every_dump_as_interrupted():
        monkeypatch.setattr(nlsocket, "NLM_F_DUMP_INTR", NLM_F_MULTI)

    class Route(IPRoute):
        interruptions = 1

        def get_addr(self):
            if Route.interruptions:
                Route.interruptions -= 1
                flag_every_dump_as_interrupted()
            try:
                return list(self.addr("dump"))
            finally:
                monkeypatch.setattr(nlsocket, "NLM_F_DUMP_INTR", NLM_F_DUMP_INTR)

    monkeypatch.setattr(nl80211, "IPRoute", Route)
    with namespace(), IPRoute() as route, closing(Kernel()) as kernel:
        for number in range(1500):  # More than the kernel sends at once.
            route.addr("add", index=1, address=f"10.0.{number >> 8}.{number & 255}", prefixlen=32)
        assert kernel.interfaces()[0].connected
        assert Route.interruptions == 0
        Route.interruptions = 99
        with pytest.raises(BlockingIOError, match="kept changing"):
            kernel.interfaces()
