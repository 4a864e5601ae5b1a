"""The top of a sheet's columns, and what each looks as if it holds."""

import re
from collections.abc import Sequence

from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, Row, wanted_columns
from orebody.readers.layouts.lists import are_bracketed, list_separator
from orebody.readers.names import find_columns, is_id_name
from orebody.readers.options import Options

Sample = dict[str, list[str]]
"""The first cells of each column that has any."""

_ITEM_NAME = re.compile(r"item|product|article|artikel|description|sku", re.IGNORECASE)
_BASKET_NAME = re.compile(r"invoice|order|transaction|basket|receipt|ticket|session|^tid$", re.I)


def first_rows(sheet: Sheet, heading: Heading) -> Sequence[Row]:
    return heading.body if sheet.head.names is None else sheet.head.rows


def sample_of(sheet: Sheet, heading: Heading, options: Options) -> Sample:
    """The top of the columns that may hold items."""
    source, rows = sheet.reading.source, first_rows(sheet, heading)
    wanted = set(wanted_columns(heading, options, source))
    wanted -= set(find_columns(options.basket or (), heading.names, source))
    width = max(map(len, rows), default=0)
    padded = (list(row) + [""] * (width - len(row)) for row in rows)
    columns = zip(heading.names, zip(*padded, strict=True), strict=False)
    return {name: list(cells) for name, cells in columns if name in wanted and any(cells)}


def are_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)


def list_columns(sample: Sample) -> list[str]:
    """The columns whose cells are plainly lists."""
    return [name for name, cells in sample.items() if are_bracketed(cells) or list_separator(cells)]


def likely_columns(sample: Sample) -> tuple[str | None, str | None]:
    """The columns that most look like a basket's id and an item, or None where none does."""
    worded = [name for name, cells in sample.items() if any(map(_is_words, cells))]
    named = [name for name in sample if _ITEM_NAME.search(name)]
    items = [name for name in named if name in worded] or named or worded
    item = max(items, key=lambda name: len(set(sample[name])), default=None)
    keys = [name for name in sample if name != item]
    ids = [name for name in keys if _BASKET_NAME.search(name) or is_id_name(name)]
    ids.sort(key=lambda name: (are_distinct(sample[name]), not _BASKET_NAME.search(name)))
    codes = [name for name in keys if name not in worded and max(sample[name]).isalnum()]
    return next(iter(ids or codes), None), item


def _is_words(cell: str) -> bool:
    return bool(cell) and not any(map(str.isdigit, cell))
