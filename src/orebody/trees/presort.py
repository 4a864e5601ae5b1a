"""SPRINT's one sort: from a table to its attribute lists and codes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Bytes, Ints, Longs
from orebody.data.errors import LimitError
from orebody.runtime.job import Job
from orebody.trees.cells import CODE, Cells
from orebody.trees.encode import Batch, Labelled, Summary, encode, rank
from orebody.trees.examples import BYTES_PER_ROW, Examples, fits
from orebody.trees.schema import MOST_CODES, Counted, Lists, Packing, Schema
from orebody.trees.store import SortedLists

BATCH_CELLS = 2**19
"""About how many cells one task encodes."""

ROWS_PER_COUNT = 4
MOST_COUNTS = 4096
"""A column is counted if its matrix is no larger than this, nor than the rows over the above."""

COPIES, BYTES_PER_COUNT = 2, 32
"""Growth needs the lists and codes twice over, and more for each cell of a matrix."""


class PastMemory(Exception):  # noqa: N818
    """Growth does not fit the budget with its lists in memory."""


class Encoded(NamedTuple):
    entries: Longs
    codes: Bytes
    meanings: Longs


def presort(cells: Cells, examples: Examples, job: Job) -> tuple[Schema, list[SortedLists], Bools]:
    """The schema and the sorted lists of some columns, and which of them have missing values."""
    n_rows, n_columns, n_classes = len(examples.y), len(cells.length), examples.n_classes
    sizes = [examples.held]

    def reserve(n_bytes: int) -> None:
        sizes.append(n_bytes)
        if not fits(sum(sizes), job.resources):
            raise PastMemory

    reserve(BYTES_PER_ROW * n_rows)
    packing = packing_for(n_rows, n_classes)
    tags = tags_of(packing, examples.y)
    labelled = Labelled(packing, tags, n_rows, most_codes(n_rows, n_classes))
    summary = Summary(*np.zeros((len(Summary._fields), n_columns), np.int64))
    spans = _batches(cells)

    def encode_within_budget(span: tuple[int, int]) -> Encoded:
        reserve(keys := tags.itemsize * int(cells.length[slice(*span)].sum()))
        batch = _encode(cells, labelled, summary, *span)
        matrices = BYTES_PER_COUNT * len(batch.meanings) * n_classes
        reserve(COPIES * (batch.entries.nbytes + batch.codes.nbytes) + matrices - keys)
        return batch

    encoded = job.map(encode_within_budget, spans, steps=int(cells.length.sum()) + n_columns)

    is_category = cells.storage == CODE
    lists = _lists(summary, is_category)
    check_room(packing, int(lists.first_id[-1]))
    counted = _counted(summary, is_category, encoded)
    rows = SortedLists(tags, np.array([0, n_rows]), np.zeros(1, np.int64), np.zeros(1, bool))
    batches = [rows] if counted.n else []
    for span, batch in zip(spans, encoded, strict=True):
        own = slice(*np.searchsorted(lists.column, span))
        if len(batch.entries):
            starts = np.concatenate([[0], np.cumsum(summary.length[lists.column[own]])])
            ids, is_whole = lists.first_id[own], lists.categorical[own]
            batches.append(SortedLists(batch.entries, starts, ids, is_whole))
    return Schema(packing, n_rows, n_classes, lists, counted), batches, summary.n_missing > 0


def packing_for(n_rows: int, n_classes: int) -> Packing:
    class_shift = (n_rows - 1).bit_length()
    packing = Packing(class_shift, class_shift + (n_classes - 1).bit_length())
    check_room(packing, n_rows + 1)
    return packing


def tags_of(packing: Packing, y: Ints, first_row: int = 0) -> Longs:
    """The entries of some consecutive rows, with a value id of 0."""
    tags: Longs = np.left_shift(y, packing.class_shift, dtype=np.int64)
    tags |= np.arange(first_row, first_row + len(y))
    return tags


def most_codes(n_rows: int, n_classes: int) -> int:
    """Up to how many codes counting a column is quicker than listing it."""
    return min(MOST_CODES, min(MOST_COUNTS, n_rows // ROWS_PER_COUNT) // n_classes)


def check_room(packing: Packing, n_ids: int) -> None:
    if packing.id_shift + n_ids.bit_length() > 62:
        raise LimitError(
            "The table is too large: its rows, times its classes, times the distinct values of "
            "all its columns must stay under 2**62. Round some columns, or leave some out."
        )


def _batches(cells: Cells) -> list[tuple[int, int]]:
    """Ranges of columns, each of about BATCH_CELLS cells, or of one column."""
    groups = (np.cumsum(cells.length) - cells.length) // BATCH_CELLS
    return list(pairwise([0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)]))


def _encode(cells: Cells, labelled: Labelled, summary: Summary, begin: int, end: int) -> Encoded:
    batch = Batch.with_room(begin, end, int(cells.length[begin:end].sum()), labelled.n_rows)
    encode(cells, labelled, batch, summary)
    lengths, n_codes = summary.length[begin:end], summary.n_codes[begin:end]
    for start, stop in pairwise([0, *np.cumsum(lengths[lengths > 0]).tolist()]):
        batch.entries[start:stop].sort()
    rank(cells, labelled.packing, batch, summary, np.empty(lengths.max(initial=0), np.int64))
    entries = batch.entries[: lengths.sum()]
    if 2 * len(entries) < len(batch.entries):
        entries = entries.copy()  # So that the room of the keys is given back.
    codes = batch.codes[: np.count_nonzero(n_codes)]
    return Encoded(entries, codes, batch.meanings[: n_codes.sum()])


def _lists(summary: Summary, is_category: Bools) -> Lists:
    column = np.flatnonzero(summary.length)
    first_id = np.concatenate([[1], 1 + np.cumsum(summary.n_ids[column])])
    omitted = first_id[:-1] + summary.omitted[column], summary.omitted_row[column]
    return Lists(len(column), column, is_category[column], first_id, *omitted)


def _counted(summary: Summary, is_category: Bools, encoded: list[Encoded]) -> Counted:
    column = np.flatnonzero(summary.n_codes)
    first_bin = np.concatenate([[0], np.cumsum(summary.n_codes[column])])
    meanings = np.concatenate([batch.meanings for batch in encoded])
    codes = np.ascontiguousarray(np.concatenate([batch.codes for batch in encoded]).T)
    return Counted(len(column), column, is_category[column], first_bin, meanings, codes)
