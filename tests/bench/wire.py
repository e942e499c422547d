"""A bare MQTT client for making load: paho would take the core that the service needs."""

import select
import socket


def _packet(kind, body):
    size, length = len(body), bytearray()
    while True:
        size, digit = divmod(size, 128)
        length.append(digit | (128 if size else 0))
        if not size:
            return bytes([kind]) + length + body


def _text(text):
    return len(text).to_bytes(2) + text.encode()


def publication(topic, payload):
    return _packet(0x30, _text(topic) + payload)


class Wire:
    def __init__(self, port, topic):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send = self.socket.sendall
        self.send(_packet(0x10, _text("MQTT") + b"\x04\x02\0\0" + _text("")))
        self.send(_packet(0x82, b"\0\1" + _text(topic) + b"\0"))
        self.socket.recv(9, socket.MSG_WAITALL)  # CONNACK and SUBACK.
        self._buffer = b""

    def receive(self, timeout_s):
        """The (topic, payload) pairs that have arrived, retained ones aside."""
        if not select.select([self.socket], [], [], max(timeout_s, 0))[0]:
            return []
        data, at, found = self._buffer + self.socket.recv(1 << 22), 0, []
        while at + 4 < len(data):
            size, body = data[at + 1], at + 2
            if size > 127:  # No position needs a third length byte.
                size, body = size - 128 + 128 * data[body], body + 1
            if body + size > len(data):
                break
            payload = body + 2 + int.from_bytes(data[body : body + 2])
            if data[at] == 0x30:
                found.append((data[body + 2 : payload], data[payload : body + size]))
            at = body + size
        self._buffer = data[at:]
        return found
