"""One thread of the search. Each root item's subtree is a task."""

import mmap
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Longs
from orebody.data.errors import LimitError
from orebody.itemsets.eclat.bitmaps import mine_bitmaps
from orebody.itemsets.eclat.lists import Lists, mine_lists
from orebody.itemsets.eclat.mask_rows import Masks
from orebody.itemsets.eclat.masks import mine_masks
from orebody.itemsets.eclat.root import Root, root_bitmaps, root_node
from orebody.itemsets.eclat.search import HASH_BITS, RECORD_INTS, SEARCH, Search
from orebody.itemsets.query import KINDS, MOST_MIN_SIZE, Query
from orebody.runtime.flag import advance
from orebody.runtime.job import STOP
from orebody.runtime.kernel import kernel, step
from orebody.runtime.memory import format_size
from orebody.runtime.unsafe import atomic_add, first
from orebody.runtime.vectors import INT_LANES

RECORD_BYTES = 4 * RECORD_INTS
_SMALL_PAGES_BYTES = 1 << 20
_DEEPEST = MOST_MIN_SIZE + 100
"""The search would have to visit 2**100 nodes before it came this deep."""


class Room(NamedTuple):
    """The bytes of address space that a worker gets. Only what it uses is paid for."""

    arena: int
    tape: int


class Tasks(NamedTuple):
    """The root items in the order to take them, and where each one's records are on a tape."""

    items: Longs
    n_taken: Longs
    stretches: Longs  # [item, (address, number of records, `n_unfolded`)]


class Worker:
    """A `Search` record, and the arrays that it points into."""

    def __init__(self, root: Root, query: Query, room: Room, flag: Longs) -> None:
        self._root, self._flag, n_items = root, flag, len(root.keys)
        if query.max_size < root.longest:
            last_row = min(query.max_size, _DEEPEST)
        else:
            last_row = query.min_size if query.min_size > 1 else 0
        self.tally = np.zeros((last_row + 1, root.longest + 1), np.int64)
        self.by_count = np.zeros((root.keys.max() >> 32) + 1 if query.top else 0, np.int64)
        self._arrays = {
            "by_count_at": self.by_count,
            "stop_at": flag[STOP:],
            "arena_at": _reserve(room.arena),
            "tape_at": _reserve(room.tape),
            "tally_at": self.tally,
            "cells_at": np.zeros(n_items + 1 + INT_LANES, np.int32),
            "marks_at": np.zeros(n_items // 64 + 1, np.int64),
            "slots_at": np.zeros(1 << HASH_BITS, np.int32),
        }
        fields = {name: _address(array) for name, array in self._arrays.items()}
        fields |= {
            "kind": KINDS.index(query.kind),
            "min_count": query.min_count,
            "min_size": query.min_size,
            "max_size": query.max_size,
            "top": query.top,
            "arena_end": fields["arena_at"] + room.arena,
            "tape_capacity": room.tape // RECORD_BYTES,
            "tally_last_row": last_row,
            "tally_width": root.longest + 1,
        }
        # The spare records on each side keep other threads' writes off this one's cache lines.
        values = tuple(fields.get(name, 0) for name in Search.__annotations__)
        self._search = np.array([values] * 3, SEARCH)[1:2]

    @property
    def min_count(self) -> int:
        return int(self._search["min_count"][0])

    @property
    def tape_length(self) -> int:
        return int(self._search["tape_length"][0])

    @property
    def tape_is_full(self) -> bool:
        return bool(0 < self._search["tape_capacity"][0] == self.tape_length)

    def work(self, tasks: Tasks) -> None:
        """Take tasks until none is left."""
        _work(self._search, self._root, tasks, self._flag)


def _reserve(n_bytes: int) -> Bytes:
    """Whole pages, which cost nothing until touched.

    A huge page can take milliseconds to find, so only a search that gets past the start has any.
    """
    if not n_bytes:
        return np.zeros(0, np.uint8)
    try:
        pages = mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise LimitError(
            f"Cannot get {format_size(n_bytes)} for the search: {error.strerror}."
        ) from error
    with suppress(AttributeError, OSError, ValueError):  # No huge pages here, or too few bytes.
        pages.madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES_BYTES)
    return np.frombuffer(pages, np.uint8)


def _address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0]) if array.size else 0


@step
def begin_task(search: Search, tasks: Tasks) -> int:
    """Take a root item to search from; -1 if none is left."""
    task = atomic_add(first(tasks.n_taken), 1)
    search.tape_start, search.n_unfolded = search.tape_length, 0
    return int(tasks.items[task]) if task < len(tasks.items) else -1


@step
def end_task(search: Search, tasks: Tasks, item: int, flag: Longs) -> None:
    tasks.stretches[item, 0] = search.tape_at + RECORD_BYTES * search.tape_start
    tasks.stretches[item, 1] = search.tape_length - search.tape_start
    tasks.stretches[item, 2] = search.n_unfolded
    advance(flag, 1)


@kernel
def _work(records: np.ndarray, root: Root, tasks: Tasks, flag: Longs) -> None:
    search, node = records[0], root_node(root)
    masks = Masks(first(root.masks), first(root.weights), len(root.masks))
    weights, is_weighted = first(root.weights), len(root.weights) > 0
    lists = Lists(first(root.entries), first(root.spans), first(root.starts), weights, is_weighted)
    item = begin_task(search, tasks)
    while item >= 0:
        if root.keys[item] >> 32 < search.min_count:
            pass  # With `top`, the threshold has passed it.
        elif masks.n_rows:
            mine_masks(search, node, masks, item, item + 1)
        elif item < root.n_head:
            mine_bitmaps(search, node, root_bitmaps(root), item, item + 1)
        else:
            mine_lists(search, node, lists, item, item + 1)
        end_task(search, tasks, item, flag)
        item = begin_task(search, tasks)
