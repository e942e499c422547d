"""A link to the broker whose wait a call from another thread can cut short."""

import socket

from locant.service.calls import CallQueue
from locant_common.link import Link, Message


class WakeableLink(Link):
    def poll_or_wake(self, timeout_s: float, calls: CallQueue) -> list[Message]:
        """As `poll`, but it returns as soon as a call is waiting, with or without a broker."""
        # Read first: TLS may hold decrypted input that `select` cannot see.
        if messages := self.poll(0):
            return messages
        client = self._client
        if client and isinstance(sock := client.socket(), socket.socket):
            calls.wait(timeout_s, [sock], [sock] if client.want_write() else [])
        else:
            calls.wait(timeout_s)
        return self.poll(0)
