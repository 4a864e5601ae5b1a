"""Telling the layout from the first rows, where they leave no doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from orebody.data.errors import InputError
from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, Row, filled_width, is_number
from orebody.readers.layouts.columns import is_id_name
from orebody.readers.layouts.doubt import layout_doubt
from orebody.readers.layouts.lines import leading_column, lines_heading, numbered_prefix
from orebody.readers.layouts.lists import is_prose
from orebody.readers.layouts.sample import Sample, are_distinct, first_rows, list_columns, sample_of
from orebody.readers.options import Options
from orebody.readers.values.marks import FLAGS, missing_marks

_ZERO = re.compile(r"0([.,]0*)?")
_WHOLE = re.compile(r"-?\d+([.,]0*)?")
_NEARLY_ALL = 0.9
_SOME_SHARED, _MOST_SHARED = 0.3, 0.5
"""Shares of the cells whose value turns up in another column too, as items do and fields do not."""

_GLANCE = 30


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
    if heading.header is not False and _is_onehot(sample, options):
        return "onehot"
    if _is_lists(sample) and _is_even(first_rows(sheet, heading)):
        return "long"
    if _is_lines(sheet, options):
        return "lines"
    if len(sample) > 2 and _is_onehot(sample, options, quantities=False):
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


def _is_lists(sample: Sample) -> bool:
    """Whether there is one column of lists, with at most their ids beside it."""
    lists = list_columns(sample)
    others = [cells for name, cells in sample.items() if name not in lists]
    return len(lists) == 1 and len(others) <= 1 and all(map(are_distinct, others))


def _is_plain_fimi(rows: Sequence[Row]) -> bool:
    """Numbers between spaces are baskets, unless they come in pairs, or are all 0 and 1."""
    return len(set(map(len, rows))) > 1 or (len(rows[0]) != 2 and any(map(are_distinct, rows)))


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
    numeric = {_are_numbers(cells) for cells in columns if 2 * len(cells) > len(rows)}
    shared, mostly_full = _shared(columns), 2 * sum(map(all, rows)) > len(rows)
    if len(numeric) > 1 or _are_flags(rows) or (_are_fields(heading.top) and shared < _SOME_SHARED):
        return False
    if is_ragged:
        return shared > 0 or not mostly_full or 2 * min(sizes) <= max(sizes) or len(rows) < 4
    if is_padded and (len(columns) > 2 or True not in numeric):
        return not mostly_full or (shared >= _SOME_SHARED and not _has_repeats(rows))
    is_words = len(columns) > 2 and True not in numeric
    return is_words and shared >= _MOST_SHARED and not _has_repeats(rows)


def _has_lead(heading: Heading, options: Options, is_ragged: bool) -> bool:
    try:
        return leading_column(heading, options, "") is not None
    except InputError:
        return is_ragged  # If the rows are lines, this doubt is the one to raise.


def _are_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells[:_GLANCE])) >= _NEARLY_ALL * len(cells[:_GLANCE])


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
