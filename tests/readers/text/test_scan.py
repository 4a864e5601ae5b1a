import csv
import io
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import InputError
from orebody.readers.files import File
from orebody.readers.text import scan
from orebody.readers.text.spans import merge
from orebody.runtime.resources import Resources
from tests.naive.reading import BrokenQuoteError, tokenize

PIECES = st.sampled_from([*'ab,,;  \t""\n\n\r', "é", "\r\n", '","', "x" * 70])
TEXTS = st.lists(PIECES, max_size=40).map("".join)
PART_SIZES = st.sampled_from([1, 7, 10_000])


def scanned(text, separator, part_bytes, harvest):
    with patch.multiple(scan, PART_BYTES=part_bytes, _LEAST_PART_BYTES=1):
        return scan.scan(File("f", text.encode()), separator, harvest, Resources(threads=2))


def rows_of(text, separator, part_bytes):
    found = scanned(text, separator, part_bytes, scan.Block.cells)
    codes, texts = merge(found.harvests)
    labels = texts.decode()
    cells = [labels[code] for code in codes]
    bounds = pairwise([0, *np.cumsum(found.widths)])
    return [(line, cells[a:b]) for line, (a, b) in zip(found.lines, bounds, strict=True)]


@settings(max_examples=1500)
@given(TEXTS, st.sampled_from(", \t"), PART_SIZES)
def test_any_text_gives_the_oracles_rows_or_its_error_however_it_is_cut(text, separator, size):
    try:
        expected = tokenize(text, separator)
    except BrokenQuoteError as error:
        with pytest.raises(InputError, match=f"^Line {error} of f has a quoted cell"):
            rows_of(text, separator, size)
    else:
        assert rows_of(text, separator, size) == expected


@given(
    st.lists(st.lists(TEXTS, min_size=1, max_size=4), max_size=6),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    PART_SIZES,
)
def test_what_the_csv_module_writes_comes_back(rows, quoting, size):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    filled = [row for row in rows if "".join(row).strip(" \t")]
    assert [cells for _, cells in rows_of(text.getvalue(), ",", size)] == filled


@given(st.lists(st.lists(st.text("ab é", max_size=50), min_size=1, max_size=4), max_size=9))
def test_picked_columns_are_trimmed_and_empty_where_a_row_is_short(rows):
    text = "\n".join(map(",".join, rows))
    positions, encoded = np.array([2, 0, 1]), np.array([True, False, True])
    found = scanned(text, ",", 10_000, lambda block: block.columns(positions, encoded))
    padded = [[cell.strip() for cell in row] + ["", ""] for row in rows if "".join(row).strip()]
    third, first, second = ([part[at] for part in found.harvests] for at in range(3))
    assert [cell for part in first for cell in part.decode()] == [row[0] for row in padded]
    for position, (codes, texts) in ((1, merge(second)), (2, merge(third))):
        assert [texts.decode()[code] for code in codes] == [row[position] for row in padded]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([b"a" * 62, b"\n", b"\xc3", b"\xa9", b"\xe2\x82", b"\xff", b"a"])))
def test_exactly_the_bytes_that_python_cannot_decode_are_refused(pieces):
    content = b"".join(pieces)
    file = File("f", content)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = 1 + content[: error.start].count(b"\n")
        with pytest.raises(InputError, match=f"^Line {line} of f is not UTF-8.*encoding="):
            scan.tokenize(file, ",", 0, len(content))
    else:
        assert scan.tokenize(file, ",", 0, len(content)).end == len(content)
