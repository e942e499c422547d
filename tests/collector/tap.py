"""A tap device that poses as a monitor interface, in a network namespace of its own."""

import ctypes
import fcntl
import os
import struct
import time
from contextlib import contextmanager
from pathlib import Path

from pyroute2 import IPRoute

from tests.support import lacking, skip_if_quick

_CLONE_NEWNET, _TUNSETIFF, _TUNSETLINK, _TAP_WITHOUT_INFO = (
    0x40000000,
    0x400454CA,
    0x400454CD,
    0x1002,
)


def set_link(name, state):
    with IPRoute() as route:
        route.link("set", ifname=name, state=state)


@contextmanager
def namespace():
    """Move this thread, and whatever it starts, to a network that has only loopback."""
    skip_if_quick()
    libc = ctypes.CDLL(None)
    if not Path("/dev/net/tun").exists():
        lacking("there is no /dev/net/tun")
    with Path("/proc/thread-self/ns/net").open() as home:
        if libc.unshare(_CLONE_NEWNET):
            lacking("a network namespace needs root")
        try:
            set_link("lo", "up")
            yield
        finally:
            assert libc.setns(home.fileno(), _CLONE_NEWNET) == 0


class Tap:
    name = "mon0"

    def __init__(self):
        self.plug()

    def plug(self):
        self._file = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(self._file, _TUNSETIFF, struct.pack("16sH22x", b"mon0", _TAP_WITHOUT_INFO))
        fcntl.ioctl(self._file, _TUNSETLINK, 803)
        set_link(self.name, "up")

    def unplug(self):
        os.close(self._file)

    def write(self, frame):
        os.write(self._file, frame)

    def stream(self, frames, per_s):
        """Write frames at a steady rate, and return the rate that was reached."""
        start_s, sent = time.monotonic(), 0
        for sent, frame in enumerate(frames, 1):
            os.write(self._file, frame)
            if sent % max(per_s // 1000, 1) == 0:
                time.sleep(max(0, start_s + sent / per_s - time.monotonic()))
        return sent / (time.monotonic() - start_s)


def resident_mb(pid, field="VmRSS"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6
