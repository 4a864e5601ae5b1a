"""Between prefix trees and the itemsets that they hold."""

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.baskets import Rows
from orebody.data.ordering import stable_order
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first
from orebody.runtime.vectors import INT_LANES


def empty_tree(n_rows: int) -> PrefixTree:
    """The tree that holds only the empty set."""
    return PrefixTree(*np.array([[0], [0], [n_rows]], np.int32))


def n_listed(tree: PrefixTree) -> int:
    return int(np.count_nonzero(tree.counts[1:]))


def node_sizes(tree: PrefixTree, counted: Bools | None = None) -> Ints:
    """The number of items in every node, or of those whose ranks are `counted`."""
    sizes = (
        np.ones(tree.n_nodes, np.int32)
        if counted is None
        else np.append(counted, 0).astype(np.int32)[tree.items]
    )
    sizes[0] = 0
    _add_down(tree, sizes)
    return sizes


@kernel
def _add_down(tree: PrefixTree, sizes: Ints) -> None:
    for node in range(1, len(sizes)):
        first(sizes)[node] += first(sizes)[first(tree.parents)[node]]


def canonical_order(tree: PrefixTree) -> Ints:
    """The listed nodes: the most frequent first, then the smallest, then in rank order."""
    sizes, keys = node_sizes(tree)[1:], tree.counts[1:].astype(np.int64)
    keys *= -1 - int(sizes.max(initial=0))
    keys += sizes
    order = stable_order(keys)[: n_listed(tree)]
    order += 1
    return order


def spell(tree: PrefixTree, nodes: Ints, codes: Ints | None = None) -> Rows:
    """The nodes' items as rows, each in rising order. `codes` renumbers the items first."""
    if codes is None:
        codes = np.arange(tree.items.max() + 1, dtype=np.int32)
    nodes, starts = np.ascontiguousarray(nodes, np.int32), np.zeros(len(nodes) + 1, np.int64)
    longest = _measure(tree, nodes, starts)
    rows, limit = Rows(starts, np.empty(starts[-1], np.int32)), int(codes.max(initial=0)) + 1
    scratch = np.empty(longest + INT_LANES, np.int32), np.zeros(limit // 64 + 1, np.int64)
    _spell(tree, nodes, codes, limit, rows, *scratch)
    return rows


@kernel
def _measure(tree: PrefixTree, nodes: Ints, starts: Longs) -> int:
    longest = 0
    for j in range(len(nodes)):
        node, size = nodes[j], 0
        while node:
            node, size = first(tree.parents)[node], size + 1
        starts[j + 1], longest = starts[j] + size, max(longest, size)
    return longest


@kernel
def _spell(
    tree: PrefixTree, nodes: Ints, codes: Ints, limit: int, rows: Rows, path: Ints, marks: Longs
) -> None:
    parents, items = first(tree.parents), first(tree.items)
    for j in range(len(nodes)):
        node, size = nodes[j], rows.starts[j + 1] - rows.starts[j]
        for place in range(size):
            first(path)[place], node = first(codes)[items[node]], parents[node]
        sort_distinct(first(path), size, limit, at(first(rows.codes), rows.starts[j]), first(marks))


def without(sets: Rows, items: Ints) -> Rows:
    """Each row less its own one of `items`, which it holds."""
    kept = sets.codes != np.repeat(items, np.diff(sets.starts))
    return Rows(sets.starts - np.arange(len(sets.starts)), sets.codes[kept])


def tree_of_sets(sets: Rows) -> tuple[PrefixTree, Ints]:
    """The ordered tree of rows of rising ranks, with nothing listed, and each row's node in it.

    Its nodes go by size, then in rank order, so it does not depend on the order of the rows.
    """
    nodes, sizes = np.zeros(sets.n_rows, np.int32), np.diff(sets.starts)
    levels, n_nodes, growing = [np.zeros(1, np.int64)], 1, np.flatnonzero(sizes)
    while len(growing):
        items = sets.codes[sets.starts[growing + 1] - len(levels)]
        level, places = np.unique(
            nodes[growing].astype(np.int64) << 32 | items, return_inverse=True
        )
        nodes[growing] = n_nodes + places
        growing = growing[sizes[growing] > len(levels)]
        levels.append(level)
        n_nodes += len(level)
    keys = np.concatenate(levels)
    counts = np.full(n_nodes, UNLISTED, np.int32)
    return PrefixTree((keys >> 32).astype(np.int32), keys.astype(np.int32), counts), nodes


def with_prefixes(tree: PrefixTree, wanted: Bools) -> Bools:
    """Which nodes are wanted, or are prefixes of wanted ones. The empty set always is."""
    needed = wanted.copy()
    needed[0] = True
    _mark_prefixes(tree, needed)
    return needed


@kernel
def _mark_prefixes(tree: PrefixTree, needed: Bools) -> None:
    for node in range(len(needed) - 1, 0, -1):
        needed[tree.parents[node]] |= needed[node]


def items_used(tree: PrefixTree, columns: list[Ints], n_items: int) -> Bools:
    """Which ranks are in any of some nodes."""
    wanted, used = np.zeros(tree.n_nodes, np.bool_), np.zeros(n_items, np.bool_)
    for nodes in columns:
        wanted[nodes] = True
    used[tree.items[1:][with_prefixes(tree, wanted)[1:]]] = True
    return used


def only(tree: PrefixTree, wanted: Bools) -> PrefixTree:
    """The tree that lists just the wanted ones of its listed nodes, and keeps their prefixes."""
    wanted = wanted & (tree.counts != UNLISTED)
    wanted[0] = True
    if wanted.all():
        return tree
    needed = with_prefixes(tree, wanted)
    renumbered = np.cumsum(needed, dtype=np.int32) - np.int32(1)
    counts = np.where(wanted, tree.counts, np.int32(UNLISTED))
    return PrefixTree(renumbered[tree.parents[needed]], tree.items[needed], counts[needed])
