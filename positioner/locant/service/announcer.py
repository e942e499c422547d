"""What the positioner says: each change at once, and retained topics again in portions."""

from collections import OrderedDict, deque
from collections.abc import Iterable

from locant.service.device import Device
from locant.service.home_assistant import HomeAssistant, Retained
from locant_common.link import Message
from locant_common.messages import encode
from locant_common.topics import Topics, is_level

# Two each for as many devices as a site can have, in some 3 MB. The oldest go first.
MAX_WAITING_EVENTS = 15_000

_Queue = OrderedDict[str, None]


class Announcer:
    def __init__(self, topics: Topics, home_assistant: HomeAssistant | None) -> None:
        self._topics = topics
        self._home_assistant = home_assistant
        self._retained: Retained = {topics.status: b"online"}
        self._outbox: list[Message] = []
        self._events: deque[Message] = deque(maxlen=MAX_WAITING_EVENTS)
        # Topics in order, each to be sent as it stands when its turn comes.
        self._to_resend = _Queue()
        self._configs_to_resend = _Queue()  # Home Assistant's are most of the bytes, and can wait.
        self._going_online = False
        self._resent: list[str] = []
        self._clearing: dict[str, None] = {}  # Topics that the broker may not have cleared yet.
        self._position_topics: dict[str, str] = {}
        self._rooms: dict[str, str] = {}
        self._collectors: dict[str, str] = {}

    @property
    def all_cleared(self) -> bool:
        """Whether the broker has confirmed that every removed topic is cleared."""
        return not self._clearing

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
        self.postpone()  # Nothing that was waiting may follow the clearing.
        for topic in topics:
            self._retained.pop(topic, None)
            self._configs_to_resend.pop(topic, None)
            self._to_resend[topic] = self._clearing[topic] = None

    def take(self) -> list[Message]:
        """The changes since the last call, and the events."""
        if self._going_online:  # On a slow link, changes would hold `online` up for minutes.
            self.postpone()
            return []
        messages, self._outbox = [*self._outbox, *self._events], []
        self._events.clear()
        if self._to_resend:
            for message in messages:
                self._to_resend.pop(message.topic, None)
                self._clearing.pop(message.topic, None)
        return messages

    def postpone(self) -> None:
        """The changes cannot go now. Each topic will get only its latest."""
        self._queue(message.topic for message in self._outbox)
        self._outbox.clear()

    def repeat(self) -> None:
        """Send every retained topic again."""
        self._queue([*self._clearing, *self._retained])

    def go_online(self) -> None:
        """As `repeat`, with `online` after all the states that it vouches for."""
        self.repeat()
        self._to_resend.move_to_end(self._topics.status)
        self._going_online = True

    def take_resent(self, enough_bytes: float) -> list[Message]:
        """The next of the topics that are postponed, repeated or cleared."""
        messages, size_bytes = [], 0
        for queue, until_bytes in (
            (self._configs_to_resend, 0 if self._going_online else enough_bytes / 2),
            (self._to_resend, enough_bytes),
            (self._configs_to_resend, enough_bytes),
        ):
            while queue and size_bytes < until_bytes:
                topic, _ = queue.popitem(last=False)
                messages.append(Message(topic, self._retained.get(topic, b""), True))
                size_bytes += len(topic) + len(messages[-1].payload)
        self._resent = [message.topic for message in messages]
        self._going_online &= self._topics.status in self._to_resend
        return messages

    def confirm_resent(self) -> None:
        """The broker has what `take_resent` gave last."""
        for topic in self._resent:
            if topic not in self._to_resend:
                self._clearing.pop(topic, None)
        self._resent = []

    def _queue(self, topics: Iterable[str]) -> None:
        for topic in topics:
            is_state = topic.startswith(self._topics.root) or topic in self._clearing
            (self._to_resend if is_state else self._configs_to_resend)[topic] = None
