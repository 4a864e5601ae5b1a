"""The itemsets of classes, which wait in scratch files until the search is over."""

from typing import NamedTuple

import numpy as np

from orebody.data.prefix_tree import PrefixTree
from orebody.data.stored import ArrayWriter, StoredArray


class StoredTree(NamedTuple):
    """A tree's arrays, without the empty set."""

    parents: StoredArray
    items: StoredArray
    counts: StoredArray


class Branch(NamedTuple):
    """One node, and the itemsets that extend it."""

    item: int
    n_baskets: int
    below: "Forest"


Forest = list[StoredTree | Branch]


def store_tree(tree: PrefixTree, folder: str) -> Forest:
    if tree.n_nodes == 1:
        return []
    with ArrayWriter(folder) as file:
        return [StoredTree(*(file.write(array[1:], checked=True) for array in tree))]


def n_nodes_in(forest: Forest) -> int:
    return sum(
        1 + n_nodes_in(part.below) if isinstance(part, Branch) else part.items.length
        for part in forest
    )


def as_one_tree(forest: Forest, n_baskets: int) -> PrefixTree:
    tree = PrefixTree(*np.zeros((3, 1 + n_nodes_in(forest)), np.int32))
    tree.counts[0] = n_baskets
    _graft(forest, tree, 0, 1)
    return tree


def _graft(forest: Forest, tree: PrefixTree, parent: int, node: int) -> int:
    """Write a forest from `node` on, under `parent`. Returns the next free node."""
    for part in forest:
        if isinstance(part, Branch):
            tree.parents[node], tree.items[node], tree.counts[node] = parent, *part[:2]
            node = _graft(part.below, tree, node, node + 1)
        else:
            parents, *_ = (own.read(array[node:]) for own, array in zip(part, tree, strict=True))
            parents[:] = np.where(parents > 0, parents + (node - 1), parent)
            node += len(parents)
    return node
