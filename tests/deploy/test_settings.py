"""The installer's edits to settings files, read back by tomllib."""

import tomllib

import pytest

from deploy.lib import settings


def change(path, key, text):
    settings.main(str(path), key, text)
    return tomllib.loads(path.read_text())


@pytest.mark.parametrize("text", ["ana", 'o"b', "o'b", "a\\b", "$HOME & /x/", "café #1"])
def test_text_stays_text(tmp_path, capsys, text):
    path = tmp_path / "a.toml"
    path.write_text('username = "o"\nname = "cart"')
    assert change(path, "username", text) == {"username": text, "name": "cart"}
    settings.main(str(path))
    assert capsys.readouterr().out == f"username\0{text}\0name\0cart\0"


@pytest.mark.parametrize(
    "line",
    [
        'ca-file = "x"',
        "ca_file='x' # Mine",
        '\tca-file\t= "x"\r',
        '"ca-file" = "x"',
        'CA_FILE = """\nx"""',
    ],
)
def test_a_line_typed_by_hand_is_kept_replaced_or_removed(tmp_path, line):
    path = tmp_path / "a.toml"
    typed = f"# Mine\n{line}\nchannel = [\n  1,\n]\n".encode()
    path.write_bytes(typed)
    change(path, "ca-file", "x")
    assert path.read_bytes() == typed
    assert list(change(path, "ca-file", "y").values()) == ["y", [1]]
    change(path, "ca-file", "")
    assert path.read_text() == "# Mine\nchannel = [\n  1,\n]\n"


def test_a_switch_replaces_its_opposite(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text("no_home_assistant = true")
    assert change(path, "home-assistant", "yes") == {"home-assistant": True}
    assert change(path, "home-assistant", "no") == {"home-assistant": False}


def test_a_broken_file_is_named_and_left_as_it_is(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text("name = cart")
    with pytest.raises(SystemExit, match=r"a\.toml is not valid TOML"):
        change(path, "site", "home")
    assert path.read_text() == "name = cart"
