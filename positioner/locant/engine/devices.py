"""What the engine keeps of a device between scans. None of it refers to a map's points."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from locant.model.constants import TrackingConstants
from locant.tracking.gain import DeviceGain
from locant.tracking.misses import CollectorMisses
from locant.tracking.rooms import RoomFilter
from locant.tracking.track import Track


class DeviceState:
    __slots__ = ("gain", "misses", "rooms", "track")

    def __init__(self, constants: TrackingConstants) -> None:
        self.misses = CollectorMisses(constants)
        self.gain = DeviceGain(constants)
        self.track = Track(constants)
        self.rooms = RoomFilter(constants)


def batches(devices: Sequence[DeviceState]) -> Iterator[list[list[int]]]:
    """Schedule scans, given each one's device, so that as many as possible are worked on at once.

    A batch can be matched in one call, as no device's applied gain changes within it. It is a list
    of rounds, each of which has at most one scan of a device, and can be filtered in one call.
    """
    if len(set(devices)) == len(devices):
        yield [list(range(len(devices)))]
        return
    waiting: dict[DeviceState, deque[int]] = {}
    for row, device in enumerate(devices):
        waiting.setdefault(device, deque()).append(row)
    while waiting:
        taken = [
            [rows.popleft() for _ in range(min(len(rows), device.gain.scans_until_refresh))]
            for device, rows in waiting.items()
        ]
        yield [[row for row in rows if row is not None] for rows in zip_longest(*taken)]
        waiting = {device: rows for device, rows in waiting.items() if rows}
