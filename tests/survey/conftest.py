import pytest

from locant.operations.importing import import_files
from locant.storage.site import Site
from tests.survey.samples import FIXED, MOBILE


@pytest.fixture
def table(tmp_path):
    def write(text, name="survey.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def site(tmp_path, table):
    import_files(tmp_path / "site.locant", [table(MOBILE), table(FIXED, "fixed.csv")])
    return Site(tmp_path / "site.locant")


@pytest.fixture
def empty_site(tmp_path):
    return Site(tmp_path / "empty.locant", create=True)
