"""One basket to a line: finding the header and the id that may stand around the items."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import listed
from orebody.readers.frame import LINE, Frame
from orebody.readers.heading import (
    Head,
    Heading,
    Row,
    are_whole,
    count_remarks,
    counts_up,
    filled_width,
    is_number,
)
from orebody.readers.names import default_name, distinct_names, is_id_name, match_columns
from orebody.readers.options import Options
from orebody.readers.values.marks import FLAGS

Lead = Literal["id", "size"]

_MOST_TITLE_ROWS = 10
_SURE_ROWS = 10
_RARELY = 50
_NUMBERED = re.compile(r"(\D*)(\d{1,18})")
_CODE = re.compile(r"(\D*)\d[\d\W]*")
_STOCK_CODE = re.compile(r"\d{3,}[A-Za-z]{1,2}")
_LIST_NAME = re.compile(r"(item|product|transaction|basket)s?", re.IGNORECASE)


def lines_heading(head: Head, options: Options) -> Heading:
    """Take the first rows as baskets, under whatever title and header they have."""
    start = 0 if options.skip is not None else _count_titles(head)
    top, below = head.rows[start], head.rows[start + 1 :]
    header = _is_header(top, below, options) if options.header is None else options.header
    body = below if header else head.rows[start:]
    names = list(options.names or (top if header else ()))
    names += [""] * (max(map(len, body), default=0) - len(names))
    return Heading(
        names=distinct_names(names),
        header=header,
        first_line=head.line_of(start + header),
        body=body,
        titles=tuple(head.lines[:start]),
        top=top if header else (),
    )


def is_numbered(cell: str) -> bool:
    """Whether a cell is a number, or a code such as 85123A."""
    return is_number(cell) or bool(_STOCK_CODE.fullmatch(cell))


def _count_titles(head: Head) -> int:
    """Remarks, words above numbers or numbered rows, and phrases set off by a blank line."""
    rows = head.rows
    if remarks := count_remarks(rows):
        return remarks
    start = next((at for at, row in enumerate(rows) if filled_width(row) > 1), 0)
    firsts = [row[0] for row in rows[start:]]
    if start and len(firsts) > 2 and counts_up(firsts) and not is_number(rows[start - 1][0]):
        return start
    numeric = [
        all(cell.isdecimal() for cell in row if cell) for row in rows[: 2 * _MOST_TITLE_ROWS]
    ]
    if True in numeric and all(numeric[(start := numeric.index(True)) :]):
        is_header = start == 1 and len(rows[0]) == max(map(len, rows))
        is_few = len(numeric) - start < max(3, start)
        return 0 if is_few or is_header or _are_codes(rows[:start], rows[start:]) else start
    gaps = [row for row in range(1, len(rows)) if head.follows_blank(row)]
    if not gaps or gaps[-1] > min(_MOST_TITLE_ROWS, len(rows) - 2):
        return 0
    above, below = rows[: gaps[-1]], {cell for row in rows[gaps[-1] :] for cell in row if cell}
    for row in above:
        is_phrase = " " in row[0] or (row[0][:1].isupper() and len(rows) > _SURE_ROWS)
        is_detail = filled_width(row) == 2 and (row[0].endswith(":") or is_number(row[1]))
        if not ((is_phrase and filled_width(row) == 1) or is_detail) or below.intersection(row):
            return 0
    return gaps[-1]


def _are_codes(above: Sequence[Row], numbers: Sequence[Row]) -> bool:
    """Whether the rows above rows of numbers are baskets with some lettered codes, and no title."""
    cells = {cell for row in above for cell in row if cell}
    is_known = any(cells.intersection(row) for row in numbers)
    return is_known or 2 * sum(map(is_numbered, cells)) > len(cells)


def _is_header(top: Row, below: Sequence[Row], options: Options) -> bool:
    """Whether the top row is beyond doubt no basket."""
    named = options.names or options.named_columns
    if named and len(match_columns(named, top)) == len(set(named)):
        return True
    cells = {cell for row in below for cell in row if cell}
    if not cells or (cells.intersection(top) and not counts_up(top[1:])):
        return False
    width = filled_width(top)
    if (is_id_name(top[0]) and top[0].casefold() not in FLAGS) or (
        0 < width <= 2 and _LIST_NAME.fullmatch(top[width - 1])
    ):
        return True
    if any(map(is_numbered, top)) and numbered_prefix(top) is None:
        return False
    if all(map(is_number, cells)):
        return len(below) > 1 and not any(map(is_number, top))
    if len(below) > 2 and not top[0].isdecimal() and all(row[0].isdecimal() for row in below):
        return True
    prefix = numbered_prefix(top)
    return (
        prefix is not None
        and len(top) >= max(map(len, below))
        and not all(cell.startswith(prefix) and _NUMBERED.fullmatch(cell) for cell in cells)
    )


def numbered_prefix(names: Row) -> str | None:
    """What stands before the numbers of names that only count, after a first that may be an id's.

    >>> numbered_prefix(["id", "Item 1", "Item 2"]), numbered_prefix(["0", "1", "2"])
    ('Item ', '')
    """
    numbered = [_NUMBERED.fullmatch(name) for name in names[len(names) > 2 :]]
    found = [parts for parts in numbered if parts]
    if len(found) < max(2, len(numbered)) or len({parts[1] for parts in found}) > 1:
        return None
    return (
        found[0][1] if counts_up([parts[2] for parts in found]) and int(found[0][2]) <= 2 else None
    )


def has_odd_top(heading: Heading) -> bool:
    """Whether the top row is a lone cell or a full row, with nothing that the next rows have."""
    top, *below = heading.body
    if 1 < filled_width(top) < max(map(filled_width, below), default=0):
        return False
    return {cell for row in below for cell in row if cell}.isdisjoint(top)


def label_counts(frame: Frame) -> Counter[str]:
    """How many cells of the lines hold each label."""
    _, codes, labels = frame.columns[LINE]
    counts = Counter[str]()
    for label, count in zip(
        labels, np.bincount(codes, minlength=len(labels)).tolist(), strict=True
    ):
        counts[label.strip()] += count
    del counts[""]
    return counts


def settle_odd_top(
    counts: Counter[str], top: Row, place: str, options: Options
) -> tuple[bool, list[str]]:
    """Whether an odd top row is a title, and notes. It is a basket if others have its items."""
    own = sum(counts.pop(cell, 0) for cell in set(top))
    n_lone = sum(count == 1 for count in counts.values())
    if own > filled_width(top) or counts.total() < max(_SURE_ROWS, _RARELY * n_lone):
        return False, []
    if filled_width(top) == 1 and len(top[0].split()) > 2:
        return True, []
    if options.layout is None:
        raise InputError(
            f"{place} could be a header or a basket: {listed(top[: filled_width(top)], 5)}. "
            "Pass `header=True` or `header=False`."
        )
    return False, [f"{place} was taken as a basket. If it is a header, pass `header=True`."]


def leading_column(heading: Heading, options: Options, source: str) -> Lead | None:
    """What the first cell of each row is, if it is no item: the basket's id, or its size.

    Where that is in doubt, it is an item only if the user has said that the layout is lines.
    """
    rows = heading.body
    if options.basket or options.columns or options.ignore == () or len(rows) < 2:
        return None
    if options.ignore and match_columns(options.ignore, heading.names[:1]):
        return None
    firsts = [row[0] for row in rows]
    is_named = bool(heading.top) and is_id_name(heading.top[0])
    if is_named and len(set(firsts)) == len(rows):
        return "id"
    rest = Counter(cell for row in rows for cell in row[1:] if cell)
    lead = _numbered_lead(rows, firsts, rest)
    if lead is None and is_named and rest:
        lead = "doubt"
    if lead is None and len(set(firsts)) == len(rows) >= 5 * _SURE_ROWS:
        is_apart = rest.keys().isdisjoint(firsts) and 0 < 2 * len(rest) < rest.total()
        lead = "doubt" if is_apart else None
    if lead != "doubt":
        return lead
    if options.layout is not None:
        return None
    name = heading.names[0] if heading.names else default_name(0)
    colon = ' If a colon ends the id, pass `sep=":"`.' * all(":" in cell for cell in firsts)
    raise InputError(
        f"Each line of {source} starts with a cell such as {listed(firsts[:1])}, which could be an "
        f'id or an item. Pass `basket="{name}"` if it identifies the basket, `ignore="{name}"` to '
        f'leave it out, or `layout="lines"` if it is an item.{colon}'
    )


def _numbered_lead(
    rows: Sequence[Row], firsts: Sequence[str], rest: Collection[str]
) -> Lead | Literal["doubt"] | None:
    """What first cells such as 17 or T17 are, if nearly all the rows have one."""
    prefixes = Counter(code[1] for code in map(_CODE.fullmatch, firsts) if code)
    prefix, n_codes = max(prefixes.items(), key=lambda pair: pair[1], default=("", 0))
    if n_codes < 0.8 * len(rows) or not rest:
        return None
    sizes = (str(len(row) - row.count("") - 1) for row in rows)
    is_size = len(set(firsts)) > 1 and list(sizes) == list(firsts)
    n_alike = sum(code[1] == prefix for code in map(_CODE.fullmatch, rest) if code)
    n_alike += sum(bool(_STOCK_CODE.fullmatch(cell)) for cell in rest if not prefix)
    if 2 * n_alike > len(rest):
        is_regular = len(rows) >= _SURE_ROWS and (is_size or counts_up(firsts))
        return "doubt" if is_regular or _count_above(firsts, rest) else None
    if is_size and not counts_up(firsts):
        return "size"
    if len(set(firsts)) == n_codes == len(rows) and (len(rows) > 2 or counts_up(firsts)):
        return "id"
    is_item = len(rows) < _SURE_ROWS and any(cell in rest for cell in firsts)
    return None if len(rows) == 2 or is_item else "doubt"


def _count_above(firsts: Sequence[str], rest: Collection[str]) -> bool:
    """Whether first cells rise in even steps above all other numbers, as 100, 200, 300 do."""
    if len(firsts) < 3 or not are_whole([*firsts, *rest]):
        return False
    steps = {int(later) - int(first) for first, later in pairwise(firsts)}
    return len(steps) == 1 and min(steps) > 0 and int(firsts[0]) > max(map(int, rest))


def refuse_other_columns(names: Sequence[str], source: str) -> None:
    """Refuse to take a column such as "Store" as items, beside "Item 1", "Item 2" and so on."""
    prefixes = {name: parts[1] for name in names if (parts := _NUMBERED.fullmatch(name))}
    numbered = [name for name, prefix in prefixes.items() if prefix != "column"]
    others = [name for name in names if name not in prefixes]
    if others and numbered_prefix(numbered) is not None:
        raise InputError(
            f"The items of {source} seem to be in {listed(numbered, 3)}, and not in "
            f'{listed(others)}. Leave that out with `ignore=`, or pass `layout="lines"` if it '
            "holds items too."
        )
