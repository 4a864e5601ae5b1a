"""What the drivers of the level-wise cores share: itemsets as the rows of a matrix."""

from collections.abc import Callable

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.levelwise.level import Extensions, extensions_of, frequent_of
from orebody.itemsets.levelwise.limits import Limits
from orebody.itemsets.trie import Trie

ITEM_BYTES = 64
"""What each item of a candidate takes of the host's memory on its way to a core."""


def add_listed(limits: Limits, n_candidates: int, size: int, n_added: int = 0) -> None:
    """Refuse candidates whose rows and words would not fit. The limits have `n_added` already."""
    limits.add_candidates(n_candidates - n_added, n_candidates * size * ITEM_BYTES)


def pairs_of(n_items: int) -> Ints:
    """Every pair, as `sets_of` would give them."""
    return np.stack(np.tril_indices(n_items, -1)[::-1], axis=1, dtype=np.int32)


def sets_of(trie: Trie, size: int) -> Ints:
    """A trie's nodes of one size, in its order, one to a row. Ranks rise along a row."""
    leaves = np.flatnonzero(trie.sizes == size)
    sets = np.empty((len(leaves), size), np.int32)
    for depth in range(1, size + 1):
        nodes = np.flatnonzero(trie.sizes == depth)
        sets[:, -depth] = trie.items[nodes[np.searchsorted(nodes, leaves, side="right") - 1]]
    return sets


class SetCounter:
    """The level-wise driver's `Counter`, from a function that counts the rows of `sets_of`."""

    def __init__(self, n_items: int, count_sets: Callable[[Ints], Longs]) -> None:
        self._n_items, self._count_sets = n_items, count_sets

    def frequent_pairs(
        self, min_count: int, report: Callable[[int], None]
    ) -> tuple[Extensions, Ints]:
        pairs = pairs_of(self._n_items)
        candidates = extensions_of(np.arange(self._n_items, dtype=np.int32), [pairs[:, 0]])
        sets, counts = frequent_of(candidates, self._count_sets(pairs).astype(np.int32), min_count)
        report(len(counts))
        return sets, counts

    def count(self, candidates: Trie, size: int) -> Ints:
        return self._count_sets(sets_of(candidates, size)).astype(np.int32)
