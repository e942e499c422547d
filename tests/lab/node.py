"""The guest as its owner sees it: the installer, the services and the broker."""

import json
import os
import queue
import ssl
import subprocess
import time
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.lab.air import name, sh

PATIENCE_S = 240  # An emulated processor on a busy host is some fifty times slower than a real one.

# A user's shell: without the lab's PYTHONPATH, so that only what was installed can run.
SHELL = {
    **{name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPYCACHEPREFIX")},
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": "/srv/wheels",
    "PIP_COMPILE": "0",  # The image has the bytecode.
}


def sudo(command):
    return sh(command, env=SHELL, cwd="/root")


def install(arguments="", answers=None, tree="/src"):
    """Run the installer: unattended, or at a terminal where these answers are typed."""
    command = f"{tree}/deploy/install.sh {arguments}"
    if answers is not None:
        typed = "".join(f"{answer}\n" for answer in answers)
        command = f"printf '{typed}' | script --quiet --return --command '{command}' /dev/null"
    return sudo(command)


def shown(unit, name):
    return sh(f"systemctl show --value --property {name} {unit}").strip()


def mode_of(radio):
    return sh(f"iw {name(radio)} info").split("type ")[1].split()[0]


def until(condition, what):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s, f"gave up waiting until {what}"
        time.sleep(0.5)


def succeeds(command):
    return subprocess.run(command, shell=True, capture_output=True, env=SHELL).returncode == 0


class Peer:
    """An MQTT client with a login from the installed broker, subscribed to all it may read."""

    def __init__(self, kind, name):
        path = Path(f"/root/{name}.login")
        if not path.exists():
            sudo(f"locant-broker add {kind} {name}")
        head, begin, rest = path.read_text().partition("-----BEGIN")
        login = dict(line.split("=") for line in head.splitlines())
        self.heard = []
        self._news = queue.Queue()
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.tls_set_context(ssl.create_default_context(cadata=begin + rest))
        self.client.username_pw_set(login["username"], login["password"])
        self.client.reconnect_delay_set(0.5, 1)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_message = lambda _client, _data, message: self._take(message)
        self.client.connect("127.0.0.1", 8883)
        self.client.loop_start()
        until(self.client.is_connected, f"{name} is connected")

    def _take(self, message):
        self.heard.append(message)
        self._news.put(message)

    def forget(self):
        """Pass over all that has arrived, so that `expect` sees only what comes next."""
        self._news = queue.Queue()

    def expect(self, topic, matches=lambda message: True):
        """The next JSON message that matches, on a topic under the site."""
        deadline_s, last = time.monotonic() + PATIENCE_S, None
        while (left_s := deadline_s - time.monotonic()) > 0:
            try:
                message = self._news.get(timeout=left_s)
            except queue.Empty:
                break
            if message.topic == f"locant/home/{topic}" and message.payload:
                last = json.loads(message.payload)
                if matches(last):
                    return last
        raise AssertionError(f"no such message came on {topic}; the last was {last}")
