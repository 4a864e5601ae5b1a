"""Itemsets grouped by prefix, in the order that a counter reads them."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import first


class Trie(NamedTuple):
    """An ordered prefix tree written depth first, without the empty set.

    Node j is the first `sizes[j] - 1` items of the node before it, and then `items[j]`. The nodes
    that share their first item, which is their rarest, are that item's *class*.
    """

    sizes: Ints
    items: Ints

    @property
    def n_nodes(self) -> int:
        return len(self.sizes)


def blank_trie(n_nodes: int) -> Trie:
    return Trie(np.empty(n_nodes, np.int32), np.empty(n_nodes, np.int32))


def trie_of(tree: PrefixTree) -> tuple[Trie, Ints]:
    """An ordered tree as a trie, and where each of its nodes but the empty set is in that."""
    trie, places = blank_trie(tree.n_nodes - 1), np.empty(tree.n_nodes, np.int32)
    _write_depth_first(tree, trie, places, np.ones(tree.n_nodes, np.int32))
    return trie, places[1:]


@kernel
def _write_depth_first(tree: PrefixTree, trie: Trie, places: Ints, room: Ints) -> None:
    """`room` first holds the size of a node's subtree, then the place for its next child."""
    parents, sizes = first(tree.parents), first(trie.sizes)
    for node in range(len(room) - 1, 0, -1):
        first(room)[parents[node]] += first(room)[node]
    room[0] = 0
    for node in range(1, len(room)):
        parent = parents[node]
        place = first(places)[node] = first(room)[parent]
        first(room)[parent] += first(room)[node]
        first(room)[node] = place + 1
        sizes[place] = sizes[first(places)[parent]] + 1 if parent else 1
        first(trie.items)[place] = first(tree.items)[node]


def tree_of(trie: Trie, counts: Ints, n_baskets: int) -> PrefixTree:
    """A trie as a tree, whose node j + 1 is the trie's node j."""
    tree = PrefixTree(*np.zeros((3, trie.n_nodes + 1), np.int32))
    tree.items[1:], tree.counts[0], tree.counts[1:] = trie.items, n_baskets, counts
    _find_parents(trie, np.zeros(trie.sizes.max(initial=0) + 1, np.int32), tree.parents)
    return tree


@kernel
def _find_parents(trie: Trie, path: Ints, parents: Ints) -> None:
    for node in range(1, len(parents)):
        size = first(trie.sizes)[node - 1]
        first(parents)[node], first(path)[size] = first(path)[size - 1], node


def union(one: Trie, other: Trie) -> tuple[Trie, Ints, Ints]:
    """The itemsets that are in either trie, and where those of each are among them."""
    merged = blank_trie(one.n_nodes + other.n_nodes)
    places = np.empty(one.n_nodes + 1, np.int32), np.empty(other.n_nodes + 1, np.int32)
    n_nodes = _merge(one, other, merged, *places)
    return Trie(merged.sizes[:n_nodes], merged.items[:n_nodes]), places[0][:-1], places[1][:-1]


@kernel
def _merge(one: Trie, other: Trie, merged: Trie, places: Ints, other_places: Ints) -> int:
    """Both next nodes hang from the path written last, so the deeper one comes first."""
    i = j = n_nodes = 0
    while i < len(one.sizes) or j < len(other.sizes):
        mine, theirs = _turn(one, i), _turn(other, j)
        turn = min(mine, theirs)
        first(merged.sizes)[n_nodes], first(merged.items)[n_nodes] = -(turn >> 32), turn
        first(places)[i] = first(other_places)[j] = n_nodes
        i, j, n_nodes = i + (mine == turn), j + (theirs == turn), n_nodes + 1
    return n_nodes


@step
def _turn(trie: Trie, node: int) -> int:
    """A key that is lower for a larger size, then for a commoner item, and 0 past the end."""
    if node == len(trie.sizes):
        return 0
    return int(-np.int64(first(trie.sizes)[node]) << 32 | first(trie.items)[node])
