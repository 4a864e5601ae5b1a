"""Finding, among many sets, those that a given set holds, without visiting the rest.

Each set has a *priority*, of which the lowest is the best. A branch is not entered unless it
holds a priority below a cut-off.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.rows import Rows
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, first

WORST = 2**31 - 1
HELD = -1

_SEARCH_COST = 12
"""A binary search takes about as long as looking at this many children."""


class SetTree(NamedTuple):
    """Node 0 is the empty set. `children.codes` has each node's last item; siblings rise."""

    children: Rows
    own: Ints  # by node: the best priority of just its set, or WORST
    below: Ints  # by node: the best priority in its branch


class Holder(NamedTuple):
    """A set in two forms."""

    items: Pointer
    size: int
    marks: Pointer  # by item: HELD, or anything else


def set_tree(sets: Rows, priorities: Ints) -> tuple[SetTree, Ints]:
    """The tree of some rows of rising ranks, and each row's node."""
    tree, nodes = tree_of_sets(sets)
    starts = 1 + np.searchsorted(tree.parents[1:], np.arange(tree.n_nodes + 1, dtype=np.int32))
    own = np.full(tree.n_nodes, WORST, np.int32)
    np.minimum.at(own, nodes, priorities)
    below = own.copy()
    _pass_up(tree.parents, below)
    return SetTree(Rows(starts, tree.items), own, below), nodes


@kernel
def _pass_up(parents: Ints, below: Ints) -> None:
    for node in range(len(parents) - 1, 0, -1):
        below[parents[node]] = min(below[parents[node]], below[node])


@step
def place_of(lists: Rows, row: int, code: int) -> int:
    """Where a rising row holds a code, or -1."""
    codes, low = first(lists.codes), first(lists.starts)[row]
    length = first(lists.starts)[row + 1] - low
    while length > 1:
        half = length >> 1
        low, length = low + half * (codes[low + half] <= code), length - half
    return int(low if length and codes[low] == code else -1)


@step
def push_children(
    tree: SetTree, node: int, holder: Holder, cut_off: int, stack: Pointer, height: int
) -> int:
    """Stack the children that are held and promising, and return the new height."""
    start, stop = first(tree.children.starts)[node], first(tree.children.starts)[node + 1]
    items, below = first(tree.children.codes), first(tree.below)
    if stop - start > _SEARCH_COST * holder.size:
        for j in range(holder.size):
            child = stack[height] = place_of(tree.children, node, holder.items[j])
            height += child >= 0 and below[child] < cut_off
    else:
        for child in range(start, stop):
            stack[height] = child
            height += (holder.marks[items[child]] == HELD) & (below[child] < cut_off)
    return height
