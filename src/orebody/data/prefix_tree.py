"""A family of itemsets, held as a prefix tree at 12 bytes a node."""

from typing import NamedTuple

from orebody.data.arrays import Ints

UNLISTED = 0
"""In place of a count: the node is there only as a prefix of others."""


class PrefixTree(NamedTuple):
    """Node j is the itemset `parents[j]` plus `items[j]`, found in `counts[j]` baskets.

    Node 0 is the empty set, and every other node comes after its parent. Items are ranks: 0 is
    the commonest item, and equally common ones go by label. Listed itemsets of one size come in
    *rank order*: by their rarest item, then by their second rarest, and so on.

    A tree is *ordered* if every path goes from rarer to commoner items, and *complete* if it is
    ordered, lists every node, and holds every subset of each.
    """

    parents: Ints
    items: Ints
    counts: Ints

    @property
    def n_nodes(self) -> int:
        return len(self.parents)


NODE_BYTES = 12
MOST_NODES = 2**31 - 1
