"""Passing a Wi-Fi 7 device's link addresses on, from the collector that heard it join to all."""

from collections.abc import Container

from locant_common.link_addresses import LinkAddresses
from locant_common.messages import Window
from locant_common.readings import parse_mac, source_key

RELAY_S = 1.0  # Four of the positioner's ticks, at one of which `listen` goes out.


class LinkRelay:
    def __init__(self) -> None:
        self.addresses = LinkAddresses()
        self._relayed_s: dict[str, float] = {}

    def keep(self, enrolled: Container[str]) -> None:
        self.addresses.keep(enrolled)
        self._relayed_s = {mac: self._relayed_s[mac] for mac in self.addresses.by_mac}

    def hear(self, window: Window, enrolled: Container[str], now_s: float) -> dict[str, float]:
        """For each MAC that was heard by a link address, from when all collectors know that."""
        relayed_s = {}
        for name, links in (window.link_macs or {}).items():
            if (mac := source_key(name)) in enrolled:
                if self.addresses.learn(mac, filter(None, map(parse_mac, links))):
                    self._relayed_s[mac] = now_s + RELAY_S
                relayed_s[mac] = self._relayed_s.get(mac, now_s)
        return relayed_s
