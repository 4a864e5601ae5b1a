"""Telling the layout from the first rows, where they leave no doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.data.text import counted
from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, Row, filled_width, is_number
from orebody.readers.layouts.columns import is_id_name
from orebody.readers.layouts.lines import leading_column, lines_heading, numbered_prefix
from orebody.readers.layouts.lists import are_bracketed, is_prose, list_separator
from orebody.readers.names import chosen_columns, find_columns
from orebody.readers.options import Options
from orebody.readers.values.marks import FLAGS, missing_marks

Sample = dict[str, list[str]]
"""The first cells of each column that has any."""

_ZERO = re.compile(r"0([.,]0*)?")
_WHOLE = re.compile(r"-?\d+([.,]0*)?")
_ITEM_NAME = re.compile(r"item|product|article|artikel|description|sku", re.IGNORECASE)
_BASKET_NAME = re.compile(r"invoice|order|transaction|basket|receipt|ticket|session|^tid$", re.I)


class Choice(NamedTuple):
    """The options for one reading of a source, and when they are right."""

    options: dict[str, str]
    meaning: str

    def __str__(self) -> str:
        keywords = (f"`{name}={quoted(value)}`" for name, value in self.options.items())
        return f"{' and '.join(keywords)} {self.meaning}"


class LayoutError(InputError):
    """A source could hold baskets in more than one way."""

    def __init__(self, message: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message)
        self.choices = choices


def first_rows(sheet: Sheet, heading: Heading) -> Sequence[Row]:
    return heading.body if sheet.head.names is None else sheet.head.rows


def sample_of(sheet: Sheet, heading: Heading, options: Options) -> Sample:
    """The top of the columns that may hold items."""
    source, rows = sheet.reading.source, first_rows(sheet, heading)
    wanted = set(chosen_columns(heading.names, options, source))
    wanted -= {heading.row_numbers, *find_columns(options.basket or (), heading.names, source)}
    width = max(map(len, rows), default=0)
    padded = (list(row) + [""] * (width - len(row)) for row in rows)
    columns = zip(heading.names, zip(*padded, strict=True), strict=False)
    return {name: list(cells) for name, cells in columns if name in wanted and any(cells)}


def layout_of(sheet: Sheet, options: Options) -> str:
    """The layout that is asked for or the one that fits, or an error with the options for each."""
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
    if sheet.head.lists:
        return "long"
    if not sheet.head.rows or (sheet.reading.format == "FIMI" and _is_plain_fimi(sheet.head.rows)):
        return "lines"
    if sheet.head.names is None and not options.basket and _is_one_basket(sheet.head.rows):
        return "lines"
    try:
        heading = sheet.heading()
        sample = sample_of(sheet, heading, options)
    except InputError:
        if _is_lines(sheet, options):
            return "lines"
        raise
    is_named = heading.header is not False
    if is_named and _is_onehot(sample, options):
        return "onehot"
    if (
        len(list_columns(sample)) == 1
        and _is_beside_ids(sample)
        and _is_even(first_rows(sheet, heading))
    ):
        return "long"
    if _is_lines(sheet, options):
        return "lines"
    if len(sample) > 2 and _is_onehot(sample, options, quantities=False):
        return "onehot"
    if options.basket and len(sample) == 1:
        return "long"
    raise _doubt(sheet, heading, sample, options)


def list_columns(sample: Sample) -> list[str]:
    """The columns whose cells are plainly lists."""
    return [name for name, cells in sample.items() if are_bracketed(cells) or list_separator(cells)]


def _is_beside_ids(sample: Sample) -> bool:
    lists = list_columns(sample)
    others = [cells for name, cells in sample.items() if name not in lists]
    return len(others) <= 1 and all(len(set(cells)) == len(cells) for cells in others)


def _is_plain_fimi(rows: Sequence[Row]) -> bool:
    """Numbers between spaces are baskets, unless they come in pairs, or are all 0 and 1."""
    if len(set(map(len, rows))) > 1:
        return True
    return len(rows[0]) != 2 and any(len(set(row)) == len(row) for row in rows)


def _is_one_basket(rows: Sequence[Row]) -> bool:
    """Whether all rows are the same, and could be neither a list in a cell nor flags."""
    cells = [cell for cell in rows[0] if cell]
    return len(set(cells)) == len(cells) > 1 and all(row == rows[0] for row in rows)


def _is_even(rows: Sequence[Row]) -> bool:
    """Whether nearly all rows have the same number of cells."""
    return max(Counter(map(len, rows)).values(), default=0) >= 0.9 * len(rows)


def _is_onehot(sample: Sample, options: Options, quantities: bool = True) -> bool:
    """Whether all columns but an id hold flags, or whole numbers most of which are zero."""
    is_missing = missing_marks(options.missing).is_missing_value
    n_flags = n_ids = n_zeros = n_cells = 0
    amounts = []
    for name, cells in sample.items():
        values = {cell.casefold() for cell in set(cells) if not is_missing(cell)}
        if values <= FLAGS.keys() or values == {name.casefold()}:
            n_flags += 1
        elif len(set(cells)) == len(cells) and not n_ids and (n_cells == 0 or is_id_name(name)):
            n_ids += 1
            continue
        elif quantities and all(map(_WHOLE.fullmatch, values)):
            amounts.append(name)
        else:
            return False
        zeros = sum(
            n for cell, n in Counter(cells).items() if is_missing(cell) or _ZERO.fullmatch(cell)
        )
        if name in amounts[-1:] and not zeros:
            return False
        n_zeros, n_cells = n_zeros + zeros, n_cells + len(cells)
    if amounts:
        return n_flags + len(amounts) > 2 and 2 * n_zeros >= n_cells
    return n_flags > 1


def _is_lines(sheet: Sheet, options: Options) -> bool:
    """Whether the rows are lists of items, and the columns have no meanings of their own."""
    heading = sheet.heading() if sheet.head.names else lines_heading(sheet.head, options)
    heading = heading._replace(body=first_rows(sheet, heading))
    try:
        sample = sample_of(sheet, heading, options)
    except InputError:
        return False
    rows = [row for row in zip(*sample.values(), strict=True) if any(row)]
    is_even = _is_even(heading.body)
    if is_prose(cell for row in rows for cell in row):
        return False
    if len(sample) < 2:
        return not options.basket or not is_even
    is_padded = len(set(map(filled_width, rows))) > 1 and all(
        all(row[: filled_width(row)]) for row in rows
    )
    if (is_padded or not is_even or len(sample) > 3) and _has_lead(heading, options, is_even):
        rows = [row[1:] for row in rows]
    columns = [[cell for cell in cells if cell] for cells in zip(*rows, strict=True)]
    numeric = [
        sum(map(is_number, cells[:30])) >= 0.9 * len(cells[:30])
        for cells in columns
        if 2 * len(cells) > len(rows)
    ]
    if len(set(numeric)) > 1:
        return False
    n_flags = sum(cell.casefold() in FLAGS for cells in columns for cell in cells)
    if 2 * n_flags >= sum(map(len, columns)) and _has_repeats(rows):
        return False
    shared = _shared(columns)
    names = [name for name in (heading.top or sheet.head.names or ()) if name]
    if len(names) > 2 and numbered_prefix(names) is None and shared < 0.3:
        return False
    if not is_even:
        sizes = list(map(filled_width, rows))
        return (
            shared > 0 or not _has_full_rows(rows) or 2 * min(sizes) <= max(sizes) or len(rows) < 4
        )
    if is_padded and (len(columns) > 2 or not any(numeric)):
        return not _has_full_rows(rows) or (shared >= 0.3 and not _has_repeats(rows))
    return len(columns) > 2 and not any(numeric) and shared >= 0.5 and not _has_repeats(rows)


def _has_lead(heading: Heading, options: Options, is_even: bool) -> bool:
    try:
        return leading_column(heading, options, "") is not None
    except InputError:
        return not is_even  # If the rows are lines, this doubt is the one to raise.


def _shared(columns: Sequence[Sequence[str]]) -> float:
    """The share of cells whose value is found in another column too."""
    homes = defaultdict(set)
    for position, cells in enumerate(columns):
        for cell in cells:
            homes[cell].add(position)
    spread = sum(len(homes[cell]) > 1 for cells in columns for cell in cells)
    return spread / max(1, sum(map(len, columns)))


def _has_full_rows(rows: Sequence[Row]) -> bool:
    return 2 * sum(map(all, rows)) > len(rows)


def _has_repeats(rows: Sequence[Row]) -> bool:
    """Whether rows often hold a value twice, as a table's do and baskets seldom."""
    return 3 * sum(len(set(filter(None, row))) < len(row) - row.count("") for row in rows) > len(
        rows
    )


def likely_columns(sample: Sample) -> tuple[str | None, str | None]:
    """The columns that most look like a basket's id and an item, for a message to offer."""
    n_values = {name: len(set(cells)) for name, cells in sample.items()}
    words = [name for name, cells in sample.items() if not is_number(max(cells))]
    phrases = [
        name for name in words if not all(any(map(str.isdigit, c)) for c in sample[name] if c)
    ]
    named = [name for name in sample if _ITEM_NAME.search(name)]
    items = [name for name in named if name in phrases] or named or phrases
    item = max(items, key=n_values.__getitem__, default=None)
    keys = [name for name in sample if name != item]
    ids = [name for name in keys if _BASKET_NAME.search(name) or is_id_name(name)]
    ids.sort(key=lambda name: (n_values[name] == len(sample[name]), not _BASKET_NAME.search(name)))
    codes = [name for name in keys if name not in phrases and max(sample[name]).isalnum()]
    return next(iter(ids or codes), None), item


def _doubt(sheet: Sheet, heading: Heading, sample: Sample, options: Options) -> InputError:
    source, names = sheet.reading.source, list(sample)
    if not names:
        return InputError(f"There are no items in {source}: it has no rows, or only empty columns.")
    basket, item = likely_columns(sample)
    if len(names) == 2 and not options.basket:
        basket = basket or next(name for name in names if name != item)
        item = item or next(name for name in names if name != basket)
    long = {} if options.basket else {"basket": basket or "COLUMN"}
    choices = [Choice(long | {"item": item or "COLUMN"}, "if each row is one item of a basket")]
    for name in list_columns(sample)[:1]:
        choices.append(Choice({"item": name}, "if that column lists a basket's items"))
    for name in [name for name, cells in sample.items() if is_prose(cells)][:1]:
        column = {"item": name} if heading.header is not False and len(names) > 1 else {}
        choices.append(Choice({"layout": "text", **column}, "if each row is a document"))
    if basket and item and len(set(sample[basket])) == len(sample[basket]) and len(names) == 2:
        separator = next((mark for mark in ",;| " if mark in "".join(sample[item])), None)
        if separator and len(choices) == 1:
            choices.append(
                Choice({"item": item, "item_sep": separator}, "if that column has lists")
            )
    choices.append(Choice({"layout": "lines"}, "if each row lists the items of one basket"))
    amounts = [max(cells).casefold() in FLAGS or is_number(max(cells)) for cells in sample.values()]
    if sum(amounts) >= max(2, len(amounts) - 1):
        choices.append(Choice({"layout": "onehot"}, "if each column is an item"))
    choices.append(Choice({"layout": "table"}, "to mine the table as items such as column=value"))
    shown = listed(names, 12)
    if heading.header is False:
        shown += f"; its first row is {listed([cells[0] for cells in sample.values()], 12)}"
    return LayoutError(
        f"Cannot tell how {source} holds its baskets. It has {counted(len(names), 'column')}: "
        f"{shown}. Pass" + "".join(f"\n  {choice}" for choice in choices),
        choices,
    )
