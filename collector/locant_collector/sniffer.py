"""Raw frames from a monitor interface."""

import socket
import struct
from collections.abc import Callable

from scapy.arch.linux import L2ListenSocket
from scapy.config import conf
from scapy.data import ARPHRD_IEEE80211_RADIOTAP
from scapy.packet import Raw

BUFFER_BYTES = 8 * 1024 * 1024  # Half a second of the busiest air. Only what waits is allocated.
SNAP_BYTES = 1024  # Enough for the headers, and for a beacon as far as its channel.
BATCH_FRAMES = 4096  # Then the loop gets a turn, however fast frames come.
_SO_RCVBUFFORCE, _SOL_PACKET, _PACKET_STATISTICS = 33, 263, 6

# We read the bytes ourselves, and scapy would warn of a link type that it cannot dissect.
conf.l2types.register_num2layer(ARPHRD_IEEE80211_RADIOTAP, Raw)


class Sniffer:
    """A packet socket that never blocks. After any OSError it is dead, and must be opened anew."""

    def __init__(self, interface_name: str) -> None:
        self._scapy = L2ListenSocket(iface=interface_name, promisc=False)
        self._socket = self._scapy.ins
        self._socket.setblocking(False)
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, BUFFER_BYTES)
        except PermissionError:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)

    def drain(self, read: Callable[[bytes], None]) -> bool:
        """Pass on the frames that wait, and say whether that was all of them."""
        receive = self._socket.recv
        try:
            for _ in range(BATCH_FRAMES):
                read(receive(SNAP_BYTES))
        except BlockingIOError:
            return True
        return False

    def forgive_restart(self) -> None:
        """Clear the error that the link left when we ourselves set it down and up again."""
        self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)

    def drops(self) -> int:
        """How many frames the kernel has dropped since the last call."""
        statistics = self._socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8)
        return int(struct.unpack("II", statistics)[1])

    def close(self) -> None:
        self._scapy.close()
