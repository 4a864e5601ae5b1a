"""Rows of cells, and the ways in which layouts rearrange them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.readers import limits
from orebody.readers.text.spans import encode, merge, packed_numbers
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

_TABLE_RANGE = 1 << 16
_HASHED_BATCH = 1 << 20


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
    starts[1:] = sizes
    return np.cumsum(starts, out=starts)


def integer_cells(starts: Longs, parts: Sequence[Longs]) -> Cells:
    """Cells of whole numbers, given in parts. Numbers that lie close together need no hashing."""
    codes = np.empty(starts[-1], np.int32)
    if not len(codes):
        return Cells(starts, codes, [])
    low, high = min(int(part.min()) for part in parts), max(int(part.max()) for part in parts)
    if high - low > max(len(codes) // 2, min(_TABLE_RANGE, 64 * len(codes))):
        return _hashed_cells(starts, np.concatenate(parts))
    for part, start in zip(parts, starts_of([len(part) for part in parts]), strict=False):
        np.subtract(part, low, out=codes[start : start + len(part)], casting="unsafe")
    return Cells(starts, codes, range(low, high + 1))


def _hashed_cells(starts: Longs, values: Longs) -> Cells:
    """Encode numbers as texts of eight bytes."""
    batches = [
        encode(packed_numbers(values[begin : begin + _HASHED_BATCH]).spans)
        for begin in range(0, len(values), _HASHED_BATCH)
    ]
    codes, distinct = merge(batches)
    return Cells(starts, codes, distinct.buffer[: distinct.offsets[-1]].view(np.int64).tolist())


def concatenate(parts: Sequence[Cells]) -> Cells:
    """The rows of several parts, one after another."""
    if len(parts) == 1:
        return parts[0]
    bases = starts_of([len(part.labels) for part in parts]).tolist()
    codes = np.concatenate([part.codes + base for part, base in zip(parts, bases, strict=False)])
    starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
    return Cells(starts, codes, [label for part in parts for label in part.labels])


def compacted(codes: Ints, n_labels: int) -> tuple[Ints, Longs]:
    """The codes among only the labels that are used, and the position of each one's first use.

    The labels then stand in the order of those positions.
    """
    renumbered, firsts = np.empty_like(codes), np.empty(n_labels, np.int64)
    n_used = _renumber(codes, np.full(n_labels, -1, np.int32), renumbered, firsts)
    return renumbered, firsts[:n_used]


@kernel
def _renumber(codes: Ints, new_codes: Ints, out: Ints, firsts: Longs) -> int:
    source, known, target, n_used = first(codes), first(new_codes), first(out), 0
    for position in range(len(codes)):
        if known[source[position]] < 0:
            known[source[position]], firsts[n_used] = n_used, position
            n_used += 1
        target[position] = known[source[position]]
    return n_used


def take_rows(cells: Cells, rows: Longs | Ints) -> Cells:
    """Some rows, in any order and any number of times."""
    sizes = np.diff(cells.starts)[rows]
    starts = starts_of(sizes)
    limits.check_memory("Listing the items", 20 * int(starts[-1]))
    positions = np.repeat(cells.starts[:-1][rows] - starts[:-1], sizes)
    positions += np.arange(len(positions))
    return Cells(starts, cells.codes[positions], cells.labels)


@kernel
def _gather(starts: Longs, codes: Ints, groups: Ints, ends: Longs, out: Ints) -> None:
    """A counting sort of the rows by group. `ends[g + 1]`, zero at first, becomes group g's end."""
    row_starts, cells, group_of = first(starts), first(codes), first(groups)
    cursors, target, size = first(ends), first(out), 0
    for row in range(len(groups)):
        cursors[group_of[row] + 1] += row_starts[row + 1] - row_starts[row]
    for group in range(1, len(ends)):
        cursors[group], size = size, size + cursors[group]
    for row in range(len(groups)):
        cursor, cell = cursors[group_of[row] + 1], row_starts[row]
        while cell < row_starts[row + 1]:
            target[cursor] = cells[cell]
            cursor, cell = cursor + 1, cell + 1
        cursors[group_of[row] + 1] = cursor


def grouped(cells: Cells, groups: Ints, n_groups: int) -> Cells:
    """One row for each group, with the cells of all the rows in that group."""
    starts, codes = np.zeros(n_groups + 1, np.int64), np.empty(len(cells.codes), np.int32)
    _gather(cells.starts, cells.codes, groups, starts, codes)
    return Cells(starts, codes, cells.labels)


def side_by_side(parts: Sequence[Cells], n_rows: int) -> Cells:
    """Rows that each hold the cells of the same row in every part."""
    if len(parts) == 1:
        return parts[0]
    return grouped(
        concatenate(parts), np.tile(np.arange(n_rows, dtype=np.int32), len(parts)), n_rows
    )


def from_occurrences(rows: Sequence[Any], labels: Sequence[Any], n_rows: int) -> Cells:
    """Cells from the rows in which each label occurs."""
    groups = np.concatenate([np.empty(0, np.int32), *rows], dtype=np.int32, casting="unsafe")
    codes = np.repeat(np.arange(len(rows), dtype=np.int32), [len(found) for found in rows])
    return grouped(Cells(np.arange(len(codes) + 1), codes, labels), groups, n_rows)
