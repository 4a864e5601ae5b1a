"""Masks: one weighted word for each row, with equal rows merged.

Dense data repeats itself once few items are left, so the rows dwindle as the search goes deeper.
"""

from numba import int32, int64

from orebody.itemsets.eclat.node import LOW, Node, items_to_count, visit
from orebody.itemsets.eclat.search import (
    HASH_BITS,
    MAXIMAL,
    Search,
    keeps_witnesses,
    take_ints,
    take_words,
)
from orebody.itemsets.eclat.table import Masks, mine_table, table_items
from orebody.itemsets.shard import GOLDEN
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import bit_length, low_bits, lowest_bit, shift_down
from orebody.runtime.unsafe import Pointer, at, load, pointer, store
from orebody.runtime.vectors import (
    INT_LANES,
    WORD_LANES,
    add,
    bit_and,
    bit_or,
    choose,
    filled,
    shift_right,
)

MOST_ITEMS = 64
MERGE_EVERY = 8
"""The number of items that are searched between one merging of rows and the next."""


@subkernel
def mine_masks(search: Search, node: Node, rows: Masks, start: int, stop: int) -> None:
    """Search the children of a node for its open items from `start` to `stop`."""
    if start == 0 and not keeps_witnesses(search) and stop <= table_items(rows.n_rows):
        mine_table(search, node, rows, stop)
        return
    outer_mark = search.arena_at
    if start == 0 and stop > 2:
        rows = _merged(search, rows, stop)
        if search.kind == MAXIMAL:
            start = _first_maximal(search, rows, stop)
        else:  # The commonest items go first, and with fewer of them more rows merge.
            tabled = 0 if keeps_witnesses(search) else table_items(rows.n_rows)
            start = max(stop - MERGE_EVERY, tabled)
            if start:
                mine_masks(search, node, rows, int64(0), start)
    for item in range(start, stop):
        mark = search.arena_at
        sub_rows = _rows_with(search, rows, item)
        found, n_found = _count(search, sub_rows, items_to_count(search, node, item))
        child = visit(search, node, item, found, n_found)
        if child.n_open:
            _keep_items(sub_rows, found, child.n_items)
            mine_masks(search, child, sub_rows, int64(0), child.n_open)
        search.arena_at = mark
    search.arena_at = outer_mark


@step
def _merged(search: Search, rows: Masks, n_open: int) -> Masks:
    """Merge the rows that agree on the open items. Maximal sets need witnesses to agree too."""
    merged = Masks(take_words(search, rows.n_rows), take_ints(search, rows.n_rows), 0)
    telling = -1 if search.kind == MAXIMAL else low_bits(n_open)
    bits = min(bit_length(rows.n_rows) + 2, HASH_BITS)
    n_rows = merge_rows(rows, merged, telling, pointer(search.slots_at, int32), bits)
    return Masks(merged.masks, merged.weights, n_rows)


@step
def merge_rows(rows: Masks, merged: Masks, telling: int, slots: Pointer, bits: int) -> int:
    """Add up the rows that agree on the `telling` items, and return how many are left.

    A merged row keeps the other items that all its rows have, which is enough to tell a perfect
    witness. `slots` is a hash table that is never cleared: a collision only misses a merge.
    """
    n_merged = 0
    for row in range(rows.n_rows):
        mask, weight = rows.masks[row], rows.weights[row]
        slot = shift_down((mask & telling) * GOLDEN, 64 - bits)
        twin = slots[slot]
        if twin < n_merged and (merged.masks[twin] ^ mask) & telling == 0:
            merged.masks[twin] &= mask
            merged.weights[twin] += weight
        else:
            merged.masks[n_merged], merged.weights[n_merged], slots[slot] = mask, weight, n_merged
            n_merged += 1
    return n_merged


@step
def _first_maximal(search: Search, rows: Masks, n_open: int) -> int:
    """The last j for which items 0 to j are frequent together. No earlier child is maximal."""
    reach = take_ints(search, MOST_ITEMS + 1)
    for j in range(n_open + 1):
        reach[j] = 0
    for row in range(rows.n_rows):
        reach[min(lowest_bit(~rows.masks[row]), n_open)] += rows.weights[row]
    count = 0
    for j in range(n_open, 1, -1):
        count += reach[j]
        if count >= search.min_count:
            return j - 1
    return 0


@step
def _rows_with(search: Search, rows: Masks, item: int) -> Masks:
    masks, weights, n_rows = take_words(search, rows.n_rows), take_ints(search, rows.n_rows), 0
    for row in range(rows.n_rows):
        mask = rows.masks[row]
        masks[n_rows], weights[n_rows] = mask, rows.weights[row]
        n_rows += mask >> item & 1
    return Masks(masks, weights, n_rows)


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


@step
def _keep_items(rows: Masks, positions: Pointer, n_items: int) -> None:
    """Move bit `positions[j]` of each mask to bit j, one gap at a time, and drop the rest."""
    closed = 0
    for j in range(n_items):
        gap = (positions[j] & LOW) - j - closed
        if gap:
            _close_gap(rows, low_bits(j), gap, -1)
            closed += gap
    _close_gap(rows, low_bits(n_items), 0, 0)


@step
def _close_gap(rows: Masks, below: int, gap: int, kept_above: int) -> None:
    for row in range(0, rows.n_rows, WORD_LANES):
        masks = load(at(rows.masks, row))
        above = bit_and(shift_right(masks, gap), ~below & kept_above)
        store(at(rows.masks, row), bit_or(bit_and(masks, below), above))
