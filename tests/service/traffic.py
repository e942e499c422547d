"""Traffic for a running positioner to learn from, and what can be seen of its learning."""

import json
import os
import secrets
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from tests.service.home import ROOT
from tests.service.live import publishing

CARTS = 10
MOST_NICENESS = 19


def publish_scan(peer, device, scan):
    window = {"mode": "mobile", "rss_dbm": scan}
    peer.publish(f"{ROOT}/collectors/{device}/window", json.dumps(window))


@contextmanager
def traffic(broker, scans):
    """Carts send these scans over and over, a hundred a second between them."""
    coming = cycle(list(scans))

    def windows():
        return {f"cart-{n}": {"mode": "mobile", "rss_dbm": next(coming)} for n in range(CARTS)}

    with publishing(broker, windows):
        yield


def served_errors_m(broker, scans):
    """The positioner's error for each scan, sent by a device of its own. NaN if it is unknown."""
    names = [f"probe-{secrets.token_hex(4)}" for _ in range(len(scans))]
    peer = broker.client(*(f"{ROOT}/devices/{name}/position" for name in names))
    for name, scan in zip(names, scans, strict=True):
        publish_scan(peer, name, scan)
    found = {each["device"]: each for each in (json.loads(peer.next().payload) for _ in names)}
    xy_m = np.array([(found[name]["x_m"], found[name]["y_m"]) for name in names], float)
    return np.hypot(*(xy_m - scans.labels.xy_m).T)


def health_when(broker, matches, timeout_s=90):
    """The retained health message, or the first after it, that matches."""
    peer = broker.client(f"{ROOT}/health")
    return json.loads(peer.next(lambda each: matches(json.loads(each.payload)), timeout_s).payload)


def background_jobs(positioner):
    """The ids of its child processes that learn or load a map."""
    found = []
    for children in Path(f"/proc/{positioner.pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            pids = children.read_text().split()
            found += [int(p) for p in pids if b"spawn" in Path(f"/proc/{p}/cmdline").read_bytes()]
    return found


def learning_process(positioner):
    """The id of the job that has lowered its priority, as only a round of learning does."""
    usual = os.getpriority(os.PRIO_PROCESS, positioner.pid)
    if usual == MOST_NICENESS:
        pytest.skip("at the lowest priority, a round of learning cannot be told from other jobs")
    for pid in background_jobs(positioner):
        with suppress(ProcessLookupError):
            if os.getpriority(os.PRIO_PROCESS, pid) > usual:
                return pid
    return None
