"""The installer's edits to settings files, read back by tomllib."""

import subprocess
import tomllib

import pytest

from tests.support import ROOT


def set_setting(path, key, text):
    script = 'set -euo pipefail; source "$0"; set_setting "$@"'
    library = ROOT / "deploy/lib/settings.sh"
    subprocess.run(["bash", "-c", script, library, path, key, text], check=True)


@pytest.mark.parametrize("text", ["ana", 'o"b', "o'b", "a\\b", "$HOME & /x/", "café #1"])
def test_text_stays_text(tmp_path, text):
    path = tmp_path / "a.toml"
    path.write_text('username = "o"\nname = "cart"')
    set_setting(path, "username", text)
    assert tomllib.loads(path.read_text()) == {"username": text, "name": "cart"}


@pytest.mark.parametrize("line", ['ca-file = "x"', "ca_file='x' # Mine", '\tca-file\t= "x"\r'])
def test_a_line_typed_by_hand_is_kept_replaced_or_removed(tmp_path, line):
    path = tmp_path / "a.toml"
    typed = f"# Mine\n{line}\nchannel = [\n  1,\n]\n".encode()
    path.write_bytes(typed)
    set_setting(path, "ca-file", "x")
    assert path.read_bytes() == typed
    set_setting(path, "ca-file", "y")
    assert tomllib.loads(path.read_text()) == {"ca-file": "y", "channel": [1]}
    set_setting(path, "ca-file", "")
    assert path.read_text() == "# Mine\nchannel = [\n  1,\n]\n"
