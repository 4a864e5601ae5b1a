"""Masks with totals, for maximal sets.

Those need each witness's true count, which merging would lose. So a merged row carries, in place
of a weight, the *totals* of all items over the rows that it stands for.
"""

from typing import NamedTuple

from numba import int32

from orebody.itemsets.eclat.mask_rows import (
    MERGE_EVERY,
    MOST_ITEMS,
    Masks,
    blank_rows,
    keep_items,
    rows_with,
    slot_bits,
    twin_of,
)
from orebody.itemsets.eclat.node import LOW, Node, visit
from orebody.itemsets.eclat.search import Search, take_ints, take_words
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import low_bits, lowest_bit
from orebody.runtime.unsafe import Pointer, at, load, pointer, store
from orebody.runtime.vectors import INT_LANES, add, choose, filled

FEW_ROWS = 32
"""So few rows are not worth merging."""


class Totals(NamedTuple):
    """A row's "weight" is the number of its totals, among which item j's is at `lanes[j]`."""

    rows: Masks
    totals: Pointer
    width: int  # of a row's totals: whole vectors
    lanes: Pointer


@subkernel
def mine_totals(search: Search, node: Node, data: Totals, n_open: int) -> None:
    """Search the children of a node for its first open items."""
    outer_mark, start = search.arena_at, _first_maximal(search, data, n_open)
    if start < n_open - MERGE_EVERY:
        start = n_open - MERGE_EVERY
        mine_totals(search, node, _merged(search, data, start), start)
        search.arena_at = outer_mark
    for item in range(start, n_open):
        rows = rows_with(search, data.rows, item)
        found, n_found = _count(search, Totals(rows, data.totals, data.width, data.lanes), node)
        child = visit(search, node, item, found, n_found)
        if child.n_open:
            lanes = take_ints(search, child.n_items)
            for j in range(child.n_items):
                lanes[j] = data.lanes[found[j] & LOW]
            keep_items(rows, found, child.n_open)
            projected = Totals(rows, data.totals, data.width, lanes)
            if rows.n_rows > FEW_ROWS and child.n_open > 2:
                projected = _merged(search, projected, child.n_open)
            mine_totals(search, child, projected, child.n_open)
        search.arena_at = outer_mark


@step
def with_totals(search: Search, rows: Masks, n_open: int, n_items: int) -> Totals:
    """Merge weighted rows on their open items."""
    width, lanes = n_items + INT_LANES - 1 & -INT_LANES, take_ints(search, n_items)
    for item in range(n_items):
        lanes[item] = item
    merged, n_merged = _blank(search, rows.n_rows, width, lanes), 0
    for row in range(rows.n_rows):
        mask = rows.masks[row]
        target, n_merged = _totals_for(search, mask, merged, n_merged, n_open)
        for lane in range(0, width, INT_LANES):
            sums = load(at(target, lane))
            store(at(target, lane), choose(mask >> lane, add(sums, rows.weights[row]), sums))
    return _cut(merged, n_merged)


@step
def _merged(search: Search, data: Totals, n_open: int) -> Totals:
    merged, n_merged = _blank(search, data.rows.n_rows, data.width, data.lanes), 0
    for row in range(data.rows.n_rows):
        target, n_merged = _totals_for(search, data.rows.masks[row], merged, n_merged, n_open)
        source = at(data.totals, data.rows.weights[row] * data.width)
        for lane in range(0, data.width, INT_LANES):
            store(at(target, lane), add(load(at(target, lane)), load(at(source, lane))))
    return _cut(merged, n_merged)


@step
def _blank(search: Search, n_rows: int, width: int, lanes: Pointer) -> Totals:
    return Totals(blank_rows(search, n_rows), take_ints(search, n_rows * width), width, lanes)


@step
def _cut(data: Totals, n_rows: int) -> Totals:
    return Totals(
        Masks(data.rows.masks, data.rows.weights, n_rows), data.totals, data.width, data.lanes
    )


@step
def _totals_for(
    search: Search, mask: int, merged: Totals, n_merged: int, n_open: int
) -> tuple[Pointer, int]:
    """The totals of a mask's merged row, which is begun if need be, and the number of such rows."""
    rows, slots = merged.rows, pointer(search.slots_at, int32)
    twin = twin_of(mask, rows, n_merged, low_bits(n_open), slots, slot_bits(rows.n_rows))
    totals = at(merged.totals, twin * merged.width)
    if twin < n_merged:
        return totals, n_merged
    rows.masks[twin], rows.weights[twin] = mask, twin
    for lane in range(0, merged.width, INT_LANES):
        store(at(totals, lane), filled(int32, 0))
    return totals, n_merged + 1


@step
def _count(search: Search, data: Totals, node: Node) -> tuple[Pointer, int]:
    """The keys of a node's items that are frequent in some rows, and their number."""
    counts = take_ints(search, data.width)
    for lane in range(0, data.width, INT_LANES):
        sums = filled(int32, 0)
        for row in range(data.rows.n_rows):
            sums = add(sums, load(at(data.totals, data.rows.weights[row] * data.width + lane)))
        store(at(counts, lane), sums)
    found, n_found = take_words(search, node.n_items), 0
    for item in range(node.n_items):
        found[n_found] = counts[data.lanes[item]] << 32 | item
        n_found += counts[data.lanes[item]] >= search.min_count
    return found, n_found


@step
def _first_maximal(search: Search, data: Totals, n_open: int) -> int:
    """The last j for which items 0 to j are frequent together. No earlier child is maximal."""
    reach, count = take_ints(search, MOST_ITEMS + 1), 0
    for j in range(n_open + 1):
        reach[j] = 0
    for row in range(data.rows.n_rows):
        weight = data.totals[data.rows.weights[row] * data.width + data.lanes[0]]
        reach[min(lowest_bit(~data.rows.masks[row]), n_open)] += weight
    for j in range(n_open, 1, -1):
        count += reach[j]
        if count >= search.min_count:
            return j - 1
    return 0
