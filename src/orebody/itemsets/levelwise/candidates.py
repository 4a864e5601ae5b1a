"""Apriori's candidate generation (Agrawal and Srikant, 1994): join, then prune."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.levelwise.level import Extensions, Level, extensions_of, fill_parents
from orebody.itemsets.levelwise.limits import Limits
from orebody.runtime.job import STOP, Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import low_bits, lowest_bit, popcount
from orebody.runtime.unsafe import Pointer, at, first, load, store
from orebody.runtime.vectors import INT_LANES, at_least

BATCH = 1 << 18
"""The candidates that are made between two checks of the limits."""

Filter = Callable[[int, Ints, Ints], int]
"""Takes a batch: its first itemset, the number of each one's extensions, and their items. Drops
some in place, and returns how many are left."""


class _Linked(NamedTuple):
    """A level. `subsets[j, p]` is itemset j without its item p, as a place in the level before.

    Only the itemsets that have candidates are sure to have their subsets filled in.
    """

    sets: Extensions
    subsets: Ints
    masks: Longs  # for each itemset of the level before: a bit for each extension below 64


class Generator:
    """Makes each level's candidates. It is given the levels in order."""

    def __init__(self, limits: Limits, job: Job) -> None:
        self._limits, self._job = limits, job
        self._before: _Linked
        self.n_joined = 0

    def __call__(self, level: Level, keep: Filter | None = None) -> Extensions | None:
        """The candidates that extend a level, or None for every pair, which is never listed."""
        n_itemsets, n_siblings = level.sets.n_itemsets, np.diff(level.sets.starts).astype(np.int64)
        self.n_joined = int(n_siblings @ (n_siblings - 1)) // 2
        self._limits.add_candidates(0, n_itemsets * 4 * (2 * level.size + 10))
        parents, n_extensions = np.empty((2, n_itemsets), np.int32)
        masks = np.zeros(len(n_siblings), np.int64)
        fill_parents(level.sets.starts, 0, parents)
        _fill_masks(parents, level.sets.items, masks)
        linked = _Linked(level.sets, np.empty((n_itemsets, level.size), np.int32), masks)
        if level.size == 1:
            linked.subsets[:], self._before = 0, linked
            if keep is None:
                return None
        before, self._before = self._before, linked
        room = min(self.n_joined, BATCH) + int(n_siblings.max()) + INT_LANES

        def generate_piece(start: int, stop: int) -> list[Ints]:
            batches, items = [], np.empty(room, np.int32)
            while start < stop and not self._job.flag[STOP]:
                n_done, n_items = _generate(
                    before, linked, parents, start, n_extensions[start:stop], items
                )
                if keep:
                    n_items = keep(start, n_extensions[start : start + n_done], items)
                self._limits.add_candidates(n_items)
                self._job.count(n_done)
                batches.append(items[:n_items].copy())
                start += n_done
            return batches

        self._job.begin(f"Joining itemsets of {level.size}", n_itemsets)
        steps = (n_itemsets + self.n_joined) * level.size
        pieces = self._job.map_range(generate_piece, n_itemsets, steps=steps)
        return extensions_of(n_extensions, [batch for piece in pieces for batch in piece])


@kernel
def _fill_masks(parents: Ints, items: Ints, masks: Longs) -> None:
    for j in range(len(parents)):
        first(masks)[first(parents)[j]] |= 1 << first(items)[j] if first(items)[j] < 64 else 0


@kernel
def _generate(
    before: _Linked, level: _Linked, parents: Ints, start: int, n_extensions: Ints, items: Ints
) -> tuple[int, int]:
    """Extend the itemsets from `start` until a batch is full. Returns their number and its size."""
    n_done = n_items = 0
    while n_done < len(n_extensions) and n_items < BATCH:
        itemset, target = start + n_done, at(first(items), n_items)
        parent = first(parents)[itemset]
        if itemset == first(level.sets.starts)[parent]:
            n_left = 0
        elif first(level.sets.items)[itemset] < 64:
            n_left = _join_and_prune_bits(before, level, parent, itemset, target)
        else:
            n_joined = _join(level.sets, parent, itemset, target)
            n_left = _prune(before, level, parent, itemset, target, n_joined)
        first(n_extensions)[n_done] = n_left
        n_done, n_items = n_done + 1, n_items + n_left
    return n_done, n_items


@step
def _join(sets: Extensions, parent: int, itemset: int, items: Pointer) -> int:
    """Write the last items of the earlier itemsets that differ from this one only in theirs."""
    start = first(sets.starts)[parent]
    for j in range(0, itemset - start, INT_LANES):
        store(at(items, j), load(at(first(sets.items), start + j)))
    return int(itemset - start)


@step
def _prune(
    before: _Linked, level: _Linked, parent: int, itemset: int, items: Pointer, n_items: int
) -> int:
    """Keep the items that also extend each subset of the itemset, and return their number.

    The join has seen to the subset that lacks the last item.
    """
    size, last_item = level.subsets.shape[1], first(level.sets.items)[itemset]
    subsets = at(first(level.subsets), itemset * size)
    parent_subsets = at(first(before.subsets), parent * (size - 1))
    subsets[size - 1] = parent
    for place in range(size - 2, -1, -1):
        starts = at(first(before.sets.starts), parent_subsets[place])
        subsets[place] = _seek(first(before.sets.items), starts[0], starts[1], last_item)
        n_items = _keep_extensions(level.sets, subsets[place], items, n_items)
        if not n_items:
            break
    return n_items


@step
def _join_and_prune_bits(
    before: _Linked, level: _Linked, parent: int, itemset: int, items: Pointer
) -> int:
    """Both steps where the last item is among the 64 commonest, so that a list is one word."""
    size, commoner = level.subsets.shape[1], low_bits(first(level.sets.items)[itemset])
    subsets = at(first(level.subsets), itemset * size)
    subsets[size - 1], left, n_items = parent, first(level.masks)[parent] & commoner, 0
    for place in range(size - 1):
        shorter = first(before.subsets)[parent * (size - 1) + place]
        n_earlier = popcount(first(before.masks)[shorter] & commoner)
        subset = subsets[place] = first(before.sets.starts)[shorter] + n_earlier
        left &= first(level.masks)[subset]
    while left:
        items[n_items], left, n_items = lowest_bit(left), left & left - 1, n_items + 1
    return n_items


@step
def _keep_extensions(sets: Extensions, parent: int, items: Pointer, n_items: int) -> int:
    """Keep those of some rising items that extend `parent`."""
    start, stop, n_kept = first(sets.starts)[parent], first(sets.starts)[parent + 1], 0
    for j in range(n_items):
        item = items[n_kept] = items[j]
        place = _seek(first(sets.items), start, stop, item)
        n_kept += (place < stop) & (first(sets.items)[place] == item)
        if place - start >= INT_LANES:  # Moving on every time would chain each seek to the last.
            start = place
    return n_kept


@step
def _seek(items: Pointer, start: int, stop: int, item: int) -> int:
    """The first place from `start` whose item is at least `item`, or `stop`."""
    while True:
        reached = at_least(load(at(items, start)), item) | ~low_bits(stop - start)
        if reached & low_bits(INT_LANES):
            return int(start + lowest_bit(reached))
        start += INT_LANES
