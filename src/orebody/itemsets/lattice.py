"""The subset lattice over an ordered prefix tree: from a node to its children and its subsets."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.prefix_trees import node_sizes
from orebody.itemsets.query import check_room
from orebody.runtime.flag import should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import at, first

ABSENT = -1


class Children(NamedTuple):
    """Node j's children are at `starts[j]:starts[j + 1]` in `nodes`, and in `items`, rising."""

    starts: Ints
    nodes: Ints
    items: Ints


class Lattice(NamedTuple):
    """`subsets[starts[j] + p]` is node j without the item at place p of its path, or ABSENT."""

    tree: PrefixTree
    children: Children
    starts: Longs
    subsets: Ints


def children_of(tree: PrefixTree) -> Children:
    children = Children(
        np.zeros(tree.n_nodes + 2, np.int32), *np.empty((2, tree.n_nodes), np.int32)
    )
    _group_children(tree, children)
    return children


@kernel
def _group_children(tree: PrefixTree, children: Children) -> None:
    """A counting sort by parent. Siblings are already in rising order."""
    parents, starts = first(tree.parents), first(children.starts)
    for node in range(1, len(tree.parents)):
        starts[parents[node] + 2] += 1
    for node in range(2, len(children.starts)):
        starts[node] += starts[node - 1]
    for node in range(1, len(tree.parents)):
        place = starts[parents[node] + 1]
        first(children.nodes)[place], first(children.items)[place] = node, first(tree.items)[node]
        starts[parents[node] + 1] = place + 1


@step
def child(children: Children, node: int, item: int) -> int:
    """The node that extends `node` by `item`, or ABSENT."""
    starts, items = first(children.starts), first(children.items)
    place = int(starts[node])
    left = min(starts[node + 1] - place, item + 1)  # Distinct and rising, so it is no further.
    if left == 0:
        return ABSENT
    if items[place + left - 1] == item:
        return int(first(children.nodes)[place + left - 1])
    while left > 1:
        place += left >> 1 if items[place + (left >> 1)] <= item else 0
        left -= left >> 1
    return int(first(children.nodes)[place]) if items[place] == item else ABSENT


def build_lattice(tree: PrefixTree, job: Job) -> Lattice:
    """Link every node of an ordered tree to its subsets of one item fewer."""
    sizes, starts = node_sizes(tree), np.zeros(tree.n_nodes + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    n_links = int(starts[-1])
    check_room(tree.n_nodes - 1, job.resources, each=32 + 4 * n_links // tree.n_nodes)
    lattice = Lattice(tree, children_of(tree), starts, np.empty(n_links, np.int32))
    # A node's links come from its parent's, so only whole subtrees are independent.
    tops = np.flatnonzero(sizes == 1)
    depth_first = len(tops) > 0 and _is_depth_first(tree)

    def link_piece(start: int, stop: int) -> None:
        if depth_first:
            start, stop = np.append(tops, tree.n_nodes)[
                np.searchsorted(tops, [start, stop])
            ].tolist()
        _link(lattice, max(start, 1), stop, job.flag)

    if depth_first:
        job.map_range(link_piece, tree.n_nodes, steps=4 * n_links)
    else:
        job.run(lambda: link_piece(1, tree.n_nodes), steps=4 * n_links)
    return lattice


@kernel
def _is_depth_first(tree: PrefixTree) -> bool:
    """Whether the nodes below each single item lie together, right after it."""
    top = 0
    for node in range(1, len(tree.parents)):
        if tree.parents[node] == 0:
            top = node
        elif tree.parents[node] < top:
            return False
    return True


@kernel
def _link(lattice: Lattice, start: int, stop: int, flag: Longs) -> None:
    """A node without an item is its parent without that item, extended as the node extends it."""
    starts, subsets = first(lattice.starts), first(lattice.subsets)
    for node in range(start, stop):
        if should_stop(flag):
            return
        parent, item = first(lattice.tree.parents)[node], first(lattice.tree.items)[node]
        own, parents = at(subsets, starts[node]), at(subsets, starts[parent])
        last = starts[node + 1] - starts[node] - 1
        for place in range(last):
            shorter = parents[place]
            own[place] = ABSENT if shorter == ABSENT else child(lattice.children, shorter, item)
        own[last] = parent


def of_kind(tree: PrefixTree, kind: str, job: Job) -> Bools:
    """Which nodes are closed, maximal or generators, judged by their neighbours in the lattice.

    For closed and maximal the tree must be complete. For generators it must hold them all.
    """
    lattice = build_lattice(tree, job)
    minimal, closed, maximal = np.ones((3, tree.n_nodes), np.bool_)
    job.map_range(
        lambda start, stop: _compare(lattice, start, stop, minimal, closed, maximal),
        tree.n_nodes,
        steps=len(lattice.subsets),
    )
    return {"generators": minimal, "closed": closed, "maximal": maximal}[kind]


@kernel
def _compare(
    lattice: Lattice, start: int, stop: int, minimal: Bools, closed: Bools, maximal: Bools
) -> None:
    counts = first(lattice.tree.counts)
    for node in range(start, stop):
        for link in range(lattice.starts[node], lattice.starts[node + 1]):
            subset = first(lattice.subsets)[link]
            if subset == ABSENT:
                minimal[node] = False
                continue
            maximal[subset] = False
            if counts[subset] == counts[node]:
                minimal[node] = closed[subset] = False
