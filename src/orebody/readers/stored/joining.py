"""Joining the parts of baskets that lie in several pieces. A basket stands where its id first did.

Each piece sorts its rows by that place, and a task then takes a range of places from every piece.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Longs
from orebody.data.rows import Rows, stacked
from orebody.data.shards import StoredRows, load_rows, store_rows
from orebody.data.stored import ArrayWriter, StoredArray, discard
from orebody.readers.assemble import count_empty, keep_distinct
from orebody.readers.cells import Cells, grouped, take_rows
from orebody.readers.room import Room
from orebody.readers.stored.ids import Repeats, StoredIds, first_serials
from orebody.runtime.job import Job
from orebody.runtime.spread import spread


class _Moves(NamedTuple):
    """One piece's part of each run of repeats. Pieces share all but their `bounds`."""

    runs: Sequence[tuple[StoredArray, StoredArray]]
    bounds: Longs

    @classmethod
    def of_each_piece(cls, found: Sequence[Repeats]) -> list["_Moves"]:
        runs, starts = [own[:2] for own in found], np.array([own.starts for own in found])
        return [cls(runs, starts[:, piece : piece + 2]) for piece in range(starts.shape[1] - 1)]

    def read(self) -> Iterator[tuple[Longs, Longs]]:
        """Later serials, and the first of each."""
        for (later, firsts), (start, stop) in zip(self.runs, self.bounds.tolist(), strict=True):
            if start < stop:
                yield later.part(start, stop).read(), firsts.part(start, stop).read()


class _Sorted(NamedTuple):
    """A piece's rows by their `places`. A range r that is `touched` starts at `bounds[r]`."""

    places: StoredArray
    starts: StoredArray
    codes: StoredArray
    bounds: StoredArray
    touched: range

    def read(self, index: int) -> tuple[Longs, Rows]:
        start, stop = self.bounds.part(index, index + 2).read().tolist()
        starts = self.starts.part(start, stop + 1).read()
        codes = self.codes.part(int(starts[0]), int(starts[-1])).read()
        return self.places.part(start, stop).read(), Rows(starts - starts[0], codes)


def joined_rows(
    shards: Sequence[StoredRows],
    ids: Sequence[StoredIds],
    found: Sequence[Repeats],
    n_items: int,
    room: Room,
    job: Job,
) -> tuple[list[StoredRows], int]:
    """The shards of the whole baskets, and how many of those are empty."""
    samples, step = np.sort(np.concatenate([own.samples for own in found])), 2 * len(found)
    serials = first_serials(ids)
    cuts = np.unique(np.concatenate([serials[[0, -1]], samples[step::step]]))
    tasks = [
        (shard, moves, int(first), cuts, room.passing)
        for shard, moves, first in zip(shards, _Moves.of_each_piece(found), serials, strict=False)
    ]
    runs = spread(job, "Sorting baskets", _sort, tasks)
    discard(*(shard.codes for shard in shards))
    ranges = [
        ([run for run in runs if index in run.touched], index, n_items, room.kept.path)
        for index in range(len(cuts) - 1)
    ]
    joined = spread(job, "Joining baskets", _join, ranges)
    return [shard for shard, _ in joined], sum(n_empty for _, n_empty in joined)


def _sort(task: tuple[StoredRows, _Moves, int, Longs, str], job: Job) -> _Sorted:
    shard, moves, first, cuts, folder = task
    places = np.arange(first, first + shard.n_rows)
    for later, firsts in moves.read():
        places[later - first] = firsts
    order = np.argsort(places, kind="stable")
    cells = take_rows(Cells(*load_rows([shard]), ()), order)
    bounds = np.searchsorted(places[order], cuts)
    filled = np.flatnonzero(np.diff(bounds)).tolist()
    with ArrayWriter(folder) as file:
        rows = file.write(places[order]), file.write(cells.starts), file.write(cells.codes)
        touched = range(filled[0], filled[-1] + 1) if filled else range(0)
        return _Sorted(*rows, file.write(bounds), touched)


def _join(task: tuple[list[_Sorted], int, int, str], job: Job) -> tuple[StoredRows, int]:
    runs, index, n_items, folder = task
    parts = [run.read(index) for run in runs]
    places, baskets = np.unique(np.concatenate([own for own, _ in parts]), return_inverse=True)
    cells = Cells(*stacked([rows for _, rows in parts]), ())
    del parts
    starts, codes, _ = grouped(cells, baskets.astype(np.int32), len(places))
    items, last_rows = np.arange(n_items, dtype=np.int32), np.full(n_items + 1, -1, np.int64)
    rows = Rows(starts, codes[: keep_distinct(starts, codes, items, last_rows)])
    with ArrayWriter(folder) as file:
        return store_rows(rows, n_items, file), count_empty(rows)


def first_ids(ids: Sequence[StoredIds], found: Sequence[Repeats], column: int) -> NDArray[Any]:
    """Each whole basket's id in one column."""
    texts: list[str] = []
    for own, moves, first in zip(
        ids, _Moves.of_each_piece(found), first_serials(ids), strict=False
    ):
        is_first = np.ones(own.positions.length, bool)
        for later, _ in moves.read():
            is_first[later - first] = False
        order = np.argsort(own.positions.read())[is_first]
        texts += own.texts(column, 0, len(is_first)).take(order).decode()
    return np.array(texts, object)
