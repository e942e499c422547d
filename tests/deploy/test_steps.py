"""Single steps of the installer, with fakes for the parts of a Pi that the lab lacks."""

import subprocess

import pytest

from tests.support import ROOT

PRELUDE = """
set -euo pipefail
for library in "$0"/deploy/lib/*.sh; do source "$library"; done
ETC=$PWD VENV=$PWD UNITS=$PWD COUNTRY_FILE=$PWD/country
say() { echo "$*"; }
fail() { echo "$*"; exit 1; }
"""


def bash(script, folder):
    command = ["bash", "-c", PRELUDE + script, ROOT]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("architecture", "role", "is_refused"),
    [("armhf", "collector", True), ("armhf", "broker", False), ("arm64", "positioner", False)],
)
def test_a_32_bit_system_is_refused(tmp_path, architecture, role, is_refused):
    done = bash(f"dpkg() {{ echo {architecture}; }}; roles=({role}); check_architecture", tmp_path)
    assert (bool(done.returncode), "64-bit" in done.stdout) == (is_refused, is_refused)


def test_on_a_pi_the_country_and_the_switch_are_set_for_good(tmp_path):
    fakes = """
    raspi-config() { echo "raspi-config $*"; }
    nmcli() { if (($# == 2)); then echo disabled; else echo "nmcli $*"; fi; }
    systemctl() { true; }
    """
    said = bash(f"{fakes} take --country DE; switch_wifi_on", tmp_path).stdout.splitlines()
    assert {"raspi-config nonint do_wifi_country DE", "nmcli radio wifi on"} <= set(said)


def test_an_upgrade_gives_every_site_a_password_and_a_backup(tmp_path):
    for unit, password in {"locant-positioner": "mine\n", "locant-positioner@barn": "\n"}.items():
        (tmp_path / f"{unit}.toml").touch()
        (tmp_path / f"{unit}.http-password").write_text(password)
    (tmp_path / "locant-positioner.service").touch()
    done = bash('backups_are_new=1; update_installed; echo "${services[*]}"', tmp_path)
    assert "barn.http-password was empty" in done.stdout
    assert done.stdout.endswith("locant-backup.timer locant-backup@barn.timer\n")
    assert (tmp_path / "locant-positioner.http-password").read_text() == "mine\n"
    assert len((tmp_path / "locant-positioner@barn.http-password").read_text().strip()) == 24
