import os
import subprocess
import sys

import pytest

from tests.support import LOCANT

SURVEY = "room,pi-a,bed,attic\nKüche,-40,-70,-80\nbed,-62,-48,-66\nattic,-80,-70,-40\n"


@pytest.fixture
def locate(tmp_path):
    (tmp_path / "survey.csv").write_text(SURVEY, "utf-8")

    def locate(scans, **variables):
        (tmp_path / "scans.csv").write_text(scans)
        command = [LOCANT, "locate", "survey.csv", "scans.csv", "--method", "nn"]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, encoding="utf-8"
        )

    return locate


@pytest.mark.parametrize(
    ("scans", "said"),
    [
        ("pi-a,bed,attic\n-62,48,66\n", "column 'bed': '48' is no reading. Give -127 to 0 dBm"),
        ("pi-a,bed,attic\n-62,weak,-66\n", "column 'bed': 'weak' is no reading"),
        ("pi_a,bed,attic\n-62,-48,-66\n", "'pi_a', but the survey has 'pi-a'"),
        ("source,rss\nPi A,-62\nbed,-48\n", "'pi a', but the survey has 'pi-a'"),
    ],
)
def test_a_source_of_the_survey_is_never_passed_over(locate, scans, said):
    done = locate(scans)
    assert (done.returncode, done.stdout) == (1, "")
    assert said in done.stderr


def test_the_command_says_how_it_read_and_writes_utf8(locate):
    done = locate("pi-a,bed,steps\n-40,-70,3\n", PYTHONIOENCODING="ascii")
    assert ",Küche," in done.stdout
    assert "survey.csv: one scan a row" in done.stderr
    assert "ignored: 'steps'" in done.stderr
    assert "lacks 1 of 3 sources, such as 'attic'" in done.stderr


def test_the_library_is_quiet(tmp_path):
    (tmp_path / "survey.csv").write_text(SURVEY, "utf-8")
    code = "import locant; locant.read_survey('survey.csv'); locant.read_scans('survey.csv')"
    said = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.STDOUT
    )
    assert said == b""
