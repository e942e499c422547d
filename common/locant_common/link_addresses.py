"""Wi-Fi 7 devices send from a random address on each link, and not from their enrolled MAC."""

from collections.abc import Container, Iterable

MAX_LINKS = 4  # One for each of the three bands, and one that the device is roaming to.
MAX_DEVICES = 256  # Their addresses then add about 25 kB to `listen`.


class LinkAddresses:
    """Each device's link addresses, as of the last time that it was heard joining a network."""

    def __init__(self) -> None:
        self.by_mac: dict[str, list[str]] = {}  # The newest last.

    def learn(self, mac: str, addresses: Iterable[str]) -> bool:
        """Say whether these are news. If so, they replace those that were known."""
        links = list(dict.fromkeys(addresses))[:MAX_LINKS]
        if set(links) <= set(self.by_mac.get(mac, ())):
            return False
        self.by_mac.pop(mac, None)
        self.by_mac[mac] = links
        if len(self.by_mac) > MAX_DEVICES:
            del self.by_mac[next(iter(self.by_mac))]
        return True

    def keep(self, macs: Container[str]) -> None:
        self.by_mac = {mac: links for mac, links in self.by_mac.items() if mac in macs}
