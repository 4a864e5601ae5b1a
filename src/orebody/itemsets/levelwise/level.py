"""The itemsets of one size, each held as an itemset of the level before and one more item."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.trie import Trie, blank_trie
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first
from orebody.runtime.vectors import INT_LANES


class Extensions(NamedTuple):
    """Itemset j of a level, plus each of `items[starts[j]:starts[j + 1]]`, which rise."""

    starts: Ints
    items: Ints

    @property
    def n_itemsets(self) -> int:
        return len(self.items)


class Level(NamedTuple):
    """Counted itemsets, in rank order. They are the nodes of `size` in the trie."""

    size: int
    sets: Extensions
    counts: Ints
    trie: Trie


def blank_items(n: int) -> Ints:
    """Room for the items of `Extensions`, from any of which a whole vector may be loaded."""
    return np.empty(n + INT_LANES, np.int32)[:n]


def extensions_of(n_extensions: Ints, pieces: list[Ints]) -> Extensions:
    """Extensions from their number for each itemset, and their items in consecutive pieces."""
    starts = np.zeros(len(n_extensions) + 1, np.int32)
    np.cumsum(n_extensions, out=starts[1:])
    items = blank_items(starts[-1])
    return Extensions(starts, np.concatenate([items[:0], *pieces], out=items))


def first_level(counts: Longs) -> Level:
    """The ranked items, as extensions of the empty set."""
    items = np.arange(len(counts), dtype=np.int32)
    sets = extensions_of(np.array([len(items)], np.int32), [items])
    return Level(1, sets, counts.astype(np.int32), Trie(np.ones_like(items), items))


def extend(level: Level, extensions: Extensions) -> Trie:
    """The trie of a level's extensions and their prefixes."""
    trie = blank_trie(level.trie.n_nodes + extensions.n_itemsets)
    n_nodes = _extend(level.trie, level.size, extensions, trie)
    return Trie(trie.sizes[:n_nodes], trie.items[:n_nodes])


@kernel
def _extend(old: Trie, leaf_size: int, extensions: Extensions, new: Trie) -> int:
    """Copy the nodes, and write over those that lead to no extension.

    The nodes from `n_kept` on are a path that has no extension yet, and starts at `first_size`.
    """
    sizes, items, starts = first(new.sizes), first(new.items), first(extensions.starts)
    n_kept, first_size, leaf = 0, 1, 0
    for node in range(len(old.sizes)):
        size = first(old.sizes)[node]
        first_size = min(first_size, size)
        place = n_kept + size - first_size
        sizes[place], items[place] = size, first(old.items)[node]
        if size == leaf_size:
            for j in range(starts[leaf], starts[leaf + 1]):
                place += 1
                sizes[place], items[place] = size + 1, first(extensions.items)[j]
                n_kept, first_size = place + 1, size
            leaf += 1
    return n_kept


def frequent_of(candidates: Extensions, counts: Ints, min_count: int) -> tuple[Extensions, Ints]:
    """The candidates that reach `min_count`, and their counts."""
    frequent = counts >= min_count
    before = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(frequent, out=before[1:])
    places = np.flatnonzero(frequent)
    items = candidates.items.take(places, out=blank_items(len(places)), mode="clip")
    return Extensions(before.take(candidates.starts), items), counts.take(places)


def tree_of_levels(levels: list[tuple[Extensions, Ints]], n_baskets: int) -> PrefixTree:
    """One tree of the itemsets and counts of consecutive levels, from the first."""
    n_nodes = 1 + sum(len(counts) for _, counts in levels)
    tree, first_parent, start = PrefixTree(*np.empty((3, n_nodes), np.int32)), 0, 1
    tree.parents[0], tree.items[0], tree.counts[0] = 0, 0, n_baskets
    for sets, counts in levels:
        nodes = slice(start, start + len(counts))
        fill_parents(sets.starts, first_parent, tree.parents[nodes])
        tree.items[nodes], tree.counts[nodes] = sets.items, counts
        first_parent, start = start, nodes.stop
    return tree


@kernel
def fill_parents(starts: Ints, first_parent: int, parents: Ints) -> None:
    """Number the itemset that each extension extends, counting from `first_parent`."""
    for j in range(len(parents)):
        first(parents)[j] = 0
    for parent in range(len(starts) - 1):  # Of those that start at one place, the last owns it.
        if first(starts)[parent] < len(parents):
            first(parents)[first(starts)[parent]] = parent
    parent = 0
    for j in range(len(parents)):
        parent = max(parent, first(parents)[j])
        first(parents)[j] = first_parent + parent
