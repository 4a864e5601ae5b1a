"""The table: one counter for each subset of the last few open items.

Each row adds its weight to the counter of its own subset. A superset-sum transform, one item at a
time, then turns counters into counts, and skips every half that an infrequent subset leads. The
four lowest items index the lanes of a vector, and are transformed as the rows are added.
"""

import numpy as np
from numba import int32

from orebody.itemsets.eclat.mask_rows import Masks
from orebody.itemsets.eclat.node import LOW, Node
from orebody.itemsets.eclat.search import GENERATORS, Search, record, take_ints, tally
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import bit_length, low_bits, lowest_bit, popcount
from orebody.runtime.unsafe import Pointer, at, first, load, store
from orebody.runtime.vectors import INT_LANES, add, at_least, bit_and, filled

MOST_ITEMS = 14
"""Their 64 KiB of counters stay close to the processor."""

LANE_ITEMS = 4
_LANES = np.arange(INT_LANES)
_SUBSETS_OF = -(_LANES & ~_LANES[:, None] == 0).astype(np.int32)


@step
def table_items(n_rows: int) -> int:
    """How many items a table should take: few rows do not pay for clearing a large one."""
    return min(bit_length(n_rows) + 5, MOST_ITEMS)


@subkernel
def mine_table(search: Search, node: Node, rows: Masks, n_items: int) -> None:
    """Record every frequent extension of a node by its first items."""
    mark = search.arena_at
    table = _fill(search, rows, n_items)
    blocks, n_blocks = _transform(search, table, n_items)
    table[0] = node.n_rows  # Rows with none of the items may have been left out.
    only_counted = not (search.tape_at or search.tally_last_row or search.top)
    for j in range(n_blocks):
        frequent = at_least(load(at(table, blocks[j])), search.min_count)
        frequent &= ~int(blocks[j] == 0)  # The empty subset is the node itself.
        if only_counted:
            tally(search, 0, node.n_perfect, 0, popcount(frequent))
            continue
        while frequent:
            _record_subset(search, node, table, blocks[j] + lowest_bit(frequent))
            frequent &= frequent - 1
    search.arena_at = mark


@step
def _fill(search: Search, rows: Masks, n_items: int) -> Pointer:
    table = take_ints(search, 1 << n_items)
    for j in range(0, 1 << n_items, INT_LANES):
        store(at(table, j), filled(int32, 0))
    for row in range(rows.n_rows):
        subset = rows.masks[row] & low_bits(n_items)
        block = at(table, subset & -INT_LANES)
        lanes = load(at(first(_SUBSETS_OF), (subset & INT_LANES - 1) * INT_LANES))
        store(block, add(load(block), bit_and(lanes, rows.weights[row])))
    return table


@step
def _transform(search: Search, table: Pointer, n_items: int) -> tuple[Pointer, int]:
    """Finish the counts, and return the rising offsets of the vectors that hold a frequent one."""
    most = (1 << n_items) // INT_LANES + 1
    blocks, next_blocks, n_blocks = take_ints(search, most), take_ints(search, most), 1
    blocks[0] = 0
    for item in range(n_items - 1, LANE_ITEMS - 1, -1):
        half, n_next = 1 << item, 0
        for j in range(n_blocks):
            without, within, count = at(table, blocks[j]), at(table, blocks[j] + half), 0
            for lane in range(0, half, INT_LANES):
                count += within[lane]
                store(at(without, lane), add(load(at(without, lane)), load(at(within, lane))))
            next_blocks[n_next], next_blocks[n_next + 1] = blocks[j], blocks[j] + half
            n_next += 1 + (count >= search.min_count)
        blocks, next_blocks, n_blocks = next_blocks, blocks, n_next
    return blocks, n_blocks


@step
def _record_subset(search: Search, node: Node, table: Pointer, subset: int) -> None:
    size = node.size + popcount(subset)
    if size <= search.max_size and not (search.kind == GENERATORS and _has_spare(table, subset)):
        record(search, size, node.keys[lowest_bit(subset)] & LOW, table[subset])
        tally(search, size, node.n_perfect, table[subset], 1)


@step
def _has_spare(table: Pointer, subset: int) -> bool:
    """Whether a subset keeps its count without one of its items."""
    rest, has_spare = subset, False
    while rest:
        has_spare |= table[subset ^ (rest & -rest)] == table[subset]
        rest &= rest - 1
    return has_spare
