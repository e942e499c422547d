import pytest

from locant.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes from a file whose name says nothing of its type."""

    def read(content):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read
