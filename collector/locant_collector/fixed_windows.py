"""Fixed mode's windows, which hold enrolled devices and nothing of anyone else."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from locant_collector.channels import overlaps
from locant_collector.multilink import announcement
from locant_collector.radiotap import BEACON
from locant_collector.windows import Windower, address_of, addresses_of
from locant_common.link_addresses import LinkAddresses
from locant_common.messages import Listen, Window
from locant_common.readings import source_key

LEAK_DB = 6.0  # So much weaker than lately, one channel along, a device is taken to leak.
LEAK_MEMORY_S = 15.0
MAX_FRAME_TIMES = 8  # For each device. With 2,048 of them, a window still fits in a message.
_FRAMES_AT_ONE_TIME = 3  # As many as the positioner needs before it takes a miss for silence.


class FixedWindower(Windower):
    """Keeps enrolled devices. Nobody else's address is stored, even for a moment."""

    mode = "fixed"

    def __init__(self, macs: Collection[str]) -> None:
        super().__init__()
        self._configured = macs
        self.enrolled = addresses_of(macs)
        self._lately: dict[str, tuple[float, int, float]] = {}  # When, where and how strongly.
        self._links = LinkAddresses()
        self._told_links: dict[str, list[str]] = {}
        self._link_owners: dict[bytes, bytes] = {}
        self._beacon_mhz: set[int] = set()
        self._heard_by_link: set[str] = set()
        self._frame_times = defaultdict[str, Counter[tuple[int, float]]](Counter)

    def follow(self, listen: Listen) -> None:
        self.enrolled = addresses_of([*self._configured, *listen.macs])
        self._sums = {mac: sums for mac, sums in self._sums.items() if mac in self.enrolled}
        for mac, links in listen.link_macs.items():
            # What the positioner merely repeats is older than what we have heard since.
            if links != self._told_links.get(mac):
                self._links.learn(source_key(mac), addresses_of(links).values())
        self._told_links = listen.link_macs
        self._links.keep(set(self.enrolled.values()))
        self._index_links()

    def note_joining(self, sender: bytes, data: bytes) -> None:
        said = announcement(data)
        if said is None or said.mld_address not in self.enrolled:
            return
        mac = self.enrolled[said.mld_address]
        if said.other_links is None:  # It only authenticates, and may yet keep the links it has.
            others = self._links.by_mac.get(mac, [])
        else:
            others = [link.hex(":") for link in said.other_links]
        if self._links.learn(mac, [sender.hex(":"), *others]):
            self._index_links()

    def close(
        self, now_s: float, unix_s: float, duration_s: float, tuned_mhz: Collection[int] | None
    ) -> Window | None:
        by_link, frame_times = self._heard_by_link, self._frame_times
        self.beacon_mhz = self._beacon_mhz
        window = super().close(now_s, unix_s, duration_s, tuned_mhz)
        if window is not None:
            heard = {mac for mac, dbm in window.rss_dbm.items() if dbm is not None}
            window.link_macs = {
                mac: self._links.by_mac[mac] for mac in by_link & heard if mac in self._links.by_mac
            }
            window.frame_times = {
                mac: _sample(times) for mac, times in frame_times.items() if mac in heard
            }
        return window

    def discard(self) -> None:
        super().discard()
        self._beacon_mhz = set()
        self._heard_by_link, self._frame_times = set(), defaultdict(Counter)

    def _index_links(self) -> None:
        self._link_owners = {
            address_of(link): address_of(mac)
            for mac, links in self._links.by_mac.items()
            for link in links
        }

    def _admit(self, sender: bytes, mhz: int, kind: int) -> bytes | None:
        if mhz and kind == BEACON:
            self._beacon_mhz.add(mhz)
        source = sender if sender in self.enrolled else self._link_owners.get(sender)
        if source is not None:
            mac = self.enrolled[source]
            if source != sender:
                self._heard_by_link.add(mac)
            if mhz and self.offset_s is not None:
                self._frame_times[mac][mhz, self.offset_s] += 1
        return source

    def _complete(self, window: Window, now_s: float) -> None:
        """A device that sent nothing is left out: a phone at rest is quiet for minutes.

        One that was heard only as a leak is unmeasured.
        """
        assert window.frames is not None
        assert window.source_mhz is not None
        self._lately = {
            mac: last for mac, last in self._lately.items() if 0 <= now_s - last[0] <= LEAK_MEMORY_S
        }
        for mac, mhz in list(window.source_mhz.items()):
            dbm = window.rss_dbm[mac]
            assert dbm is not None
            _, last_mhz, last_dbm = self._lately.get(mac, (now_s, mhz, dbm))
            if overlaps(mhz, last_mhz) and dbm < last_dbm - LEAK_DB:
                window.rss_dbm[mac], window.frames[mac] = None, 0
                del window.source_mhz[mac]
            else:
                self._lately[mac] = now_s, mhz, dbm


def _sample(frames: Counter[tuple[int, float]]) -> list[tuple[int, float]]:
    """A few of the frames' channels and times, spread evenly."""
    times = [time for time, count in frames.items() for _ in range(min(count, _FRAMES_AT_ONE_TIME))]
    return times[:: math.ceil(len(times) / MAX_FRAME_TIMES)]
