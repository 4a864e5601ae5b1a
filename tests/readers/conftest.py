import pytest

from tests.readers.pieces import file_baskets, file_table


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file, line ends and all, and gives its path."""

    def write(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def baskets_of(save):
    """Reads text as a file, both whole and in pieces, which must agree."""
    return lambda text, name="data.csv", **options: file_baskets(save(text, name), **options)


@pytest.fixture
def table_of(save):
    return lambda text, name="data.csv", **options: file_table(save(text, name), **options)
