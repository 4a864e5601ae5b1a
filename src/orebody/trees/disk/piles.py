"""Sorting on disk, by distribution.

A sample cuts each column's keys into ranges, its *piles*. Each shard's cells are dealt into a
*heap*, pile after pile, and a task collects some piles from all heaps and sorts each in memory. A
common key has a pile to itself, which needs no sorting and may be of any size.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.data.stored import StoredArray
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first, pointer, pointers
from orebody.trees.cells import CODE, INT64, MISSING, Cells, read_keys, row_of
from orebody.trees.disk.runs import RunWriter
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.disk.shards import Site, checking
from orebody.trees.disk.survey import count_all_below
from orebody.trees.encode import Batch, Keys, Labelled, Summary, pack, rank
from orebody.trees.schema import Packing, id_of, row_in
from orebody.trees.store import copy_pieces

SAMPLED_PER_PILE = 32
BYTES_PER_CELL = 32
"""To sort a cell takes its key, its tag and its entry, and some room to collect them."""

HIGHEST = 2**63 - 1


class Piles(NamedTuple):
    column: Longs
    highest: Longs
    """Each pile's highest key. A column's first pile is for missing values."""
    is_category: Bools
    is_omitted: Bools

    @classmethod
    def of(cls, samples: dict[int, Longs], is_category: Bools, omits: Bools) -> "Piles":
        """Piles for the columns that have these sorted samples. Some omit the key 0."""
        bounds = [_bounds(sample, bool(omits[column])) for column, sample in samples.items()]
        column = np.repeat(np.array(list(samples), int), list(map(len, bounds)))
        highest = np.concatenate([np.zeros(0, np.int64), *bounds])
        return cls(column, highest, is_category[column], omits[column] & (highest == 0))

    @property
    def has_one_key(self) -> Bools:
        return np.asarray((self.highest == MISSING) | (np.diff(self.highest, prepend=0) == 1))


def _bounds(sample: Longs, omits: bool) -> Longs:
    places = np.arange(SAMPLED_PER_PILE, len(sample), SAMPLED_PER_PILE)
    cuts = sample[places]
    common = cuts[(cuts == sample[places - 1]) & (cuts != MISSING)]
    return np.unique(np.concatenate([cuts, common - 1, [MISSING, HIGHEST, *[-1, 0] * omits]]))


class Heap(NamedTuple):
    """One shard's cells, pile after pile, each pile's by ascending row."""

    keys: StoredArray
    tags: StoredArray
    starts: StoredArray


class Dealt(NamedTuple):
    keys: Longs
    tags: Longs
    starts: Longs


def heap_up(cells: Cells, tags: Longs, piles: Piles, file: SealingWriter) -> tuple[Heap, Longs]:
    """Write a shard's heap. With it comes each pile's size."""
    firsts = np.searchsorted(piles.column, np.arange(len(cells.length) + 1))
    room = int(cells.length[np.diff(firsts) > 0].sum())
    keys, own_tags = np.empty((2, room), np.int64)
    dealt = Dealt(keys, own_tags, np.zeros(len(piles.column) + 1, np.int64))
    _deal(cells, tags, piles, firsts, dealt, np.empty(2 * len(tags), np.int64))
    n = dealt.starts[-1]
    heap = Heap(*map(file.write, (dealt.keys[:n], dealt.tags[:n], dealt.starts)))
    return heap, np.diff(dealt.starts)


@kernel
def _deal(
    cells: Cells, tags: Longs, piles: Piles, firsts: Longs, dealt: Dealt, scratch: Longs
) -> None:
    """A counting sort by pile, a column at a time. An omitted pile stays empty."""
    keys, chosen = first(scratch), at(first(scratch), len(tags))
    cursors, is_omitted, used = at(first(dealt.starts), 1), pointers(piles).is_omitted, 0
    for column in range(len(cells.length)):
        begin, end = firsts[column], firsts[column + 1]
        n, highest = cells.length[column] * (end > begin), at(first(piles.highest), begin)
        read_keys(pointers(cells), column, 0, n, keys)
        count_all_below(highest, end - begin - 1, keys, n, chosen)
        for i in range(n):
            chosen[i] += begin
            cursors[chosen[i]] += 1
        for pile in range(begin, end):
            size = cursors[pile] * (is_omitted[pile] == 0)
            cursors[pile], used = used, used + size
        for i in range(n):
            own = chosen[i]
            if not is_omitted[own]:
                place = cursors[own]
                first(dealt.keys)[place], cursors[own] = keys[i], place + 1
                first(dealt.tags)[place] = first(tags)[row_of(pointers(cells), column, i)]


class Stack(NamedTuple):
    """The consecutive piles that one task sorts."""

    first_pile: int
    sizes: Longs
    is_category: Bools


class Sorted(NamedTuple):
    """A stack's entries, pile after pile. Each pile counts the ids of its numbers from 1."""

    entries: StoredArray
    n_values: Longs
    """For each pile of numbers."""


def sort_piles(
    heaps: Sequence[Heap], piles: Piles, sizes: Longs, packing: Packing, site: Site
) -> tuple[list[StoredArray], Longs]:
    """The entries of each pile that has any, and the number of values of each pile of numbers."""
    room = site.room
    most = max(min(room.memory // BYTES_PER_CELL, -(-int(sizes.sum()) // (2 * room.n_workers))), 1)
    stacks = [Stack(a, sizes[a:b], piles.is_category[a:b]) for a, b in _stacked(sizes, most)]
    is_streamed = piles.has_one_key & (sizes > most)
    work = partial(_sort_or_copy, heaps, packing, room.folder)
    tasks = [(stack, bool(is_streamed[stack.first_pile])) for stack in stacks]
    arrays, n_values = [], np.zeros(len(sizes), np.int64)
    for stack, own in zip(stacks, site.spread("Sorting", work, tasks), strict=True):
        starts = [0, *np.cumsum(stack.sizes[stack.sizes > 0]).tolist()]
        arrays += [own.entries.part(*span) for span in pairwise(starts)]
        n_values[stack.first_pile : stack.first_pile + len(stack.sizes)] = own.n_values
    return arrays, n_values * ~piles.is_category


def _stacked(sizes: Longs, most: int) -> list[tuple[int, int]]:
    """Ranges of piles with at most so many cells, or of one pile, and none without any."""
    ends, spans, begin = np.cumsum(sizes), [], 0
    while begin < len(sizes):
        end = max(int(np.searchsorted(ends, ends[begin] - sizes[begin] + most, "right")), begin + 1)
        spans += [(begin, end)] if sizes[begin:end].any() else []
        begin = end
    return spans


def _sort_or_copy(
    heaps: Sequence[Heap], packing: Packing, folder: str, task: tuple[Stack, bool], job: Job
) -> Sorted:
    stack, is_streamed = task
    with RunWriter(folder) as file:
        if is_streamed:
            n_values = _copy(heaps, stack, packing, file, job)
        else:
            n_values = _sort(_collect(heaps, stack, job), stack, packing, file, job)
    return Sorted(file.run.pieces[0].array, n_values)


def _starts_in(heap: Heap, stack: Stack) -> Longs:
    return heap.starts.part(stack.first_pile, stack.first_pile + len(stack.sizes) + 1).read()


def _copy(
    heaps: Sequence[Heap], stack: Stack, packing: Packing, file: RunWriter, job: Job
) -> Longs:
    """Write a pile that has one key, a heap at a time."""
    value_id = 0
    for heap in checking(job, heaps):
        begin, end = _starts_in(heap, stack).tolist()
        if end > begin:
            key = int(heap.keys.part(begin, begin + 1).read()[0])
            value_id = 0 if key == MISSING else key + 1 if stack.is_category[0] else 1
            file.append(heap.tags.part(begin, end).read() | value_id << packing.id_shift)
    return np.array([value_id])


def _collect(heaps: Sequence[Heap], stack: Stack, job: Job) -> Dealt:
    starts = np.concatenate([[0], np.cumsum(stack.sizes)])
    whole = Dealt(np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64), starts)
    targets, nothing = starts[:-1].copy(), np.zeros_like(stack.sizes)
    for heap in checking(job, heaps):
        own = _starts_in(heap, stack)
        part, own = (int(own[0]), int(own[-1])), own - own[0]
        for stored, target in (heap.keys, whole.keys), (heap.tags, whole.tags):
            copy_pieces(stored.part(*part).read(), own[:-1], own[1:], nothing, target, targets)
        targets += np.diff(own)
    return whole


def _sort(dealt: Dealt, stack: Stack, packing: Packing, file: RunWriter, job: Job) -> Longs:
    """Sort each pile as the presort does a column, with its cells' places for rows."""
    n, longest = len(stack.sizes), int(stack.sizes.max())
    addresses = dealt.keys.ctypes.data + dealt.keys.itemsize * dealt.starts[:-1]
    storage, dense = np.where(stack.is_category, CODE, INT64), np.zeros(n, np.int64)
    cells = Cells(addresses, np.full(n, dealt.keys.itemsize), stack.sizes, storage, dense)
    local = Packing(longest.bit_length(), longest.bit_length())
    places = Labelled(local, np.arange(longest), longest, 0)
    summary = Summary(*np.zeros((len(Summary._fields), n), np.int64))
    batch, scratch = Batch.with_room(0, 0, longest, longest), np.empty(longest, np.int64)
    for pile in checking(job, np.flatnonzero(stack.sizes).tolist()):
        entries = batch.entries[: stack.sizes[pile]]
        _pack_pile(cells, places, pile, entries, summary)
        entries.sort()
        rank(cells, local, batch._replace(begin=pile, end=pile + 1), summary, scratch)
        _retag(local, packing, entries, dealt.tags[dealt.starts[pile] :])
        file.append(entries)
    return np.maximum(summary.n_ids - 1, 0)


@kernel
def _pack_pile(cells: Cells, places: Labelled, pile: int, entries: Longs, summary: Summary) -> None:
    keys = Keys(pile, pointer(cells.address[pile], np.int64), len(entries), MISSING)
    pack(pointers(cells), pointers(places), keys, first(entries), pointers(summary))


@kernel
def _retag(local: Packing, packing: Packing, entries: Longs, tags: Longs) -> None:
    """Put each entry's class and row in the stead of its place in the pile."""
    for i in range(len(entries)):
        entry = entries[i]
        entries[i] = id_of(local, entry) << packing.id_shift | first(tags)[row_in(local, entry)]
