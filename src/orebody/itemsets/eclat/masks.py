"""Masks: one weighted word for each row, with equal rows merged.

Dense data repeats itself once few items are left, so the rows dwindle as the search goes deeper.
"""

from numba import int32, int64

from orebody.itemsets.eclat.mask_rows import (
    MERGE_EVERY,
    MOST_ITEMS,
    Masks,
    blank_rows,
    keep_items,
    merge_rows,
    rows_with,
    slot_bits,
)
from orebody.itemsets.eclat.node import Node, items_to_count, visit
from orebody.itemsets.eclat.search import MAXIMAL, Search, keeps_witnesses, take_ints, take_words
from orebody.itemsets.eclat.table import mine_table, table_items
from orebody.itemsets.eclat.totals import mine_totals, with_totals
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import low_bits
from orebody.runtime.unsafe import Pointer, at, pointer, store
from orebody.runtime.vectors import INT_LANES, add, choose, filled


@subkernel
def mine_masks(search: Search, node: Node, rows: Masks, start: int, stop: int) -> None:
    """Search the children of a node for its open items from `start` to `stop`."""
    outer_mark = search.arena_at
    if start == 0 and not keeps_witnesses(search) and stop <= table_items(rows.n_rows):
        mine_table(search, node, rows, stop)
        start = stop
    elif start == 0 and stop > 2 and search.kind == MAXIMAL:
        mine_totals(search, node, with_totals(search, rows, stop, node.n_items), stop)
        start = stop
    elif start == 0 and stop > 2:
        rows = _merged(search, rows, stop)
        # The commonest items go first, and with fewer of them more rows merge.
        start = max(stop - MERGE_EVERY, 0 if keeps_witnesses(search) else table_items(rows.n_rows))
        if start:
            mine_masks(search, node, rows, int64(0), start)
    for item in range(start, stop):
        mark = search.arena_at
        sub_rows = rows_with(search, rows, item)
        found, n_found = _count(search, sub_rows, items_to_count(search, node, item))
        child = visit(search, node, item, found, n_found)
        if child.n_open:
            keep_items(sub_rows, found, child.n_items)
            mine_masks(search, child, sub_rows, int64(0), child.n_open)
        search.arena_at = mark
    search.arena_at = outer_mark


@step
def _merged(search: Search, rows: Masks, n_open: int) -> Masks:
    merged, slots = blank_rows(search, rows.n_rows), pointer(search.slots_at, int32)
    n_rows = merge_rows(rows, merged, low_bits(n_open), slots, slot_bits(rows.n_rows))
    return Masks(merged.masks, merged.weights, n_rows)


@step
def _count(search: Search, rows: Masks, n_items: int) -> tuple[Pointer, int]:
    """The keys of the frequent ones among the first items, and their number."""
    counts = take_ints(search, MOST_ITEMS)
    for lowest in range(0, n_items, 2 * INT_LANES):
        lower = upper = filled(int32, 0)
        for row in range(rows.n_rows):
            mask, weight = rows.masks[row] >> lowest, rows.weights[row]
            lower = choose(mask, add(lower, weight), lower)
            upper = choose(mask >> INT_LANES, add(upper, weight), upper)
        store(at(counts, lowest), lower)
        store(at(counts, lowest + INT_LANES), upper)
    found, n_found = take_words(search, n_items), 0
    for item in range(n_items):
        found[n_found] = counts[item] << 32 | item
        n_found += counts[item] >= search.min_count
    return found, n_found
