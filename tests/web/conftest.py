import pytest

from locant.storage.site import Site
from tests.web.served import served


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site.locant", create=True)


@pytest.fixture
def web(site, mosquitto):
    """An empty site, served."""
    with served(site, mosquitto) as running:
        yield running
