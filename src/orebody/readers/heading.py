"""Finding a table's title, header and first row of data among the first rows of a file."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from orebody.data.errors import InputError
from orebody.data.reading import listed
from orebody.data.text import counted
from orebody.readers import limits
from orebody.readers.names import chosen_columns, distinct_names, match_columns
from orebody.readers.options import Options
from orebody.readers.values.marks import FLAGS, MissingMarks

Row = Sequence[str]

_MOST_TITLE_ROWS = 20
_VOTING_COLUMNS = 60
_VOTING_ROWS = 20
_YEARS = range(1900, 2100)
_NUMBER = re.compile(r"[^\w]*\d[\d\W]*(?:[eET][\d\W]+Z?)?")
_RULE = re.compile(r":?--[-+:]*")
_DIGIT = re.compile(r"\d")
_LIST_MARK = re.compile(r"""[,;|\[\]{}'"]""")
_INDEX_NAMES = ("", "Unnamed: 0")
_is_missing = MissingMarks().is_missing_value


class Head(NamedTuple):
    """The first rows that are not blank, with cells trimmed, and the line that each begins on.

    `names` are set if the format names its columns, and `lists` are those that hold lists.
    """

    rows: Sequence[Row]
    lines: Sequence[int]
    names: tuple[str, ...] | None = None
    lists: tuple[str, ...] = ()

    def line_of(self, row: int) -> int:
        """The line of a row. A file that has no such row has no such line."""
        return self.lines[row] if row < len(self.lines) else sys.maxsize

    def follows_blank(self, row: int) -> bool:
        return self.lines[row] > self.lines[row - 1] + 1


class Heading(NamedTuple):
    """A sheet's column names, and where its data begins.

    `titles` are the lines passed over, `body` the first rows of data, and `top` the header's own
    cells. `row_numbers` names a first column that only numbers the rows.
    """

    names: tuple[str, ...]
    header: bool | None = None
    first_line: int = 1
    body: Sequence[Row] = ()
    titles: tuple[int, ...] = ()
    top: Row = ()
    row_numbers: str | None = None
    notes: tuple[str, ...] = ()

    def column(self, position: int) -> list[str]:
        """The first cells of a column."""
        return [row[position] if position < len(row) else "" for row in self.body]


def is_number(cell: str) -> bool:
    """Whether a cell is written in digits and signs, as a number, date or time is."""
    return bool(_NUMBER.fullmatch(cell))


def filled_width(row: Row) -> int:
    """The number of cells up to the last that is not empty."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def are_whole(cells: Iterable[str]) -> bool:
    """Whether cells are whole numbers without a sign, short enough for 64 bits."""
    return all(cell.isdecimal() and len(cell) < 19 for cell in cells)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells are whole numbers, each one more than the last."""
    return are_whole(cells) and all(int(one) + 1 == int(other) for one, other in pairwise(cells))


def renamed(names: Sequence[str], options: Options, source: str) -> tuple[str, ...]:
    """The names that `names=` gives to columns, or else their own."""
    limits.check_columns(source, len(names))
    if options.names is not None and len(options.names) != len(names):
        raise InputError(
            f"`names=` gives {counted(len(options.names), 'name')}, "
            f"and {source} has {counted(len(names), 'column')}."
        )
    return distinct_names(names if options.names is None else options.names)


def wanted_columns(heading: Heading, options: Options, source: str) -> list[str]:
    """The columns that `columns=` and `ignore=` leave, less any that only numbers the rows."""
    chosen = chosen_columns(heading.names, options, source)
    return [name for name in chosen if name != heading.row_numbers]


def table_heading(head: Head, options: Options, source: str) -> Heading:
    """Take the first rows as the top of a table."""
    limits.check_columns(source, usual_width(head.rows))
    start = 0 if options.skip is not None else _count_titles(head)
    top, below = head.rows[start], head.rows[start + 1 :]
    header, notes = options.header, list[str]()
    if header is None:
        header = _has_header(top, below, options, f"Line {head.lines[start]} of {source}")
    if header is None:
        header = options.names is None
        taken, other = ("the header", "header=False") if header else ("data", "header=True")
        notes.append(
            f"Line {head.lines[start]} was taken as {taken}. If it is not, pass `{other}`."
        )
    has_units = header and options.skip is None and (_is_units(below) or _is_rule(below))
    first_row = start + header + has_units
    body = head.rows[first_row:]
    names = _column_names(top, body) if header else [""] * usual_width(body)
    if options.names and max(map(filled_width, [names, *body])) <= len(options.names):
        names = names[: len(options.names)]
    if options.names and body and usual_width(body) == len(options.names):
        names = [""] * len(options.names)
    given = renamed(names, options, source)
    is_unnamed = header and len(names) > 1 and names[0] in _INDEX_NAMES and options.names is None
    is_unasked = is_unnamed and not match_columns(options.named_columns, given[:1])
    if has_index := is_unasked and _are_row_numbers([row[0] for row in body]):
        notes.append("Left out the first column, which has no name and numbers the rows.")
    return Heading(
        names=given,
        header=header,
        first_line=head.line_of(first_row),
        body=body,
        titles=(*head.lines[:start], *head.lines[start + 1 : first_row]),
        top=top if header else (),
        row_numbers=given[0] if has_index else None,
        notes=tuple(notes),
    )


def _is_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has only such as "kg" or "$", and those only above numbers."""
    if len(rows) < 3 or len(rows[0]) < 2 or any(map(_DIGIT.search, rows[0])):
        return False
    if all(cell in MissingMarks().anywhere for cell in rows[0]):
        return False
    columns = zip(rows[0], zip(*rows[1:_VOTING_ROWS], strict=False), strict=False)
    return all(_is_unit(cell, column) for cell, column in columns if cell)


def _is_rule(rows: Sequence[Row]) -> bool:
    """Whether the first row only underlines the header, as SQL shells and Markdown do."""
    return len(rows) > 1 and all(_RULE.fullmatch(cell) for cell in rows[0] if cell)


def _is_unit(cell: str, below: Row) -> bool:
    numbers = [is_number(value) for value in below if not _is_missing(value)]
    return bool(numbers) and all(numbers) and cell not in below and cell.casefold() not in FLAGS


def _are_row_numbers(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells) > 0


def _column_names(top: Row, body: Sequence[Row]) -> list[str]:
    """A header's names, less any padding."""
    names = [" ".join(name.split()) for name in top]
    return names if top[-1] else names[: max(map(filled_width, [top, *body]))]


def count_remarks(rows: Sequence[Row]) -> int:
    """How many rows at the top start with "# ", if not all do."""
    return next((at for at, row in enumerate(rows) if not row[0].startswith("# ")), 0)


def _count_titles(head: Head) -> int:
    """How many rows stand above the table: a title, details of the export, names of groups."""
    rows, width = head.rows, usual_width(head.rows)
    if remarks := count_remarks(rows):
        for_header, against = _votes(rows[remarks], rows[remarks + 1 :])
        if for_header and not against:
            return remarks
    sizes = [len(row) - row.count("") for row in rows[: _MOST_TITLE_ROWS + 1]]
    for start in range(1, min(len(sizes), len(rows) - 1)):
        set_apart = head.follows_blank(start) and rows[start] != rows[0]
        fuller = sizes[start] > max(sizes[:start])
        if (set_apart or fuller) and sizes[start] >= max(sizes[start:]) - 1:
            for_header, against = _votes(rows[start], rows[start + 1 :])
            if not against and (for_header or (set_apart and fuller)):
                return start
    start = 0
    while start + 1 < len(sizes) and _is_title(rows[start], rows[start + 1 :], width):
        start += 1
    # With two columns, a row of one cell is as likely to lack a value.
    is_plain = start and (width > 2 or len(rows[0]) != width or head.follows_blank(start))
    return start if is_plain else 0


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    cells = {position: cell for position, cell in enumerate(row) if cell}
    if width == 1 or not 0 < len(cells) <= (1 if len(row) >= width else width // 2):
        return False
    position, cell = min(cells.items())
    recurs = any(other[position : position + 1] == [cell] for other in below)
    return not recurs and not is_number(cell) and cell.casefold() not in FLAGS


def _votes(top: Row, below: Sequence[Row]) -> tuple[int, int]:
    """In how many columns the top cell is unlike the rest, and in how many it is like them."""
    unlike = alike = 0
    below = [row for row in below if row != top]
    columns = zip_longest(*below, fillvalue="")
    only_names = not any(cell.casefold() in FLAGS for cell in top)
    for cell, column in zip(top[:_VOTING_COLUMNS], columns, strict=False):
        values = [value for value in set(column[:_VOTING_ROWS]) if not _is_missing(value)]
        if _is_missing(cell) or not values:
            continue
        if cell in column:
            alike += 1
        elif all(value.casefold() in FLAGS for value in values):
            unlike += cell.casefold() not in FLAGS and (only_names or not is_number(cell))
        elif sum(map(is_number, values)) >= 0.8 * len(values):
            unlike, alike = unlike + (not is_number(cell)), alike + is_number(cell)
        elif all(map(_DIGIT.search, values)):
            unlike += not _DIGIT.search(cell)
        elif _LIST_MARK.search("".join(values)):
            alike += bool(_pieces([cell]) & _pieces(values))
    return unlike, alike


def _pieces(lists: Sequence[str]) -> set[str]:
    return {piece.strip() for cell in lists for piece in _LIST_MARK.split(cell)} - {""}


def _are_numbered_names(top: Row, numbers: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a run of years, the 0, 1, 2 that pandas writes, or a long 1, 2, 3."""
    if len(numbers) < 2 or not counts_up(numbers):
        return False
    start = top.index(numbers[0])
    run = slice(start, start + len(numbers))
    if list(top[run]) != numbers or any(counts_up(row[run]) for row in below[:3]):
        return False
    if any(cell in row[run.stop :] for cell in top[run.stop :] if cell for row in below):
        return False
    first = int(numbers[0])
    return first in _YEARS or (first == 0 and len(numbers) > 2) or (first == 1 and len(numbers) > 4)


def _count_strangers(top: Row, below: Sequence[Row]) -> int:
    """In how many columns of a few, much repeated labels the top cell is none of them."""
    columns = zip(top, zip(*below, strict=False), strict=False)
    return sum(
        cell not in column and not is_number(cell) and 4 * len(set(column)) <= len(column)
        for cell, column in columns
        if not _is_missing(cell)
    )


def _has_header(top: Row, below: Sequence[Row], options: Options, place: str) -> bool | None:
    """Whether the top row names the columns. None if nothing speaks for it or against it."""
    named = options.names or options.named_columns
    if named and len(match_columns(named, top)) == len(set(named)):
        return True
    numbers = [cell for cell in top if is_number(cell)]
    if _are_numbered_names(top, numbers, below):
        return True
    unlike, alike = _votes(top, below)
    if alike == 1 and not numbers and _count_strangers(top, below) > 1:
        return True  # One name is also a label of its column, as "y" above "y" and "n".
    if unlike > alike or (unlike == alike > 0 and options.names is None):
        return True
    if alike >= max(1, 4 * unlike):
        return False
    if unlike:
        raise InputError(
            f"{place} could be a header or a row of data: {listed(top, 5)}. "
            "Pass `header=True` or `header=False`."
        )
    if numbers or top in below or not all(top[1 : filled_width(below[0]) if below else 0]):
        return False
    if named and all(re.fullmatch(r"(?i)column\d+", name) for name in named):
        return False
    return None
