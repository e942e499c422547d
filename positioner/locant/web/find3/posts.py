"""A posted scan, in FIND3's form or in the older FIND's."""

from typing import Annotated

from msgspec import Meta, Struct, field

from locant_common.errors import LocantError
from locant_common.messages import MAX_WINDOW_SOURCES, Text
from locant_common.topics import check_level

Time = Annotated[float, Meta(ge=0, lt=1e14)]
Readings = Annotated[dict[Text, float], Meta(max_length=MAX_WINDOW_SOURCES)]

# "galaxy s9+" is a fair name, and the app shows no refusals. These twins are safe in a topic.
_TOPIC_SAFE = str.maketrans("/+#%", "／＋＃％")
_LEAST_MS = 1e11  # A smaller time is in seconds: as milliseconds it would be before 1974.


class Sensors(Struct):
    wifi: Readings = {}
    bluetooth: Readings = {}


class Post(Struct):
    """With FIND3's own keys on the wire, as it is also sent back."""

    time: Time = field(default=0, name="t")
    family: Text = field(default="", name="f")
    device: Text = field(default="", name="d")
    room: Text = field(default="", name="l")
    sensors: Sensors = field(default_factory=Sensors, name="s")

    def checked(self, now_unix_s: float) -> "Post":
        """With its names as FIND3 spells them, and its time in whole milliseconds."""
        if not (self.family.strip() and self.device.strip()):
            raise LocantError("Give a family and a device name.")
        time_ms = self.time if self.time >= _LEAST_MS else 1000 * (self.time or now_unix_s)
        name = check_level(device_name(self.device), "device")
        return Post(int(time_ms), self.family, name, self.room.strip().lower(), self.sensors)


class OldReading(Struct):
    mac: Text
    rssi: float


class OldPost(Struct):
    group: Text = ""
    username: Text = ""
    location: Text = ""
    timestamp: Time = 0
    readings: Annotated[list[OldReading], Meta(max_length=MAX_WINDOW_SOURCES)] = field(
        default_factory=list, name="wifi-fingerprint"
    )

    def as_post(self) -> Post:
        sensors = Sensors({reading.mac: reading.rssi for reading in self.readings})
        return Post(self.timestamp, self.group, self.username, self.location, sensors)


def device_name(given: str) -> str:
    return given.strip().lower().translate(_TOPIC_SAFE)
