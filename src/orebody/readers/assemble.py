"""The last step of every layout: from rows of cells to `Baskets`."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.baskets import Baskets, Rows
from orebody.data.reading import Reading, quoted
from orebody.data.text import counted
from orebody.readers import limits
from orebody.readers.text.primitives import PADDING
from orebody.readers.text.spans import Packed, encode, merge
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

NO_ITEM = -1

_TABLE_RANGE = 1 << 16
_HASHED_BATCH = 1 << 20
_MOST_PAIRS_SHOWN = 3


class Cells(NamedTuple):
    """Rows of cells: row r has the `labels` at `codes[starts[r]:starts[r + 1]]`.

    Labels are as they were found: they may be blank, None, repeated or unused, and a row may
    hold one twice. `assemble` takes over the arrays, and changes them.
    """

    starts: Longs
    codes: Ints
    labels: Sequence[Any]


def starts_of(sizes: Any) -> Longs:
    """Where each of some consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def clean_label(label: str) -> str:
    """A label without the spaces around it, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", label.strip())


def integer_cells(starts: Longs, parts: Sequence[Longs]) -> Cells:
    """Cells of whole numbers, given in parts. Numbers that lie close together need no hashing."""
    codes = np.empty(starts[-1], np.int32)
    if not len(codes):
        return Cells(starts, codes, [])
    low, high = min(int(part.min()) for part in parts), max(int(part.max()) for part in parts)
    if high - low > max(len(codes) // 2, min(_TABLE_RANGE, 64 * len(codes))):
        values = np.concatenate([*parts, np.zeros(PADDING // 8, np.int64)])
        return _hashed_cells(starts, values)
    for part, start in zip(parts, starts_of([len(part) for part in parts]), strict=False):
        np.subtract(part, low, out=codes[start : start + len(part)], casting="unsafe")
    return Cells(starts, codes, range(low, high + 1))


def _hashed_cells(starts: Longs, padded: Longs) -> Cells:
    """Encode numbers as texts of eight bytes."""
    batches = []
    for begin in range(0, starts[-1], _HASHED_BATCH):
        size = min(_HASHED_BATCH, starts[-1] - begin)
        offsets = np.arange(0, 8 * size + 1, 8, dtype=np.int32)
        batches.append(encode(Packed(padded[begin:].view(np.uint8), offsets).spans))
    codes, distinct = merge(batches)
    return Cells(starts, codes, distinct.buffer[: distinct.offsets[-1]].view(np.int64).tolist())


@kernel
def _keep_distinct(starts: Longs, codes: Ints, items: Ints, last_rows: Longs) -> int:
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


def _vocabulary(labels: Sequence[Any], missing: Sequence[str]) -> tuple[Sequence[Any], Ints]:
    """The items in ascending order, and the item of each label."""
    if isinstance(labels, range) and not missing:
        return labels, np.arange(len(labels), dtype=np.int32)
    cleaned = [
        (label.strip() if label.isascii() else clean_label(label))
        if isinstance(label, str)
        else label
        for label in labels
    ]
    distinct = dict.fromkeys(cleaned)
    for blank in ("", None):
        distinct.pop(blank, None)
    items = sorted(distinct)
    if marks := {clean_label(mark) for mark in missing}:
        items = [item for item in items if str(item) not in marks]
    positions = dict(zip(items, range(len(items)), strict=True))
    found = [positions.get(label, NO_ITEM) for label in cleaned]
    return items, np.array(found, np.int32)


def assemble(cells: Cells, reading: Reading, missing: Sequence[str] | None = None) -> Baskets:
    """Baskets in which each item counts once, with the items that occur in ascending order.

    `reading.summary` says where the baskets were found, as in "one to a line".
    """
    starts, codes, labels = cells
    limits.check_items(0 if isinstance(labels, range) else len(labels))
    items, item_of = _vocabulary(labels, missing or ())
    last_rows = np.full(len(items) + 1, -1, np.int64)
    size = _keep_distinct(starts, codes, item_of, last_rows)
    codes = codes[:size].copy() if 2 * size < len(codes) else codes[:size]
    used = last_rows[1:] >= 0
    if not used.all():
        items = [items[position] for position in np.flatnonzero(used).tolist()]
        last_rows.fill(-1)
        _keep_distinct(starts, codes, used.cumsum(dtype=np.int32) - 1, last_rows)
    rows = Rows(starts, codes)
    return Baskets(tuple(items), rows, _summarised(reading, items, rows))


def _summarised(reading: Reading, items: Sequence[Any], rows: Rows) -> Reading:
    found = f"{counted(rows.n_rows, 'basket')} of {counted(len(items), 'distinct item')}"
    summary = f"Found {found}, {reading.summary}." if reading.summary else f"Found {found}."
    notes = []
    if n_empty := int(np.count_nonzero(rows.starts[1:] == rows.starts[:-1])):
        notes.append(f"Baskets with no items, which still count towards support: {n_empty:,}.")
    if items and isinstance(items[0], str):
        notes += case_notes(items, "Items")
    return replace(reading, summary=summary, rows=reading.rows or rows.n_rows).noting(*notes)


def case_notes(labels: Sequence[str], what: str) -> list[str]:
    """A note on the labels that differ only in letter case, if there are any."""
    joined = "".join(labels)
    if joined in (joined.lower(), joined.upper()) or (
        len(set(map(str.casefold, labels))) == len(labels)
    ):
        return []
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    groups = [group for group in spellings.values() if len(group) > 1]
    shown = "; ".join(" and ".join(map(quoted, group[:3])) for group in groups[:_MOST_PAIRS_SHOWN])
    more = f"; and {len(groups) - _MOST_PAIRS_SHOWN:,} more" * (len(groups) > _MOST_PAIRS_SHOWN)
    return [f"{what} that differ only in letter case are kept apart: {shown}{more}."]


def concatenate(parts: Sequence[Cells]) -> Cells:
    """The rows of several parts, one after another."""
    if len(parts) == 1:
        return parts[0]
    bases = starts_of([len(part.labels) for part in parts]).tolist()
    codes = np.concatenate([part.codes + base for part, base in zip(parts, bases, strict=False)])
    starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
    return Cells(starts, codes, [label for part in parts for label in part.labels])
