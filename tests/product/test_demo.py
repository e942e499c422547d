import re

import pytest

from tests.service.live import locant, retained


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
