import click
import pytest
from click.testing import CliRunner

from locant_common.broker import broker_from
from locant_common.errors import LocantError
from locant_common.options import Program, broker_options, config_option, setting
from locant_common.readings import parse_mac


@click.group(cls=Program)
def program():
    pass


@program.command()
@config_option
@setting("--away-after", type=int, default=1)
@broker_options(None)
def show(away_after, broker):
    click.echo(away_after)


@program.command()
@setting("--other")
def other(other):
    pass


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    (config := tmp_path / "c.toml").write_text("Away_After = 2\nother = 'x'\n")
    filed, variables = ["show", "--config", str(config)], {"LOCANT_AWAY_AFTER": "3"}
    runs = [
        (["show"], {}),
        (filed, {}),
        (filed, variables),
        ([*filed, "--away-after=4"], variables),
    ]
    outputs = [CliRunner().invoke(program, words, env=env).output for words, env in runs]
    assert outputs == ["1\n", "2\n", "3\n", "4\n"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("awya = 1", "unknown setting 'awya'"),
        ("= 1", "not valid TOML"),
        ("away-after = []", "valid"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    (config := tmp_path / "c.toml").write_text(text)
    result = CliRunner().invoke(program, ["show", "--config", str(config)])
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr


def test_a_password_is_never_shown():
    broker = broker_from("mqtts://ana:s%40cret@[::1]")
    assert (broker.password, str(broker)) == ("s@cret", "mqtts://[::1]:8883")
    assert "cret" not in repr(broker)
    for url in ("ana:secret@host", "mqtt://ana:secret", "http://ana:secret@host"):
        with pytest.raises(LocantError) as error:
            broker_from(url)
        assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    ["02:00:00:0A:0B:CC", "02-00-00-0a-0b-cc", "0200.000a.0bcc", "0200000A0BCC", "2:0:0:a:b:cc"],
)
def test_a_mac_is_the_same_in_every_spelling(text):
    assert parse_mac(text) == "02:00:00:0a:0b:cc"
    assert parse_mac(text + "0") is None
