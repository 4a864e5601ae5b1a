"""CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.csv

from orebody.data.text import printable
from orebody.export.arrow import words

_FORMULA_SIGNS = ("=", "+", "-", "@")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """A cell's text, with an apostrophe in front if a spreadsheet would take it for a formula.

    CSV is printed too, so control characters other than tabs and line ends are spelled out.

    >>> inert("=cmd()"), inert("-1.5"), inert("tea")
    ("'=cmd()", '-1.5', 'tea')
    """
    text = _CONTROLS.sub(lambda match: printable(match[0]), text)
    is_number = text[1:].replace(".", "", 1).isdecimal() and text[0] in "+-"
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) and not is_number else text


def csv_header(names: list[str]) -> bytes:
    """The line that names the columns."""
    cells = [words([inert(name)]) for name in names]
    return bytes(csv_rows(pa.RecordBatch.from_arrays(cells, names=names)))


def csv_rows(batch: Any) -> Any:
    """A buffer with the lines of an Arrow batch or table, whose text is already `inert`."""
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(batch, sink, pyarrow.csv.WriteOptions(include_header=False))
    return sink.getvalue()
