"""Rows of text that are no data: of the wrong width, totals, remarks, or the header again."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Ints
from orebody.data.errors import InputError
from orebody.data.table import Column
from orebody.data.text import counted
from orebody.readers.fields import Words
from orebody.readers.frame import Frame
from orebody.readers.heading import Heading, is_number
from orebody.readers.names import is_total_name
from orebody.readers.values.dates import read_moment
from orebody.readers.values.marks import MissingMarks

REASONS = ("above the data", "of totals", "with only a remark", "with the header again")
"""Why rows are left out, in the order in which that is done."""

ABOVE, TOTALS, REMARK, REPEATED = REASONS

_PHRASE = re.compile(r"[^\W\d_]{2}.*\s\S|\w:")
_SURE_ROWS = 3


class Misfits(NamedTuple):
    """Rows with too few cells, or with something in a cell past the last column.

    The `first` has `width` cells, of which number `filled` is the last that is not blank.
    """

    n_rows: int
    first: int
    width: int
    filled: int

    def error(self, place: str, heading: Heading, n_all_rows: int) -> InputError:
        width = len(heading.names)
        found = counted(self.filled if self.filled > width else self.width, "cell")
        model = "the header has" if heading.header else "there should be"
        more = f" The number is wrong in {counted(self.n_rows, 'row')}." * (self.n_rows > 1)
        advice = "A cell that holds the separator needs quotes around it."
        if self.n_rows == n_all_rows and heading.header and self.width > width:
            advice += " If the header lacks a name, give them all with `names=`."
        elif self.width < width:
            advice = "Correct or remove it." if self.n_rows == 1 else "Correct or remove them."
        return InputError(f"{place} has {found}, where {model} {width}.{more} {advice}")


def misfits_among(widths: Ints, filled: Ints, width: int) -> Misfits | None:
    if not len(rows := np.flatnonzero((widths < width) | (filled > width))):
        return None
    return Misfits(len(rows), int(rows[0]), int(widths[rows[0]]), int(filled[rows[0]]))


def summed_columns(heading: Heading, row: Sequence[str]) -> list[str]:
    """The columns in which a row has numbers, if it has nothing else but a first "Total"."""
    cells = {name: cell.strip() for name, cell in zip(heading.names, row, strict=False)}
    names = [name for name, cell in cells.items() if cell]
    if not names or not is_total_name(cells[names[0]]):
        return []
    return names[1:] if all(is_number(cells[name]) for name in names[1:]) else []


class Sum(NamedTuple):
    """Some consecutive rows of a column: how many, the last value, and the sum of the others."""

    n_rows: int
    last: float
    others: float


def sum_of(column: Column) -> Sum:
    values = np.where(column.is_missing(), 0, column.values).astype(float)
    return Sum(len(values), values[-1:].sum(), values[:-1].sum())


def adds_up(parts: Sequence[Sum]) -> bool:
    """Whether a column's last value is the sum of the others."""
    if sum(part.n_rows for part in parts) <= 2:
        return False
    *before, end = (part for part in parts if part.n_rows)
    others = end.others + sum(part.last + part.others for part in before)
    return bool(np.isclose(others, end.last, rtol=1e-4))


def may_have_remarks(heading: Heading) -> bool:
    """Whether a phrase that stands alone in the first column can be none of its values."""
    is_missing = MissingMarks().is_missing_value
    firsts = [row[0] for row in heading.body if any(row[1:]) and not is_missing(row[0])]
    return len(firsts) >= _SURE_ROWS and all(map(is_number, firsts))


def remarks_among(words: Words, is_alone: Bools) -> Bools:
    """Which rows have only a phrase, as a footnote or the name of a section does."""
    codes, texts = words.take(is_alone).encoded()
    phrases = list(map(_is_phrase, texts.decode()))
    remarks = is_alone.copy()
    remarks[is_alone] = np.array(phrases, bool)[codes]
    return remarks


def _is_phrase(text: str) -> bool:
    return bool(_PHRASE.search(text)) and not (is_number(text) or read_moment(text).under)


def under_words(heading: Heading) -> Iterable[str]:
    """The columns in which the header, were it repeated, would not pass for a value."""
    if all(map(is_number, filter(None, heading.top))):
        return heading.names
    is_missing, tops = (
        MissingMarks().is_missing_value,
        zip(heading.names, heading.top, strict=False),
    )
    return (name for name, top in tops if not (is_number(top) or is_missing(top)))


def without_repeated_headers(frame: Frame, heading: Heading) -> Frame:
    """Files that were joined end to end have their header in the middle too."""
    if not heading.top or len(frame.columns) < 2:
        return frame
    if any(isinstance(field, Column) for field in frame.columns.values()):
        return frame
    top = dict(zip(heading.names, heading.top, strict=False))
    repeated = np.ones(frame.n_rows, bool)
    for name, words in sorted(frame.columns.items(), key=lambda pair: pair[1].codes is None):
        same = np.zeros(len(words.texts.offsets) - 1, bool)
        same[words.texts.among([top.get(name, "")])] = True
        if not same.any():
            return frame
        repeated &= words.spread(same)
    if all(map(is_number, filter(None, heading.top))):
        return frame
    return frame.without(repeated, REPEATED)
