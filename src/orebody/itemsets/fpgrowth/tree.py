"""The FP-tree: baskets as paths from the root, commonest item first, that share their prefixes."""

from typing import NamedTuple

from orebody.runtime.kernel import step
from orebody.runtime.machine import GOLDEN, bit_length, shift_down
from orebody.runtime.unsafe import Pointer, at

ROOT = 0
NODE_INTS = 5


class FPTree(NamedTuple):
    """Node j is `items[j]` below `parents[j]`, on the paths of `counts[j]` baskets.

    The header table lists item i's nodes, at `node_links[header[i]:header[i + 1]]`. A path's new
    nodes are consecutive, so a node's first child is mostly the next node. Other children are
    found through `branches`, a hash table of `2**bits` slots.
    """

    parents: Pointer
    items: Pointer
    counts: Pointer
    depths: Pointer
    node_links: Pointer
    header: Pointer
    branches: Pointer
    bits: int


@step
def tree_ints(n_paths: int, n_entries: int, n_items: int) -> int:
    """The memory that is enough for a tree of so many paths, with so many entries in all."""
    return int(NODE_INTS * (n_entries + 1) + n_items + 2 + (2 << bit_length(n_paths)))


@step
def lay_out(memory: Pointer, n_paths: int, n_entries: int, n_items: int) -> FPTree:
    """The tree in `tree_ints` of memory."""
    room = n_entries + 1
    header = at(memory, NODE_INTS * room)
    columns = memory, at(memory, room), at(memory, 2 * room), at(memory, 3 * room)
    branches, bits = at(header, n_items + 2), bit_length(n_paths) + 1
    return FPTree(*columns, at(memory, 4 * room), header, branches, bits)


@step
def clear(tree: FPTree, n_items: int) -> int:
    """Leave only the root, and return the number of nodes."""
    for j in range(n_items + 2 + (1 << tree.bits)):
        tree.header[j] = 0
    tree.depths[ROOT] = 0
    return 1


@step
def insert(tree: FPTree, n_nodes: int, path: Pointer, length: int, count: int) -> int:
    """Add a path of rising items, and return the new number of nodes."""
    node, n_shared = ROOT, 0
    while n_shared < length:
        child = _child(tree, n_nodes, node, path[n_shared])
        if child == n_nodes:
            break
        tree.counts[child] += count
        node, n_shared = child, n_shared + 1
    for place in range(n_shared, length):
        tree.parents[n_nodes], tree.items[n_nodes] = node, path[place]
        tree.counts[n_nodes], tree.depths[n_nodes] = count, place + 1
        node, n_nodes = n_nodes, n_nodes + 1
    return n_nodes


@step
def _child(tree: FPTree, n_nodes: int, node: int, item: int) -> int:
    """A node's child for an item. If it has none, that is to be the next new node."""
    if node + 1 == n_nodes or (tree.parents[node + 1] == node and tree.items[node + 1] == item):
        return node + 1
    slot = shift_down((node << 32 | item) * GOLDEN, 64 - tree.bits)
    while tree.branches[slot]:
        child = tree.branches[slot]
        if tree.parents[child] == node and tree.items[child] == item:
            return child
        slot = slot + 1 & (1 << tree.bits) - 1
    tree.branches[slot] = n_nodes
    return n_nodes


@step
def link_header(tree: FPTree, n_nodes: int, n_items: int) -> None:
    """Fill the header table, by a counting sort of the nodes."""
    for node in range(1, n_nodes):
        tree.header[tree.items[node] + 2] += 1
    for item in range(n_items):
        tree.header[item + 2] += tree.header[item + 1]
    for node in range(1, n_nodes):
        cursor = at(tree.header, tree.items[node] + 1)
        tree.node_links[cursor[0]] = node
        cursor[0] += 1


@step
def is_single_path(tree: FPTree, n_items: int) -> bool:
    return tree.header[n_items] == n_items and tree.depths[n_items] == n_items
