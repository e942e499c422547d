"""The installer's choice of a source, on made-up adapters that are free and can monitor."""

import subprocess

import pytest

from tests.support import ROOT

SCRIPT = """
set -euo pipefail
source "$0"
declare -A option="($2)"
names=$1
wifi_interfaces() { echo "$names"; }
radio_of() { echo "phy${1: -1}"; }
permanent_mac() { echo "02:00:00:00:00:0${1: -1}"; }
can_monitor() { true; }
is_connected() { false; }
is_another_collectors() { false; }
config_of() { :; }
get_setting() { :; }
say() { :; }
choose_adapter
echo "$adapter_source"
"""


@pytest.mark.parametrize(
    ("names", "options", "source"),
    [
        ("wlan0", "", "scan"),
        ("wlan0 ap0", "[interface]=wlan0", "scan"),
        ("", "[interface]=02:00:00:00:00:07", "scan"),
        ("wlan0", "[source]=monitor", "monitor"),
        ("wlan0", "[mode]=fixed", "monitor"),
        ("wlan0 wlan1", "[interface]=wlan1", "monitor"),
        ("wlan0", "[interface]=02:00:00:00:00:07", "monitor"),
    ],
)
def test_the_only_radio_is_taken_only_on_request(names, options, source):
    command = ["bash", "-c", SCRIPT, ROOT / "deploy/lib/adapter.sh", names, options]
    assert subprocess.check_output(command, text=True).strip() == source
