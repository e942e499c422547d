import re
import subprocess

import pytest

from tests.commands import command
from tests.service.live import locant, retained
from tests.support import LOCANT, running

pytestmark = pytest.mark.slow


def mean_error_m(result):
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    error_m, fixes = re.search(r"Mean error (\S+) m over (\d+) fixes", result.stdout).groups()
    assert int(fixes) >= 3
    return float(error_m)


@pytest.mark.parametrize("mode", ["mobile", "fixed"])
def test_the_demo_follows_the_walk_with_its_own_broker(tmp_path, mode):
    assert mean_error_m(locant("demo", "--seconds", 6, "--mode", mode, cwd=tmp_path)) < 4


def test_the_demo_leaves_nothing_on_the_users_broker(mosquitto):
    assert (
        mean_error_m(locant("demo", "--seconds", 5, "--broker", mosquitto.url, "--http", "off")) < 4
    )
    assert retained(mosquitto, "locant/#") == {}


@pytest.mark.parametrize("mode", ["mobile", "fixed"])
def test_the_demo_starts_with_no_survey(mode):
    result = locant("demo", "--no-survey", "--seconds", 5, "--mode", mode, "--http", "off")
    assert mean_error_m(result) < 5
    assert "Surveying" not in result.stderr


def test_the_demo_says_what_it_replaced_and_when_that_is_learned():
    demo = (LOCANT, "demo", "--turnover", "--seconds", 150, "--http", "off")
    with running(*demo, stdout=subprocess.PIPE, text=True) as process:
        said = ""
        while "Learned" not in said and (line := process.stdout.readline()):
            said += line
    assert re.search(r"\(simulated\).*\d m +#+\n.*Replaced: 02:.*Learned after", said, re.DOTALL)


def test_a_home_has_no_access_points_to_replace():
    assert "Leave out --mode" in command("demo", "--turnover", "--mode", "fixed").stderr
