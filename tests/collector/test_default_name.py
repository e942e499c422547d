import re

import pytest

from locant_collector import settings


@pytest.fixture
def name_on(monkeypatch, tmp_path):
    def name_on(host, machine_id):
        monkeypatch.setattr("socket.gethostname", lambda: host)
        monkeypatch.setattr(settings, "MACHINE_ID", tmp_path / "machine-id")
        settings.MACHINE_ID.write_text(f"{machine_id}\n")
        return settings.default_name()

    return name_on


def test_nodes_with_a_stock_host_name_get_different_and_lasting_names(name_on):
    first, second, again = (name_on("raspberrypi", digit * 32) for digit in "121")
    assert first == again != second
    assert re.fullmatch("raspberrypi-[0-9a-f]{6}", first)
    assert "111" not in first


def test_a_host_name_of_its_own_is_the_name(name_on):
    assert name_on("kitchen", "1" * 32) == "kitchen"
