"""What the demo's radios hear, second by second."""

import math

from locant.simulation.building import home, office
from locant.simulation.frames import beacon, data_frame, pcap_record
from locant.simulation.radio import Air
from locant.simulation.walk import Walk
from locant_common.readings import Mode

SLOTS_PER_S = 10  # About as often as access points send beacons.
CHANNELS_MHZ = (2412, 2437, 5180)  # Channels 1, 6 and 36, which are common defaults.
PHONE_MAC = "02:00:00:00:00:a1"
ROUTER_MAC = "02:00:00:00:01:01"


class Scene:
    """An office with a cart that carries a collector, or a home with a phone and three."""

    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self.air = Air(office() if mode == "mobile" else home())
        self.walk = Walk(self.air.building, pause_s=5 if mode == "mobile" else 10)
        self.device = "cart-1" if mode == "mobile" else "phone"
        self.collectors = [self.device] if mode == "mobile" else self.air.sources
        self.channels_mhz = CHANNELS_MHZ if mode == "mobile" else CHANNELS_MHZ[:1]

    def capture(self, walked_s: float, unix_s: float) -> list[bytes]:
        """Each collector's pcap records for one slot."""
        levels_dbm = self.air.frames_dbm(self.walk.at(walked_s), 1)[0].tolist()
        if self.mode == "mobile":
            heard = [
                [
                    beacon(mac, dbm, CHANNELS_MHZ[number % len(CHANNELS_MHZ)])
                    for number, (mac, dbm) in enumerate(
                        zip(self.air.sources, levels_dbm, strict=True)
                    )
                    if not math.isnan(dbm)
                ]
            ]
        else:
            mhz = CHANNELS_MHZ[0]
            heard = [
                [beacon(ROUTER_MAC, -60, mhz)]
                + ([] if math.isnan(dbm) else [data_frame(PHONE_MAC, ROUTER_MAC, dbm, mhz)])
                for dbm in levels_dbm
            ]
        return [b"".join(pcap_record(unix_s, frame) for frame in frames) for frames in heard]
