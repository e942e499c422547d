"""What the positioner says: each message once, and everything again after a reconnection."""

from collections import deque
from collections.abc import Iterable

from locant.service.device import Device
from locant.service.home_assistant import HomeAssistant, Retained
from locant_common.link import Message
from locant_common.messages import encode
from locant_common.topics import Topics, is_level

MAX_WAITING_EVENTS = 1000  # Bounds the memory while the broker is down. The oldest go first.


class Announcer:
    def __init__(self, topics: Topics, home_assistant: HomeAssistant | None) -> None:
        self._topics = topics
        self._home_assistant = home_assistant
        self._retained: Retained = {}  # An empty payload is a clearing that is still to be sent.
        self._outbox: list[Message] = []
        self._events: deque[Message] = deque(maxlen=MAX_WAITING_EVENTS)
        self._position_topics: dict[str, str] = {}
        self._rooms: dict[str, str] = {}
        self._collectors: dict[str, str] = {}
        self._behind = False

    def retain(self, payloads: Retained) -> None:
        """Publish those that changed."""
        for topic, payload in payloads.items():
            if self._retained.get(topic) != payload:
                self._retained[topic] = payload
                self._outbox.append(Message(topic, payload, True))

    def device(self, device: Device) -> None:
        name, assistant = device.name, self._home_assistant
        topic = self._position_topics.get(name)
        if topic is None:
            topic = self._position_topics[name] = self._topics.device(name, "position")
            if assistant:
                self.retain(assistant.device_config(name))
        self._retained[topic] = payload = encode(device.position)
        self._outbox.append(Message(topic, payload, True))
        if self._rooms.get(name) != device.room:
            self._rooms[name] = device.room
            if assistant:
                self.retain(assistant.device_state(device))
            self.retain({self._topics.device(name, "room"): device.room.encode()})
            self._events += (Message(self._topics.events, encode(e)) for e in device.events())

    def collector(self, name: str, state: str) -> None:
        if self._collectors.get(name) != state:
            self._collectors[name] = state
            if self._home_assistant:
                self.retain(self._home_assistant.collector_config(name))
            self.retain({self._topics.collector_health(name): state.encode()})

    def clear(self, name: str) -> None:
        """Take away every retained trace of a device or collector, whichever run left it."""
        for said in (self._position_topics, self._rooms, self._collectors):
            said.pop(name, None)
        topics = [
            self._topics.device(name, leaf) for leaf in ("position", "room", "presence", "zones")
        ]
        if self._home_assistant:
            topics[:0] = self._home_assistant.device_config(name)
        if is_level(name):
            topics += [self._topics.collector_status(name), self._topics.collector_health(name)]
            if self._home_assistant:
                topics += self._home_assistant.collector_config(name)
        self.retain(dict.fromkeys(topics, b""))

    def repeat(self) -> None:
        """Say only how things stand now, in place of whatever is waiting."""
        self._outbox.clear()
        self._behind = True

    def take(self) -> list[Message]:
        """The messages to publish now."""
        messages: Iterable[Message] = self._outbox
        if self._behind:
            messages = [Message(topic, payload, True) for topic, payload in self._retained.items()]
        messages = [*messages, *self._events]
        for message in messages:
            if self._retained.get(message.topic) == b"":
                del self._retained[message.topic]
        self._outbox, self._behind = [], False
        self._events.clear()
        return messages
