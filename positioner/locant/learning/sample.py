"""A bounded sample of traffic, in which each place has an equal share. It is only in memory."""

from collections.abc import Hashable
from random import Random
from typing import Generic, TypeVar

from locant.matching.fix import Fix

Item = TypeVar("Item")

MOST_SCANS = 3000  # By measurement, a round then takes seconds and some 100 MB.
MOST_BYTES = 32_000_000  # Judged, for a Pi. That is as many scans with some 400 readings each.
_PLACE_M = 2.0  # Judged: about the least error of a fix.


class TrafficSample(Generic[Item]):
    """A reservoir for each place, so that parked devices do not crowd out those that move."""

    def __init__(self) -> None:
        self._empty()

    def _empty(self) -> None:
        self._reservoirs: dict[Hashable, list[tuple[Item, int]]] = {}
        self._offered: dict[Hashable, int] = {}
        self._size = self._bytes = 0
        self._share = MOST_SCANS
        self._random = Random(0)

    def add(self, item: Item, fix: Fix, size_bytes: int = 0) -> None:
        at = fix.guess or fix
        x_m, y_m = at.x_m or 0.0, at.y_m or 0.0
        place = at.floor, at.building, at.room, x_m // _PLACE_M, y_m // _PLACE_M
        offered = self._offered[place] = self._offered.get(place, 0) + 1
        if offered <= self._share:
            self._reservoirs.setdefault(place, []).append((item, size_bytes))
            self._size += 1
            self._bytes += size_bytes
        elif (slot := int(self._random.random() * offered)) < self._share:
            reservoir = self._reservoirs.get(place, [])
            if slot < len(reservoir):
                self._bytes += size_bytes - reservoir[slot][1]
                reservoir[slot] = item, size_bytes
        while self._size > MOST_SCANS or self._bytes > MOST_BYTES:
            self._shrink()

    def take(self) -> list[Item]:
        """The sample so far. A new one begins."""
        items = [item for reservoir in self._reservoirs.values() for item, _ in reservoir]
        self._empty()
        return items

    def _shrink(self) -> None:
        """Cut the fullest reservoirs by a tenth. If each has one scan, drop a tenth of them."""
        reservoirs = self._reservoirs
        if (fullest := max(map(len, reservoirs.values()))) > 1:
            self._share = fullest * 9 // 10
            for place, reservoir in reservoirs.items():
                if len(reservoir) > self._share:
                    reservoirs[place] = self._random.sample(reservoir, self._share)
        else:
            for place in self._random.sample(list(reservoirs), max(len(reservoirs) // 10, 1)):
                del reservoirs[place]
        self._size = sum(map(len, reservoirs.values()))
        self._bytes = sum(size for reservoir in reservoirs.values() for _, size in reservoir)
