"""For each item, the rows of a database that hold it."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.database import Database
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import popcount
from orebody.runtime.unsafe import Pointer, at, first, prefetch

LOOK_AHEAD = 12

_POWER_BITS, _LENGTH_BITS = 5, 24
_START_SHIFT = _POWER_BITS + _LENGTH_BITS


class Occurrences(NamedTuple):
    """Item i's are at `spans[starts[i]:starts[i + 1]]`.

    A *span* is the part of a row that comes before the item, and stands for `2**power` baskets.
    A row has one for each bit of its weight, and an item's spans go by rising power, so that the
    64 rows in a word of a bitmap can all weigh the same.
    """

    starts: Longs
    spans: Longs
    entries: Ints
    lengths: Longs  # by item: the total of its spans


def occurrences_of(database: Database, job: Job) -> Occurrences:
    return job.run(lambda: _index(database), steps=len(database.items))


def _index(database: Database) -> Occurrences:
    starts, lengths = np.zeros(database.n_items + 2, np.int64), np.zeros(database.n_items, np.int64)
    _measure(database, starts, lengths)
    np.cumsum(starts, out=starts)
    spans = np.zeros(starts[-1] + LOOK_AHEAD, np.int64)
    for power in range(int(database.weights.max(initial=0)).bit_length()):
        _deliver(database, np.flatnonzero(database.weights & 1 << power), power, starts[1:], spans)
    return Occurrences(starts[:-1], spans, database.items, lengths)


@kernel
def _measure(database: Database, n_spans: Longs, lengths: Longs) -> None:
    """An item's number goes two places on, where a running sum makes the next item's cursor."""
    starts, items = first(database.starts), first(database.items)
    for row in range(len(database.weights)):
        n_copies, start = popcount(first(database.weights)[row]), starts[row]
        for j in range(start, starts[row + 1]):
            first(n_spans)[items[j] + 2] += n_copies
            first(lengths)[items[j]] += n_copies * (j - start)


@kernel
def _deliver(database: Database, rows: Longs, power: int, cursors: Longs, spans: Longs) -> None:
    starts, items = first(database.starts), first(database.items)
    for row in rows:
        start = starts[row]
        for j in range(start, starts[row + 1]):
            cursor = at(first(cursors), items[j])
            first(spans)[cursor[0]] = start << _START_SHIFT | (j - start) << _POWER_BITS | power
            cursor[0] += 1


@step
def power_of(occurrences: Occurrences, span: int) -> int:
    return int(first(occurrences.spans)[span] & (1 << _POWER_BITS) - 1)


@step
def read_span(occurrences: Occurrences, span: int) -> tuple[Pointer, int]:
    """A span's items and their number. Spans are read in order, so a later one is sent for."""
    spans, entries = first(occurrences.spans), first(occurrences.entries)
    prefetch(at(entries, spans[span + LOOK_AHEAD] >> _START_SHIFT))
    length = spans[span] >> _POWER_BITS & (1 << _LENGTH_BITS) - 1
    return at(entries, spans[span] >> _START_SHIFT), length
