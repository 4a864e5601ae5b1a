"""The last step of every layout: from rows of cells to `Baskets`."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.baskets import Baskets
from orebody.data.reading import Reading, quoted
from orebody.data.rows import Rows
from orebody.data.text import counted
from orebody.readers import limits
from orebody.readers.cells import Cells
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

NO_ITEM = -1

_MOST_PAIRS_SHOWN = 3
_MANY_LABELS = 200_000


def clean_label(label: str) -> str:
    """A label without the spaces around it, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", label.strip())


@kernel
def keep_distinct(starts: Longs, codes: Ints, items: Ints, last_rows: Longs) -> int:
    """Replace each code by its item, in place, without repeats in a row or NO_ITEM.

    `last_rows[item + 1]` becomes the last row that holds an item. Returns the cells that are left.
    """
    cells, item_of, last_row = first(codes), first(items), first(last_rows)
    size = begin = 0
    for row in range(len(starts) - 1):
        end = starts[row + 1]
        last_row[NO_ITEM + 1] = row
        for cell in range(begin, end):
            item = item_of[cells[cell]]
            cells[size] = item
            if last_row[item + 1] != row:
                last_row[item + 1] = row
                size += 1
        starts[row + 1], begin = size, end
    return size


def vocabulary(labels: Sequence[Any], missing: Collection[str] = ()) -> tuple[Sequence[Any], Ints]:
    """The distinct labels, cleaned and in ascending order, and each label's position there.

    A label that is blank, None or among the `missing` has the position NO_ITEM.
    """
    if isinstance(labels, range) and not missing:
        return labels, np.arange(len(labels), dtype=np.int32)
    return sorted_labels(_cleaned(labels), {"", *missing})


def sorted_labels(labels: Sequence[Any], marks: Collection[str] = ()) -> tuple[list[Any], Ints]:
    """The distinct labels in ascending order, and each one's position there.

    None, and a label that is spelled as one of the `marks`, has the position NO_ITEM.
    """
    if len(labels) > _MANY_LABELS and set(map(type, labels)) == {str}:
        return _sorted_by_arrow(labels, marks)
    distinct = dict.fromkeys(labels)
    for mark in (None, *marks):
        distinct.pop(mark, None)
    items = sorted(distinct)
    if any(marks) and items and not isinstance(items[0], str):
        items = [item for item in items if str(item) not in marks]
    positions = dict(zip(items, range(len(items)), strict=True))
    return items, np.fromiter(map(positions.get, labels, repeat(NO_ITEM)), np.int32, len(labels))


def _sorted_by_arrow(labels: Sequence[str], marks: Collection[str]) -> tuple[list[str], Ints]:
    """Python takes twice as long to sort so many, and would not hear Ctrl-C meanwhile."""
    from orebody.readers.buffers import dense_ranks

    ranks = dense_ranks(labels)
    items = np.empty(ranks.max() + 1, object)
    items[ranks] = np.array(labels, object)
    is_kept = np.ones(len(items), bool)
    for mark in marks:
        is_kept[bisect_left(items, mark) : bisect_right(items, mark)] = False
    positions = np.where(is_kept, is_kept.cumsum(dtype=np.int32) - 1, NO_ITEM)
    return items[is_kept].tolist(), positions[ranks]


def _cleaned(labels: Sequence[Any]) -> Sequence[Any]:
    """Clean strings. Numbers among them, as from a column of another type, become strings."""
    kinds = set(map(type, labels))
    if str not in kinds:
        return labels
    if kinds == {str} and unicodedata.is_normalized("NFC", " ".join(labels)):
        return list(map(str.strip, labels))
    return ["" if label is None else clean_label(str(label)) for label in labels]


def assemble(cells: Cells, reading: Reading, missing: Sequence[str] | None = None) -> Baskets:
    """Baskets in which each item counts once, with the items that occur in ascending order."""
    items, rows = itemised(cells, missing)
    return Baskets(tuple(items), rows, summarised(reading, items, rows.n_rows, count_empty(rows)))


def itemised(cells: Cells, missing: Sequence[str] | None) -> tuple[Sequence[Any], Rows]:
    """The items and the rows of those baskets."""
    starts, codes, labels = cells
    limits.check_items(0 if isinstance(labels, range) else len(labels))
    items, item_of = vocabulary(labels, {clean_label(mark) for mark in missing or ()})
    last_rows = np.full(len(items) + 1, -1, np.int64)
    size = keep_distinct(starts, codes, item_of, last_rows)
    codes = codes[:size].copy() if 2 * size < len(codes) else codes[:size]
    used = last_rows[1:] >= 0
    if not used.all():
        items = [items[position] for position in np.flatnonzero(used).tolist()]
        last_rows.fill(-1)
        keep_distinct(starts, codes, used.cumsum(dtype=np.int32) - 1, last_rows)
    return items, Rows(starts, codes)


def count_empty(rows: Rows) -> int:
    return int(np.count_nonzero(rows.starts[1:] == rows.starts[:-1]))


def summarised(reading: Reading, items: Sequence[Any], n_baskets: int, n_empty: int) -> Reading:
    """A reading that says what was found."""
    found = f"Found {counted(n_baskets, 'basket')} of {counted(len(items), 'distinct item')}."
    notes = []
    if n_empty:
        notes.append(f"Baskets with no items, which still count towards support: {n_empty:,}.")
    if items and isinstance(items[0], str):
        notes += case_notes(items, "Items")
    return replace(reading, found=found, rows=reading.rows or n_baskets).noting(*notes)


def case_notes(labels: Sequence[str], what: str) -> list[str]:
    """A note on the labels that look alike but for case, wide letters or no-break spaces."""
    joined = "".join(labels)
    if joined.isascii() and joined in (joined.lower(), joined.upper()):
        return []
    folded = list(map(str.lower, labels))
    if not unicodedata.is_normalized("NFKC", joined):
        folded = [unicodedata.normalize("NFKC", label) for label in folded]
    distinct = set[str]()
    for start in range(0, len(folded), _MANY_LABELS):  # Ctrl-C is heard in between.
        distinct.update(folded[start : start + _MANY_LABELS])
    if len(distinct) == len(folded):
        return []
    counts, spellings = Counter(label for label in folded), defaultdict(list)
    for label, lower in zip(labels, folded, strict=True):
        if counts[lower] > 1:
            spellings[lower].append(label)
    groups = list(spellings.values())
    shown = "; ".join(" and ".join(map(quoted, group[:3])) for group in groups[:_MOST_PAIRS_SHOWN])
    more = f"; and {len(groups) - _MOST_PAIRS_SHOWN:,} more" * (len(groups) > _MOST_PAIRS_SHOWN)
    return [f"{what} that differ only in letter case or form are kept apart: {shown}{more}."]
