"""Taking columns out of a tokenized block.

One kernel call takes them all, so that threads do not queue for the GIL between columns.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Bytes, Ints, Longs
from orebody.readers.text.spans import (
    Encoded,
    HashTable,
    Packed,
    Spans,
    copy_texts,
    empty_table,
    give_codes,
)
from orebody.readers.text.tokenizer import Marks, after_spaces, before_spaces
from orebody.readers.text.workspace import Workspace
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import PADDING, Pointer, at, first


class _Picked(NamedTuple):
    """Column j has `counts[j]` texts from `buffer[bases[j]]` on. `codes` and `offsets` are flat,
    with one more entry than there are rows for each column."""

    buffer: Bytes
    bases: Longs
    counts: Longs
    offsets: Ints
    codes: Ints


@step
def bounds_of_cell(text: Pointer, marks: Marks, row: int, column: int) -> tuple[int, int]:
    """Where a cell is, without the spaces around it. A short row gives an empty one."""
    starts = first(marks.starts)
    cell = starts[row] + column
    if cell >= starts[row + 1]:
        return 0, 0
    end = first(marks.ends)[cell]
    begin = after_spaces(text, first(marks.begins)[cell], end)
    return begin, before_spaces(text, begin, end)


@kernel
def _pick(
    marks: Marks, columns: Longs, encoded: Bools, cells: Spans, table: HashTable, out: _Picked
) -> None:
    begins, ends, size = first(cells.begins), first(cells.ends), 0
    for index in range(len(columns)):
        n_texts = len(cells.begins)
        start = index * (n_texts + 1)
        for row in range(n_texts):
            begins[row], ends[row] = bounds_of_cell(first(cells.buffer), marks, row, columns[index])
        if encoded[index]:
            _, n_texts = give_codes(cells, table, at(first(out.codes), start))
            empty_table(table, n_texts)
            for code in range(n_texts):
                begins[code], ends[code] = begins[table.firsts[code]], ends[table.firsts[code]]
        out.bases[index], out.counts[index] = size, n_texts
        size += copy_texts(
            cells, n_texts, at(first(out.buffer), size), at(first(out.offsets), start)
        )


def pick_columns(
    buffer: Bytes, marks: Marks, columns: Longs, encoded: Bools, workspace: Workspace
) -> list[Encoded | Packed]:
    """Some distinct columns of a block, each as its distinct cells if it is to be `encoded`."""
    n_rows, n_columns = len(marks.lines), len(columns)
    if not n_columns:
        return []
    bounds = workspace.array("picked", 2 * n_rows, np.int32)
    cells = Spans(buffer, bounds[:n_rows], bounds[n_rows:])
    shape = n_columns, n_rows + 1
    offsets = workspace.array("offsets", n_columns * (n_rows + 1), np.int32).reshape(shape)
    codes = workspace.array("codes", offsets.size, np.int32).reshape(shape)
    bases, counts = np.empty((2, n_columns), np.int64)
    room = workspace.array("packed", len(buffer), np.uint8)
    out = _Picked(room, bases, counts, offsets.ravel(), codes.ravel())
    _pick(marks, columns, encoded, cells, workspace.table(n_rows), out)
    texts = workspace.keep(out.buffer[: bases[-1] + offsets[-1, counts[-1]] + PADDING])
    picked: list[Encoded | Packed] = []
    for index, (base, count) in enumerate(zip(bases.tolist(), counts.tolist(), strict=True)):
        packed = Packed(texts[base:], workspace.keep(offsets[index, : count + 1]))
        picked.append(
            Encoded(workspace.keep(codes[index, :n_rows]), packed) if encoded[index] else packed
        )
    return picked
