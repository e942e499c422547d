"""A way to a real broker that can be slow, be cut, or spoil a SUBSCRIBE. It reads MQTT 3.1.1."""

import socket
import threading
import time
from contextlib import suppress

PUBLISH, SUBSCRIBE, SUBACK = 0x30, 0x80, 0x90
FAILURE = b"\x80"


def packets(sock):
    """Each packet's first byte, its length field and the rest."""
    with sock.makefile("rb") as stream:
        while first := stream.read(1):
            field = stream.read(1)
            while field[-1] & 0x80:
                field += stream.read(1)
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(field))
            yield first, field, stream.read(length)


def filters_of(subscribe):
    rest = subscribe[2:]
    while rest:
        length = int.from_bytes(rest[:2])
        yield rest[2 : 2 + length].decode()
        rest = rest[3 + length :]


class Proxy:
    def __init__(self, broker, host="127.0.0.1"):
        self.bytes_per_s = None  # From the client.
        self.spoil = []  # What happens to the next SUBSCRIBEs: "refuse" or "swallow".
        self.refused_filters = set()
        self.connections = 0
        self.bytes_published = 0
        self._broker, self._sockets = broker, []
        self._listener = socket.create_server((host, 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"mqtt://{host}:{self.port}"
        self.client = broker.client

    def cut(self):
        sockets, self._sockets = self._sockets, []
        hang_up(*sockets)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        hang_up(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        broker, refusals = socket.socket(), {}
        with suppress(OSError, IndexError):
            broker.connect(("127.0.0.1", self._broker.port))
            self._sockets += [client, broker]
            for end in (client, broker):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=answer, args=(broker, client, refusals), daemon=True).start()
            self._forward(client, broker, refusals)
        hang_up(client, broker)

    def _forward(self, client, broker, refusals):
        free_s = 0.0
        for first, field, body in packets(client):
            if first[0] & 0xF0 == SUBSCRIBE:
                fate = self.spoil.pop(0) if self.spoil else None
                if fate == "swallow":
                    continue
                filters = list(filters_of(body))
                refused = refusals[body[:2]] = [
                    fate == "refuse" or each in self.refused_filters for each in filters
                ]
                for each, is_refused in zip(filters, refused, strict=True):
                    if is_refused:  # The broker gets a filter that matches nothing.
                        body = body.replace(each.encode(), b"x" * len(each))
            elif first[0] & 0xF0 == PUBLISH:
                self.bytes_published += len(body)
            if self.bytes_per_s:
                free_s = max(free_s, time.monotonic() - 0.01) + len(body) / self.bytes_per_s
                time.sleep(max(free_s - time.monotonic(), 0))
            broker.sendall(first + field + body)


def answer(broker, client, refusals):
    with suppress(OSError, IndexError):
        for first, field, body in packets(broker):
            if first[0] == SUBACK:
                body = body[:2] + b"".join(FAILURE if no else b"\0" for no in refusals[body[:2]])
            client.sendall(first + field + body)
    hang_up(client, broker)


def hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
