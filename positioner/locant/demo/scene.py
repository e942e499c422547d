"""What the demo's radios hear, second by second."""

import math
from dataclasses import replace
from typing import NamedTuple

from locant.simulation.building import Point, home, office
from locant.simulation.frames import beacon, data_frame, pcap_record
from locant.simulation.radio import Air
from locant.simulation.walk import Walk
from locant_common.readings import Mode

SLOTS_PER_S = 10  # About as often as access points send beacons.
CHANNELS_MHZ = (2412, 2437, 5180)  # Channels 1, 6 and 36, which are common defaults.
PHONE_MAC = "02:00:00:00:00:a1"
ROUTER_MAC = "02:00:00:00:01:01"

# Days of traffic have to fit into minutes, so several carts walk and rounds of learning are short.
CARTS = 6  # Between them, they pass most rooms during a replacement.
HEAD_START_S = 37.0  # Of each cart on the next, so that they do not all pause at once.
LEARN_EVERY_S = 20
FIRST_REPLACED_S = 20
REPLACE_EVERY_S = 3 * LEARN_EVERY_S
REPLACED_AT_ONCE = 4


class Replacement(NamedTuple):
    """From this time on, new access points hang where the old ones did."""

    walked_s: float
    old: list[str]
    new: list[str]


class Scene:
    """An office with carts that carry collectors, or a home with a phone and three."""

    def __init__(self, mode: Mode, *, turnover: bool = False) -> None:
        """With `turnover`, the office's access points are all replaced, from west to east."""
        self.mode = mode
        building = office() if mode == "mobile" else home()
        self.air = Air(building)
        if mode == "mobile":
            carts = range(CARTS if turnover else 1)
            self._walks = {f"cart-{n + 1}": Walk(building, n, 5, n * HEAD_START_S) for n in carts}
        else:
            self._walks = {"phone": Walk(building, pause_s=10)}
        self.devices = list(self._walks)
        self.collectors = self.devices if mode == "mobile" else self.air.sources
        self.channels_mhz = CHANNELS_MHZ if mode == "mobile" else CHANNELS_MHZ[:1]
        self.replacements = _replacements(self.air) if turnover else []
        # Another seed gives the new access points other shadows, so no old fingerprint fits them.
        successors_m = {_successor(mac): at_m for mac, at_m in building.radios_m.items()}
        self._new_air = Air(replace(building, radios_m=successors_m), seed=1)

    def true_m(self, device: str, walked_s: float) -> Point:
        return self._walks[device].at(walked_s)

    def capture(self, walked_s: float, unix_s: float) -> list[bytes]:
        """Each collector's pcap records for one slot."""
        points_m = [walk.at(walked_s) for walk in self._walks.values()]
        if self.mode == "mobile":
            heard = [self._beacons(point_m, walked_s) for point_m in points_m]
        else:
            mhz = CHANNELS_MHZ[0]
            heard = [
                [beacon(ROUTER_MAC, -60, mhz)]
                + ([] if math.isnan(dbm) else [data_frame(PHONE_MAC, ROUTER_MAC, dbm, mhz)])
                for dbm in self.air.frames_dbm(points_m[0], 1)[0].tolist()
            ]
        return [b"".join(pcap_record(unix_s, frame) for frame in frames) for frames in heard]

    def _beacons(self, point_m: Point, walked_s: float) -> list[bytes]:
        gone = {mac for each in self.replacements if each.walked_s <= walked_s for mac in each.old}
        frames = []
        for air in (self.air, self._new_air) if gone else (self.air,):
            for number, dbm in enumerate(air.frames_dbm(point_m, 1)[0].tolist()):
                in_service = (self.air.sources[number] in gone) == (air is self._new_air)
                if in_service and not math.isnan(dbm):
                    mhz = CHANNELS_MHZ[number % len(CHANNELS_MHZ)]
                    frames.append(beacon(air.sources[number], dbm, mhz))
        return frames


def _replacements(air: Air) -> list[Replacement]:
    macs = sorted(air.sources, key=air.building.radios_m.__getitem__)
    groups = (sorted(macs[n : n + REPLACED_AT_ONCE]) for n in range(0, len(macs), REPLACED_AT_ONCE))
    return [
        Replacement(FIRST_REPLACED_S + n * REPLACE_EVERY_S, old, [*map(_successor, old)])
        for n, old in enumerate(groups)
    ]


def _successor(mac: str) -> str:
    return mac.replace(":00:01:", ":00:02:")
