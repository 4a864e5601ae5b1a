"""Refusing a level-wise search as soon as it is sure to pass a limit."""

from math import comb
from threading import Lock

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import MOST_NODES, NODE_BYTES
from orebody.itemsets.levelwise.level import Extensions, Level
from orebody.itemsets.query import Query, check_results, check_room
from orebody.runtime.kernel import kernel
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import first

ITEMSET_BYTES = 2 * NODE_BYTES
"""In its level, and again in the tree."""

CANDIDATE_BYTES = 40
"""Its item, its place in a trie, its count, and the copies that select the frequent ones."""


class Limits:
    """What a search holds, checked against `max_results` and the memory budget."""

    def __init__(self, query: Query, resources: Resources) -> None:
        self._query, self._resources, self._lock = query, resources, Lock()
        self._n_found = self._n_coming = self._n_working_bytes = 0

    def add_level(self, level: Level, parent_counts: Ints) -> None:
        """Take in a finished level, and look ahead to the larger itemsets that it proves."""
        self._n_found += level.sets.n_itemsets
        self._n_coming = self._n_working_bytes = 0
        self._check(self._n_found + _n_proved(level, parent_counts, self._query))

    def add_frequent(self, n_itemsets: int) -> None:
        """Take in part of the next level. Any thread may."""
        with self._lock:
            self._n_coming += n_itemsets
            self._check(self._n_found + self._n_coming)

    def add_candidates(self, n_candidates: int, other_bytes: int = 0) -> None:
        """Take in candidates, or memory that it takes to make them. Any thread may."""
        with self._lock:
            self._n_coming += n_candidates
            self._n_working_bytes += n_candidates * CANDIDATE_BYTES + other_bytes
            n_bytes = self._n_found * ITEMSET_BYTES + self._n_working_bytes
            n_held = self._n_found + self._n_coming
            check_room(n_held, self._resources, n_bytes // n_held, "itemsets and candidates")

    def _check(self, n_itemsets: int) -> None:
        check_results(n_itemsets, self._query.max_results)
        check_room(n_itemsets, self._resources, ITEMSET_BYTES)


def _n_proved(level: Level, parent_counts: Ints, query: Query) -> int:
    """A number of larger itemsets that must be frequent. It stops at more than a result holds."""
    n_parents = np.zeros(int(level.sets.items.max(initial=0)) + 2, np.int64)
    _count_free_items(level.sets, level.counts, parent_counts, query.min_count, n_parents)
    total = 0
    for n_free in np.flatnonzero(n_parents).tolist():
        for n_chosen in range(2, min(n_free, query.max_size - level.size + 1) + 1):
            total += comb(n_free, n_chosen) * int(n_parents[n_free])
            if total > max(MOST_NODES, query.max_results or 0):
                return total
    return total


@kernel
def _count_free_items(
    sets: Extensions, counts: Ints, parent_counts: Ints, min_count: int, n_parents: Longs
) -> None:
    """Tally the parents by their number of *free* extensions, any subset of which is frequent.

    Extensions are free while the baskets that they lose, even if all different, can be spared.
    This is the lower bound of Bayardo's Max-Miner.
    """
    for parent in range(len(parent_counts)):
        start, stop = first(sets.starts)[parent], first(sets.starts)[parent + 1]
        spare, n_free = first(parent_counts)[parent] - min_count, 0
        if stop - start > 3:  # Fewer prove too little to be worth the time.
            for j in range(start, stop):
                lost = first(parent_counts)[parent] - first(counts)[j]
                n_free += lost <= spare
                spare -= lost if lost <= spare else 0
            first(n_parents)[n_free] += 1
