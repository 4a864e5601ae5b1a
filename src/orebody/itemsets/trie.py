"""Itemsets grouped by prefix, in the order that a counter reads them."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.runtime.kernel import kernel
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
