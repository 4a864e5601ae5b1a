"""A node of the search, and what happens on reaching one, whatever form its database has.

An item that is in every row of a node is a *perfect extension*. Adding it changes no count, so
it is never searched: it doubles the itemsets below the node, belongs to every closed set there,
and belongs to no generator.
"""

from typing import NamedTuple

from numba import int32, int64

from orebody.data.prefix_tree import UNLISTED
from orebody.itemsets.eclat.search import (
    ALL,
    MAXIMAL,
    PERFECT,
    RECORD_INTS,
    Search,
    keeps_witnesses,
    record,
    take_words,
    tally,
)
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, atomic_read, pointer

LOW = 0xFFFFFFFF
"""A *key* is `count << 32 | item`, and `key & LOW` is its item."""


class Node(NamedTuple):
    """An itemset, and the items of its conditional database, known by their positions in `keys`."""

    size: int
    n_perfect: int  # perfect extensions on the way here, which `size` leaves out
    n_rows: int  # the itemset's count
    keys: Pointer  # by rising rank: the open items, then the witnesses
    n_open: int
    n_items: int


class StoppedError(Exception):
    """The job was interrupted or has failed elsewhere."""


@step
def items_to_count(search: Search, node: Node, item: int) -> int:
    """How many of a node's items, from the first, the child for an open item must count."""
    return node.n_items if keeps_witnesses(search) else item


@step
def visit(search: Search, node: Node, item: int, found: Pointer, n_found: int) -> Node:
    """Record the itemset `node` + `item`, and return it, with `n_open` 0 if it needs no search.

    `found` has a key, by position, for each counted item that is frequent together with it.
    Afterwards `found[j] & LOW` is the position in `node` of the child's item j.
    """
    key = node.keys[item]
    if atomic_read(pointer(search.stop_at, int64)):
        raise StoppedError
    if key >> 32 < search.min_count:  # The threshold has risen since the item was counted.
        return _finished(node)
    if n_found:
        return _visit_branch(search, node, item, found, n_found)
    leaf = Node(node.size + 1, node.n_perfect, key >> 32, node.keys, 0, 0)
    return _visit_any(search, leaf, key & LOW, found, 0)


@subkernel
def _visit_branch(search: Search, node: Node, item: int, found: Pointer, n_found: int) -> Node:
    key = node.keys[item]
    keys, perfect = take_words(search, n_found), take_words(search, n_found)
    n_items = n_open = n_perfect = 0
    for j in range(n_found):
        count, position = found[j] >> 32, found[j] & LOW
        found[n_items] = position
        keys[n_items] = perfect[n_perfect] = count << 32 | node.keys[position] & LOW
        is_perfect = count == key >> 32
        n_perfect += is_perfect
        n_items += not is_perfect
        n_open += (not is_perfect) & (position < item)
    child = Node(node.size + 1, node.n_perfect, key >> 32, keys, n_open, n_items)
    if keeps_witnesses(search):
        return _visit_closed(search, child, key & LOW, perfect, n_perfect)
    return _visit_any(search, child, key & LOW, perfect, n_perfect if search.kind == ALL else 0)


@step
def _finished(node: Node) -> Node:
    return Node(node.size, node.n_perfect, node.n_rows, node.keys, 0, 0)


@step
def _visit_any(search: Search, node: Node, rank: int, perfect: Pointer, n_new: int) -> Node:
    """Record a node and its new perfect extensions, and its children too if they are leaves."""
    size, n_perfect = node.size, node.n_perfect + n_new
    if size + n_perfect + node.n_open < search.min_size:
        return _finished(node)
    record(search, size, rank, node.n_rows)
    tally(search, size, n_perfect, node.n_rows, 1)
    if size == search.max_size:
        return _finished(node)
    for j in range(n_new):
        record(search, size + 1, perfect[j] & LOW, PERFECT)
    if node.n_open > 1 and size + 1 < search.max_size:
        return Node(size, n_perfect, node.n_rows, node.keys, node.n_open, node.n_items)
    for j in range(node.n_open):
        record(search, size + 1, node.keys[j] & LOW, node.keys[j] >> 32)
        tally(search, size + 1, n_perfect, node.keys[j] >> 32, 1)
    return _finished(node)


@step
def _visit_closed(search: Search, node: Node, rank: int, closure: Pointer, n_new: int) -> Node:
    """Record a node's closure, unless a witness is in it, when it is reached by another path.

    This is LCM's prefix-preserving test. The item just added is itself in `closure`.
    """
    size = node.size + n_new - 1
    if closure[n_new - 1] & LOW != rank or size > search.max_size:
        return _finished(node)
    if size + node.n_open < search.min_size:
        return _finished(node)
    listed = size >= search.min_size and (search.kind != MAXIMAL or node.n_items == 0)
    _forget_dead_ends(search, node.size)
    for j in range(n_new):
        count = node.n_rows if listed and j == n_new - 1 else UNLISTED
        record(search, node.size + j, closure[j] & LOW, count)
    if listed:
        tally(search, size, 0, node.n_rows, 1)
    n_open = node.n_open if size < search.max_size else 0
    return Node(size, 0, node.n_rows, node.keys, n_open, node.n_items)


@step
def _forget_dead_ends(search: Search, size: int) -> None:
    """Take off the tape the prefixes, of this size or more, that led to nothing listed."""
    tape = pointer(search.tape_at, int32)
    while search.tape_length > search.tape_start:
        last = RECORD_INTS * (search.tape_length - 1)
        if tape[last] < size or tape[last + 2] != UNLISTED:
            return
        search.tape_length -= 1
