"""Home Assistant's MQTT discovery, and the plain states that its entities read."""

import hashlib
import re
from typing import Any

from locant.service.device import Device
from locant_common import __version__
from locant_common.messages import encode
from locant_common.topics import Topics, check_level

Retained = dict[str, bytes]  # Payloads by topic.


class HomeAssistant:
    """No entity reads a time or a measurement: each change is a row in the recorder."""

    def __init__(self, topics: Topics, prefix: str) -> None:
        for level in prefix.split("/"):
            check_level(level, "discovery prefix")
        self.birth_topic = f"{prefix}/status"
        self._topics = topics
        self._prefix = prefix

    def device_config(self, name: str) -> Retained:
        room_topic = self._topics.device(name, "room")
        available = {
            "topic": room_topic,
            "value_template": "{{ 'offline' if value == 'unavailable' else 'online' }}",
        }
        room = {
            "platform": "sensor",
            "name": "Room",
            "icon": "mdi:floor-plan",
            "state_topic": room_topic,
        }
        tracker = {
            "platform": "device_tracker",
            "name": None,
            "source_type": "router",
            "state_topic": self._topics.device(name, "presence"),
            "json_attributes_topic": self._topics.device(name, "zones"),
        }
        return self._config("device", name, [available], room=room, tracker=tracker)

    def device_state(self, device: Device) -> Retained:
        if device.room == "away":
            presence = b"not_home"
        # A fixed collector heard it, so it is near. A mobile one may be reporting from anywhere.
        elif device.room == "unavailable" or (device.room == "unknown" and device.mode == "mobile"):
            presence = b"None"
        else:
            presence = b"home"
        zones = {"in_zones": ["zone.home"] if presence == b"home" else []}
        return {
            self._topics.device(device.name, "presence"): presence,
            self._topics.device(device.name, "zones"): encode(zones),
        }

    def collector_config(self, name: str) -> Retained:
        health = {
            "platform": "sensor",
            "name": "Health",
            "icon": "mdi:access-point",
            "entity_category": "diagnostic",
            "device_class": "enum",
            "options": ["online", "deaf", "offline", "clash"],
            "state_topic": self._topics.collector_health(name),
        }
        return self._config("collector", name, [], health=health)

    def _config(
        self, kind: str, name: str, availability: list[dict[str, str]], **parts: dict[str, Any]
    ) -> Retained:
        # The slug is for people. The hash keeps apart the names that share a slug, or have none.
        slug = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        digest = hashlib.sha256(f"{self._topics.site}/{kind}/{name}".encode()).hexdigest()[:10]
        identity = f"locant_{slug or kind}_{digest}"
        config = {
            "device": {
                "identifiers": [identity],
                "name": name if kind == "device" else f"{name} collector",
                "manufacturer": "locant",
            },
            "origin": {"name": "locant", "sw_version": __version__},
            "availability": [{"topic": self._topics.status}, *availability],
            "availability_mode": "all",
            "components": {
                key: {**part, "unique_id": f"{identity}_{key}"} for key, part in parts.items()
            },
        }
        return {f"{self._prefix}/device/{identity}/config": encode(config)}
