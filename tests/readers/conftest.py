import pytest

from orebody import read_baskets, read_table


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
    return lambda text, name="data.csv", **options: read_baskets(save(text, name), **options)


@pytest.fixture
def table_of(save):
    return lambda text, name="data.csv", **options: read_table(save(text, name), **options)
