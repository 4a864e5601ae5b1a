"""Telling the layout from the first rows, where they leave no doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from orebody.data.errors import InputError
from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, Row, are_whole, filled_width, is_number
from orebody.readers.layouts.doubt import layout_doubt
from orebody.readers.layouts.lines import (
    is_numbered,
    leading_column,
    lines_heading,
    numbered_prefix,
)
from orebody.readers.layouts.lists import is_prose
from orebody.readers.layouts.sample import Sample, are_distinct, first_rows, list_columns, sample_of
from orebody.readers.names import is_id_name
from orebody.readers.options import Options
from orebody.readers.values.marks import BOOLEANS, FLAGS, missing_marks

_ZERO = re.compile(r"0([.,]0*)?")
_WHOLE = re.compile(r"-?\d+([.,]0*)?")
_DIGITS = re.compile(r"\d+")
_PLAIN_FLAGS = {"0", "1", *BOOLEANS}
_HALF, _NEARLY_ALL = 0.5, 0.9
_SOME_SHARED, _MOST_SHARED = 0.3, 0.5
"""Shares of the cells whose value turns up in another column too, as items do and fields do not."""

_GLANCE = 30
_SURE_ROWS = 10
_FEW_FIELDS = 4


def layout_of(sheet: Sheet, options: Options) -> str:
    """The layout that is asked for or the one that fits, or an error with the options for each."""
    if layout := _implied(sheet, options):
        return layout
    try:
        heading = sheet.heading()
        sample = sample_of(sheet, heading, options)
    except InputError:  # It is no good as a table, which lines need not be.
        if _is_lines(sheet, options):
            return "lines"
        raise
    may_be_flags = not _are_packed(sheet.head.rows)
    is_flags = may_be_flags and (_is_onehot(sample, options) or _is_one_flag(sample))
    if is_flags and heading.header is not False:
        return "onehot"
    if _is_lists(sample) and _is_even(first_rows(sheet, heading)):
        return "long"
    if _is_lines(sheet, options):
        return "lines"
    if may_be_flags and len(sample) > 2 and _is_onehot(sample, options, quantities=False):
        return "onehot"
    if options.basket and len(sample) == 1:
        return "long"
    raise layout_doubt(sheet.reading.source, heading, sample, options)


def _implied(sheet: Sheet, options: Options) -> str | None:
    """The layout that follows from the options or the format."""
    if options.layout:
        # Lines that are each a list in brackets are read as one column of lists.
        is_lists = options.layout == "lines" and sheet.reading.layout == "long"
        return "long" if is_lists else options.layout
    if options.item or options.item_sep:
        return "long"
    if options.bins:
        return "table"
    if sheet.reading.layout:
        return sheet.reading.layout
    rows = sheet.head.rows
    if sheet.head.lists:
        return "long"
    if not rows or (sheet.reading.format == "FIMI" and _is_plain_fimi(rows)):
        return "lines"
    return (
        "lines"
        if sheet.head.names is None and not options.basket and _is_one_basket(rows)
        else None
    )


def _are_packed(rows: Sequence[Row]) -> bool:
    """Whether rows of several lengths have no gaps or repeats: "x" and "3" are then no flags."""
    packed = [row[: filled_width(row)] for row in rows]
    if len(set(map(len, packed))) == 1 or not all(all(row) and are_distinct(row) for row in packed):
        return False
    cells = {
        cell.casefold() for row in packed for cell in row if row != packed[0] or is_number(cell)
    }
    return not cells <= _PLAIN_FLAGS


def _is_one_flag(sample: Sample) -> bool:
    """Whether there is a single column, and it says only whether its name is in each basket."""
    values = {cell.casefold() for cells in sample.values() for cell in cells}
    return len(sample) == 1 and values - {""} <= _PLAIN_FLAGS


def _is_lists(sample: Sample) -> bool:
    """Whether there is one column of lists, with at most their ids beside it."""
    lists = list_columns(sample)
    others = [cells for name, cells in sample.items() if name not in lists]
    return len(lists) == 1 and len(others) <= 1 and all(map(are_distinct, others))


def _is_plain_fimi(rows: Sequence[Row]) -> bool:
    """Numbers between spaces are baskets, unless they are pairs, flags, or an id and its fields."""
    if len(set(map(len, rows))) > 1:
        return True
    is_long = len(rows) >= _SURE_ROWS and _starts_in_runs(rows) and not all(map(_rises, rows))
    return len(rows[0]) != 2 and any(map(are_distinct, rows)) and not is_long


def _starts_in_runs(rows: Sequence[Row]) -> bool:
    """Whether first cells repeat, and only next to each other, as a long file's ids mostly do."""
    runs = [first for first, _ in groupby(row[0] for row in rows)]
    return len(rows[0]) > 1 and len(runs) < len(rows) and are_distinct(runs)


def _rises(row: Row) -> bool:
    """Whether a row is sorted, as the items of a basket often are and the fields of a table not."""
    values: Sequence[Any] = list(map(int, row)) if are_whole(row) else row
    return all(one < other for one, other in pairwise(values))


def _is_one_basket(rows: Sequence[Row]) -> bool:
    """Whether all rows are the same, and could be neither a list in a cell nor flags."""
    cells = [cell for cell in rows[0] if cell]
    return len(cells) > 1 and are_distinct(cells) and all(row == rows[0] for row in rows)


def _is_even(rows: Sequence[Row]) -> bool:
    """Whether nearly all rows have the same number of cells."""
    return max(Counter(map(len, rows)).values(), default=0) >= _NEARLY_ALL * len(rows)


def _is_onehot(sample: Sample, options: Options, quantities: bool = True) -> bool:
    """Whether all columns but an id hold flags, or whole numbers most of which are zero."""
    is_missing = missing_marks(options.missing).is_missing_value
    n_flags = n_amounts = n_zeros = n_cells = 0
    has_id = False
    for name, cells in sample.items():
        counts = Counter(cells)
        values = {cell.casefold() for cell in counts if not is_missing(cell)}
        zeros = sum(n for cell, n in counts.items() if is_missing(cell) or _ZERO.fullmatch(cell))
        if values <= FLAGS.keys() or values == {name.casefold()}:
            n_flags += 1
        elif not has_id and are_distinct(cells) and (n_cells == 0 or is_id_name(name)):
            has_id = True
            continue
        elif quantities and zeros and all(map(_WHOLE.fullmatch, values)):
            n_amounts += 1
        else:
            return False
        n_zeros, n_cells = n_zeros + zeros, n_cells + len(cells)
    return n_flags + n_amounts > 2 and 2 * n_zeros >= n_cells if n_amounts else n_flags > 1


def _is_lines(sheet: Sheet, options: Options) -> bool:
    """Whether the rows are lists of items, and the columns have no meanings of their own."""
    heading = sheet.heading() if sheet.head.names else lines_heading(sheet.head, options)
    heading = heading._replace(
        body=first_rows(sheet, heading), top=heading.top or sheet.head.names or ()
    )
    try:
        sample = sample_of(sheet, heading, options)
    except InputError:
        return False
    rows: list[Row] = [row for row in zip(*sample.values(), strict=True) if any(row)]
    is_ragged = not _is_even(heading.body)
    if is_prose(cell for row in rows for cell in row):
        return False
    if len(sample) < 2:
        return is_ragged or not options.basket
    sizes = list(map(filled_width, rows))
    is_padded = len(set(sizes)) > 1 and not any("" in row[: filled_width(row)] for row in rows)
    if (is_ragged or is_padded or len(sample) > 3) and _has_lead(heading, options, is_ragged):
        rows = [row[1:] for row in rows]
    columns = [[cell for cell in cells if cell] for cells in zip(*rows, strict=True)]
    shares = [_numeric_share(cells) for cells in columns if 2 * len(cells) > len(rows)]
    numeric = {share >= _NEARLY_ALL for share in shares if not _HALF < share < _NEARLY_ALL}
    shared, mostly_full = _shared(columns), 2 * sum(map(all, rows)) > len(rows)
    if len(numeric) > 1 or _are_flags(rows) or (_are_fields(heading.top) and shared < _SOME_SHARED):
        return False
    is_unnamed = not heading.top or numbered_prefix(heading.top) is not None
    if is_unnamed and not options.basket and _are_like_baskets(rows, shared):
        return True
    if is_ragged:
        is_free = shared > 0 or not mostly_full or (numeric == {True} and not heading.top)
        return is_free or 2 * min(sizes) <= max(sizes) or len(rows) < 4
    if is_padded and (len(columns) > 2 or True not in numeric):
        return not mostly_full or (shared >= _SOME_SHARED and not _has_repeats(rows))
    is_words = len(columns) > 2 and True not in numeric
    return is_words and shared >= _MOST_SHARED and not _has_repeats(rows)


def _are_like_baskets(rows: Sequence[Row], shared: float) -> bool:
    """Whether rows hold one kind of label, each once, and are sorted or trade labels freely."""
    rows = [row[: filled_width(row)] for row in rows]
    if not all(all(row) and are_distinct(row) for row in rows):
        return False
    cells = [cell for row in rows for cell in row]
    width, is_sorted = max(map(len, rows)), all(map(_rises, rows))
    if are_whole(cells):
        is_mixed = len(rows) >= _SURE_ROWS and shared >= _NEARLY_ALL and not _starts_in_runs(rows)
        return width > 2 and (is_mixed or (is_sorted and (shared > 0 or width > _FEW_FIELDS)))
    # A top row with nothing in common with the rest may be a header.
    is_apart = {cell for row in rows[1:] for cell in row}.isdisjoint(rows[0])
    is_one_kind = len({_DIGITS.sub("", cell) for cell in cells}) == 1
    if is_apart or any(map(is_number, cells)) or not (is_one_kind or _are_words(cells)):
        return False
    if width == 2:
        return shared >= _SOME_SHARED and not _starts_in_runs(rows)
    return is_sorted or shared >= _SOME_SHARED or (shared > 0 and len(rows) < _SURE_ROWS)


def _are_words(cells: Sequence[str]) -> bool:
    return sum(not _DIGITS.search(cell) for cell in cells) >= _NEARLY_ALL * len(cells)


def _has_lead(heading: Heading, options: Options, is_ragged: bool) -> bool:
    try:
        return leading_column(heading, options, "") is not None
    except InputError:
        return is_ragged  # If the rows are lines, this doubt is the one to raise.


def _numeric_share(cells: Sequence[str]) -> float:
    return sum(map(is_numbered, cells[:_GLANCE])) / len(cells[:_GLANCE])


def _are_flags(rows: Sequence[Row]) -> bool:
    flags = [cell.casefold() in FLAGS for row in rows[:_GLANCE] for cell in row if cell]
    return 2 * sum(flags) >= len(flags) and _has_repeats(rows)


def _are_fields(header: Row) -> bool:
    """Whether a header gives columns meanings, and does not only number them."""
    names = [name for name in header if name]
    return len(names) > 2 and numbered_prefix(names) is None


def _shared(columns: Sequence[Sequence[str]]) -> float:
    """The share of cells whose value is found in another column too."""
    homes = defaultdict(set)
    for position, cells in enumerate(columns):
        for cell in cells:
            homes[cell].add(position)
    spread = sum(len(homes[cell]) > 1 for cells in columns for cell in cells)
    return spread / max(1, sum(map(len, columns)))


def _has_repeats(rows: Sequence[Row]) -> bool:
    """Whether rows often hold a value twice, as a table's do and baskets seldom."""
    n_plain = sum(are_distinct([cell for cell in row if cell]) for row in rows)
    return 3 * n_plain < 2 * len(rows)
