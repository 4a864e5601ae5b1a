"""Reading a block's columns of plain numbers at once, so that their text need not be kept.

A column with any other cell is declined. Its meaning is then worked out from its text.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Bytes, Floats, Ints, Longs
from orebody.readers.text.picking import bounds_of_cell
from orebody.readers.text.scan import Block
from orebody.readers.text.spans import SHORT, Spans, pack, short_key
from orebody.readers.text.tokenizer import Marks
from orebody.readers.values.marks import MissingMarks
from orebody.readers.values.numbers import (
    COMMA,
    COMMA_OR_GROUP,
    EMPTY,
    EXACT_FLOATS,
    LONG,
    OTHER,
    POINT,
    POINT_OR_GROUP,
    WHOLE,
    exact_floats,
    is_whole_with_exponent,
    read_number,
)
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, first

_DECLINED = OTHER | COMMA | COMMA_OR_GROUP


def _keys_of_missing() -> Longs:
    """The `short_key` of the usual spellings. Any others are known by their text."""
    usual = MissingMarks()
    marks = {*usual.anywhere, *usual.among_values, *map(str.capitalize, usual.among_values)}
    short = (text for text in map(str.encode, marks) if len(text) <= SHORT)
    return np.array([int.from_bytes(text, "little") | (len(text) + 1) << 56 for text in short])


_MISSING = _keys_of_missing()


class Numbers(NamedTuple):
    """The `values` of each column that `is_read`, and the union of each column's forms."""

    forms: Bytes
    values: Floats

    @property
    def is_read(self) -> Bools:
        return np.not_equal(self.forms, OTHER)


class _Found(NamedTuple):
    """`values` is flat. The cells of `long` are left for `exact_floats`, and go to `places`."""

    forms: Bytes
    values: Floats
    long: Spans
    places: Ints


@step
def _is_missing(text: Pointer, begin: int, end: int, keys: Longs) -> bool:
    key = short_key(text, begin, end - begin) if end - begin <= SHORT else 0
    at = 0
    while at < len(keys) and keys[at] != key:
        at += 1
    return at < len(keys)


@kernel
def _read_columns(marks: Marks, columns: Longs, missing: Longs, out: _Found) -> int:
    """Go through the text in its order, until all are declined. Returns how many cells are long."""
    text, values, forms = first(out.long.buffer), first(out.values), first(out.forms)
    n_rows, n_left, n_long, row = len(marks.lines), len(columns), 0, 0
    while n_left and row < n_rows:
        for index in range(len(columns)):
            if forms[index] == OTHER:
                continue
            begin, end = bounds_of_cell(text, marks, row, first(columns)[index])
            form, number, value = read_number(text, begin, end)
            if form == OTHER and _is_missing(text, begin, end, missing):
                form, value = EMPTY, np.nan
            elif form == LONG or (form == OTHER and is_whole_with_exponent(text, begin, end)):
                out.long.begins[n_long], out.long.ends[n_long] = begin, end
                out.places[n_long], n_long = index * n_rows + row, n_long + 1
                form = POINT if form == LONG else POINT_OR_GROUP  # 1e-05 shows no decimal mark.
            elif form & _DECLINED or (form == WHOLE and abs(number) > EXACT_FLOATS):
                forms[index], form, n_left = OTHER, OTHER, n_left - 1
            values[index * n_rows + row] = value
            forms[index] |= form
        row += 1
    return n_long


def numbers_in(block: Block, columns: Longs) -> Numbers:
    """Those of some columns that hold only plain numbers and missing values."""
    workspace, n_rows, n_cells = block.workspace, len(block.marks.lines), len(block.marks.begins)
    begins, ends, places = workspace.array("long", 3 * n_cells, np.int32).reshape(3, n_cells)
    forms = np.zeros(len(columns), np.uint8)
    values = workspace.array("values", len(columns) * n_rows, np.float64)
    out = _Found(forms, values, Spans(block.buffer, begins, ends), places)
    if n_long := _read_columns(block.marks, columns, _MISSING, out):
        long = pack(Spans(block.buffer, begins[:n_long], ends[:n_long]))
        values[places[:n_long]] = exact_floats(long)
    read = np.flatnonzero(forms != OTHER)
    kept = workspace.lasting(len(read) * n_rows, np.float64).reshape(len(read), n_rows)
    return Numbers(forms, values.reshape(len(columns), n_rows).take(read, 0, kept, mode="clip"))
