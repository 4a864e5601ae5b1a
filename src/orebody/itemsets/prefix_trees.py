"""Between prefix trees and the itemsets that they hold."""

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.ordering import distinct, stable_order
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.data.rows import Rows
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first, prefetch
from orebody.runtime.vectors import INT_LANES

_BUCKETS_A_NODE = 4
_USUAL_SIZE = 20
_LOOK_AHEAD = 16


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
    sizes = node_sizes(tree)
    n_sizes, n_counts = int(sizes.max()) + 1, int(tree.counts[1:].max(initial=0)) + 1
    if n_sizes * n_counts > _BUCKETS_A_NODE * tree.n_nodes:
        keys = sizes[1:] - tree.counts[1:] * np.int64(n_sizes)
        return stable_order(keys)[: n_listed(tree)] + np.int32(1)
    order = np.empty(tree.n_nodes - 1, np.int32)
    _sort_by_counting(tree, sizes, np.zeros((n_counts, n_sizes), np.int32), order)
    return order[: n_listed(tree)]


@kernel
def _sort_by_counting(tree: PrefixTree, sizes: Ints, buckets: Ints, order: Ints) -> None:
    cursors, counts, n_sizes = first(buckets), first(tree.counts), buckets.shape[1]
    for node in range(1, len(sizes)):
        cursors[counts[node] * n_sizes + first(sizes)[node]] += 1
    start = 0
    for count in range(len(buckets) - 1, -1, -1):
        for bucket in range(count * n_sizes, (count + 1) * n_sizes):
            cursors[bucket], start = start, start + cursors[bucket]
    for node in range(1, len(sizes)):
        bucket = counts[node] * n_sizes + first(sizes)[node]
        first(order)[cursors[bucket]] = node
        cursors[bucket] += 1


def spell(tree: PrefixTree, nodes: Ints, codes: Ints | None = None) -> Rows:
    """The nodes' items as rows, each in rising order. `codes` renumbers the items first."""
    if codes is None:
        codes = np.arange(tree.items.max() + 1, dtype=np.int32)
    nodes, starts = np.ascontiguousarray(nodes, np.int32), np.zeros(len(nodes) + 1, np.int64)
    paths = np.empty(_USUAL_SIZE * len(nodes) + INT_LANES, np.int32)
    while not _trace(tree, nodes, codes, Rows(starts, paths[:-INT_LANES])):
        paths = np.empty(4 * len(paths), np.int32)
    rows, limit = Rows(starts, np.empty(starts[-1], np.int32)), int(codes.max(initial=0)) + 1
    _sort_each(paths, limit, rows, np.zeros(limit // 64 + 1, np.int64))
    return rows


@kernel
def _trace(tree: PrefixTree, nodes: Ints, codes: Ints, paths: Rows) -> bool:
    """Write the path from each node up to the root, and say whether there was room."""
    parents, items, end = first(tree.parents), first(tree.items), 0
    for j in range(len(nodes)):
        node, later = nodes[j], nodes[min(j + _LOOK_AHEAD, len(nodes) - 1)]
        prefetch(at(parents, later))
        prefetch(at(items, later))
        while node:
            if end == len(paths.codes):
                return False
            first(paths.codes)[end], node = first(codes)[items[node]], parents[node]
            end += 1
        paths.starts[j + 1] = end
    return True


@kernel
def _sort_each(paths: Ints, limit: int, rows: Rows, marks: Longs) -> None:
    starts = first(rows.starts)
    for j in range(len(rows.starts) - 1):
        path, target = at(first(paths), starts[j]), at(first(rows.codes), starts[j])
        sort_distinct(path, starts[j + 1] - starts[j], limit, target, first(marks))


def without(sets: Rows, items: Ints) -> Rows:
    """Each row less its own one of `items`, which it holds."""
    kept = sets.codes != np.repeat(items, np.diff(sets.starts))
    return Rows(sets.starts - np.arange(len(sets.starts)), sets.codes[kept])


def tree_of_sets(sets: Rows) -> tuple[PrefixTree, Ints]:
    """The ordered tree of rows of rising ranks, with nothing listed, and each row's node in it.

    Its nodes go by size, then in rank order, so it does not depend on the order of the rows.
    """
    nodes, n_items = np.zeros(sets.n_rows, np.int32), int(sets.codes.max(initial=0)) + 1
    growing = np.flatnonzero(np.diff(sets.starts))
    ends, starts = sets.starts[growing + 1], sets.starts[growing]
    levels, n_nodes = [np.zeros(1, np.int64)], 1
    while len(growing):
        ends -= 1
        level, places = distinct(nodes[growing] * np.int64(n_items) + sets.codes[ends])
        nodes[growing] = n_nodes + places
        levels.append(level)
        n_nodes += len(level)
        if not (longer := ends > starts).all():
            growing, ends, starts = growing[longer], ends[longer], starts[longer]
    parents, items = np.divmod(np.concatenate(levels), n_items)
    counts = np.full(n_nodes, UNLISTED, np.int32)
    return PrefixTree(parents.astype(np.int32), items.astype(np.int32), counts), nodes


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
    counts = np.where(wanted, tree.counts, np.int32(UNLISTED))
    if needed.all():
        return tree._replace(counts=counts)
    renumbered = np.cumsum(needed, dtype=np.int32) - np.int32(1)
    return PrefixTree(renumbered[tree.parents[needed]], tree.items[needed], counts[needed])
