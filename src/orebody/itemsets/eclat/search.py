"""What one thread of the search keeps: its question, its scratch memory and its findings.

The findings go on a *tape*, one record (size, item, count) for each node in the order visited,
and into a *tally*, from which the number of itemsets follows without listing them.
"""

import numpy as np
from numba import int32, int64

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, at, pointer

ALL, GENERATORS, CLOSED, MAXIMAL = range(4)

RECORD_INTS = 3
PERFECT = -1
"""In place of a count: the item is in every row of the node that was recorded last."""

HASH_BITS = 16
COUNTLESS_BITS = 40
COUNTLESS = 1 << COUNTLESS_BITS
"""More itemsets than any result holds."""


class Search:
    """The fields of the NumPy record that kernels share. Those named `*_at` are addresses."""

    kind: int
    min_count: int
    min_size: int
    max_size: int
    top: int
    n_reaching: int  # with `top`, the itemsets found that reach `min_count`
    by_count_at: int  # with `top`, the number of itemsets found with each count
    stop_at: int
    arena_at: int
    arena_end: int
    tape_at: int  # 0 if itemsets are only counted
    tape_start: int  # where the current task's records begin
    tape_length: int
    tape_capacity: int
    n_unfolded: int  # the current task's itemsets, were there no limits on size
    tally_at: int  # [size, number of perfect extensions]
    tally_last_row: int
    tally_width: int
    cells_at: int  # one int32 for each item, all zero between uses
    marks_at: int  # one bit for each item, all zero between uses
    slots_at: int  # 2**HASH_BITS int32


SEARCH = np.dtype([(name, np.int64) for name in Search.__annotations__], align=True)


class OutOfRoomError(Exception):
    """The arena or the tape is full."""


@step
def keeps_witnesses(search: Search) -> bool:
    """Whether databases also keep the frequent items that are not open.

    Such a *witness* never extends the node, but may show that it is not closed or not maximal.
    """
    return search.kind >= CLOSED


@step
def _take(search: Search, n_bytes: int) -> int:
    """Scratch memory, with room for a vector past its end. Restoring `arena_at` frees it."""
    start = search.arena_at
    search.arena_at += (n_bytes + 127) & -64
    if search.arena_at > search.arena_end:
        raise OutOfRoomError
    return start


@step
def take_words(search: Search, n: int) -> Pointer:
    words: Pointer = pointer(_take(search, 8 * n), int64)
    return words


@step
def take_ints(search: Search, n: int) -> Pointer:
    ints: Pointer = pointer(_take(search, 4 * n), int32)
    return ints


@step
def record(search: Search, size: int, item: int, count: int) -> None:
    """Put a node on the tape, if there is one."""
    if search.tape_at:
        if search.tape_length == search.tape_capacity:
            raise OutOfRoomError
        fields = at(pointer(search.tape_at, int32), RECORD_INTS * search.tape_length)
        fields[0], fields[1], fields[2] = size, item, count
        search.tape_length += 1


@step
def tally(search: Search, size: int, n_perfect: int, count: int, n_nodes: int) -> None:
    """Count nodes. Each stands for itself joined with any subset of its perfect extensions."""
    row = min(size, search.tally_last_row)
    search.n_unfolded += n_nodes << min(n_perfect, COUNTLESS_BITS)
    pointer(search.tally_at, int64)[row * search.tally_width + n_perfect] += n_nodes
    if search.top and count >= search.min_count:
        _raise_threshold(search, size, n_perfect, count)


@subkernel
def _raise_threshold(search: Search, size: int, n_perfect: int, count: int) -> None:
    """Note a node's itemsets, then lift `min_count` as far as `top` itemsets still reach it."""
    n_itemsets, n_choices = 0.0, 1.0
    for n_chosen in range(min(n_perfect, search.max_size - size) + 1):
        if size + n_chosen >= search.min_size:
            n_itemsets += n_choices
        n_choices = min(n_choices * (n_perfect - n_chosen) / (n_chosen + 1), 1e300)
    by_count = pointer(search.by_count_at, int64)
    gain = min(int(min(n_itemsets + 0.5, COUNTLESS)), COUNTLESS - by_count[count])
    by_count[count] += gain
    search.n_reaching += gain
    while search.n_reaching - by_count[search.min_count] >= search.top:
        search.n_reaching -= by_count[search.min_count]
        search.min_count += 1
