"""Lists: one sorted item list for each row, and for each item the rows that hold it.

This is LCM's occurrence delivery. A node's rows are first copied end to end, each closed by an
end mark, so that every later pass is one flat loop with no row ends to mispredict.
"""

from typing import NamedTuple

from numba import int32, int64

from orebody.itemsets.eclat import mask_rows
from orebody.itemsets.eclat.bitmaps import Bitmaps, bitmap_of, mine_bitmaps, take_bitmaps
from orebody.itemsets.eclat.mask_rows import Masks
from orebody.itemsets.eclat.masks import mine_masks
from orebody.itemsets.eclat.node import LOW, Node, items_to_count, visit
from orebody.itemsets.eclat.search import Search, keeps_witnesses, take_ints, take_words
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import HAS_VECTOR_POPCOUNT, popcount
from orebody.runtime.unsafe import Pointer, at, load, pointer, prefetch, store
from orebody.runtime.vectors import INT_LANES, WORD_LANES, at_least, compress, counting_from, filled

LENGTH_BITS = 24
LENGTH = (1 << LENGTH_BITS) - 1
"""A *span* of entries is `start << LENGTH_BITS | length`, and `span & LENGTH` is its length."""

LONG_ROW = 256
SEARCH_COST = 16
"""The entries that can be counted in the time of one binary search."""

LIST_COST = 12.0 if HAS_VECTOR_POPCOUNT else 4.0
"""The bitmap words that can be counted in the time of one list entry."""

LOOK_AHEAD = 16


class Lists(NamedTuple):
    """Rows end to end in `entries`. Those with item j are `spans[starts[j]:starts[j + 1]]`.

    A span covers the items that the child must count: those before j, or the whole row. Where
    the root merged equal rows, each span has a weight, which bitmaps could not hold.
    """

    entries: Pointer
    spans: Pointer
    starts: Pointer
    weights: Pointer
    is_weighted: bool


class Gathered(NamedTuple):
    """Rows end to end, each closed by the item number `end`."""

    entries: Pointer
    length: int
    end: int


class Holders(NamedTuple):
    """The rows that hold one item."""

    spans: Pointer
    n_rows: int
    weights: Pointer
    is_weighted: bool


@subkernel
def mine_lists(search: Search, node: Node, lists: Lists, start: int, stop: int) -> None:
    """Search the children of a node for its open items from `start` to `stop`."""
    for item in range(start, stop):
        mark, place = search.arena_at, lists.starts[item]
        n_rows, n_counted = lists.starts[item + 1] - place, items_to_count(search, node, item)
        held = Holders(at(lists.spans, place), n_rows, at(lists.weights, place), lists.is_weighted)
        rows, found, n_found = _count(search, lists.entries, held, n_counted)
        child = visit(search, node, item, found, n_found)
        if child.n_open:
            rows, first_item = _keep_items(search, rows, found, child.n_items), int64(0)
            n_entries = rows.length - n_rows
            if held.is_weighted and child.n_items <= mask_rows.MOST_ITEMS:
                mine_masks(search, child, _as_masks(search, rows, held), first_item, child.n_open)
            elif not held.is_weighted and suits_bitmaps(child.n_items, n_rows, n_entries):
                bitmaps = _as_bitmaps(search, rows, n_rows)
                mine_bitmaps(search, child, bitmaps, first_item, child.n_open)
            else:
                mine_lists(search, child, _deliver(search, rows, held), first_item, child.n_open)
        search.arena_at = mark


@step
def suits_bitmaps(n_items: int, n_rows: int, n_entries: int) -> bool:
    """Whether bitmaps count every pair of these items sooner than lists."""
    return n_items * n_items * (n_rows / 64 + 2) < LIST_COST * n_entries * (n_entries / n_rows + 16)


@step
def _count(
    search: Search, entries: Pointer, held: Holders, end: int
) -> tuple[Gathered, Pointer, int]:
    """Gather rows, and find the keys of their frequent items.

    A few rows far longer than the rest are set aside. A frequent item must then be common enough
    in the rest, and only such items are looked up in the long rows.
    """
    spans, n_rows = held.spans, held.n_rows
    length, n_long, long_length = _measure(spans, n_rows)
    enough = 0 if held.is_weighted else search.min_count - n_long
    if enough < 1 or SEARCH_COST * n_long * ((length - long_length) // enough) >= long_length:
        enough, n_long = search.min_count, 0
    longest = LONG_ROW if n_long else LENGTH
    rows = _gather(entries, spans, n_rows, longest, take_ints(search, length + n_rows), end)
    cells = pointer(search.cells_at, int32)
    row = 0
    for j in range(rows.length):
        cells[rows.entries[j]] += held.weights[row] if held.is_weighted else 1
        row += rows.entries[j] == end
    cells[end] = 0
    found, n_found = _harvest(search, rows, enough)
    if n_long:
        for row in range(n_rows):
            if spans[row] & LENGTH > LONG_ROW:
                rows = _add_long_row(rows, entries, spans[row], found, n_found)
        n_candidates, n_found = n_found, 0
        for j in range(n_candidates):
            found[n_found] = found[j]
            n_found += found[j] >> 32 >= search.min_count
    return rows, found, n_found


@step
def _measure(spans: Pointer, n_rows: int) -> tuple[int, int, int]:
    """The entries of all rows, the number of long rows, and the entries of those."""
    length = n_long = long_length = 0
    for row in range(n_rows):
        row_length = spans[row] & LENGTH
        length += row_length
        n_long += row_length > LONG_ROW
        long_length += row_length if row_length > LONG_ROW else 0
    return length, n_long, long_length


@step
def _gather(
    entries: Pointer, spans: Pointer, n_rows: int, longest: int, target: Pointer, end: int
) -> Gathered:
    length = 0
    for row in range(n_rows):
        prefetch(at(entries, spans[min(row + LOOK_AHEAD, n_rows - 1)] >> LENGTH_BITS))
        source, row_length = at(entries, spans[row] >> LENGTH_BITS), spans[row] & LENGTH
        store(at(target, length), load(source))
        if row_length > INT_LANES:
            if row_length > longest:
                continue
            for j in range(INT_LANES, row_length, INT_LANES):
                store(at(target, length + j), load(at(source, j)))
        target[length + row_length] = end
        length += row_length + 1
    return Gathered(target, length, end)


@step
def _harvest(search: Search, rows: Gathered, enough: int) -> tuple[Pointer, int]:
    """The keys of the items whose cells reach `enough`, in order. Clears the cells."""
    cells, most = pointer(search.cells_at, int32), min(rows.length, rows.end)
    items, found, n_found = take_ints(search, most), take_words(search, most), 0
    if rows.end < INT_LANES * rows.length // 2:
        for item in range(0, rows.end, INT_LANES):
            reached = at_least(load(at(cells, item)), enough)
            if reached:
                store(at(items, n_found), compress(counting_from(int32, item), reached))
                n_found += popcount(reached)
        for j in range(n_found):
            found[j] = cells[items[j]] << 32 | items[j]
        for item in range(0, rows.end, INT_LANES):
            store(at(cells, item), filled(int32, 0))
        return found, n_found
    unsorted = take_ints(search, most)
    for j in range(rows.length):  # Far fewer entries than cells. A sign marks a cell as taken.
        item = unsorted[n_found] = rows.entries[j]
        count = cells[item]
        n_found += count >= enough
        cells[item] = -count if count >= enough else min(count, 0)
    sort_distinct(unsorted, n_found, rows.end, items, pointer(search.marks_at, int64))
    for j in range(n_found):
        found[j] = -cells[items[j]] << 32 | items[j]
        cells[items[j]] = 0
    return found, n_found


@step
def _add_long_row(
    rows: Gathered, entries: Pointer, span: int, found: Pointer, n_found: int
) -> Gathered:
    """Append the found items that a long row holds, and add it to their counts."""
    row, length = at(entries, span >> LENGTH_BITS), rows.length
    for j in range(n_found):
        item, place, left = found[j] & LOW, 0, span & LENGTH
        while left > 1:
            place += left >> 1 if row[place + (left >> 1)] <= item else 0
            left -= left >> 1
        if row[place] == item:
            rows.entries[length] = item
            length += 1
            found[j] += 1 << 32
    rows.entries[length] = rows.end
    return Gathered(rows.entries, length + 1, rows.end)


@step
def _keep_items(search: Search, rows: Gathered, positions: Pointer, n_items: int) -> Gathered:
    """Renumber item `positions[j]` as j, and drop the others."""
    cells, length = pointer(search.cells_at, int32), 0
    for j in range(n_items):
        cells[positions[j] & LOW] = j + 1
    cells[rows.end] = n_items + 1
    for j in range(rows.length):
        renumbered = cells[rows.entries[j]]
        rows.entries[length] = renumbered - 1
        length += renumbered > 0
    for j in range(n_items):
        cells[positions[j] & LOW] = 0
    cells[rows.end] = 0
    return Gathered(rows.entries, length, n_items)


@step
def _as_bitmaps(search: Search, rows: Gathered, n_rows: int) -> Bitmaps:
    bitmaps, row = take_bitmaps(search, rows.end + 1, (n_rows + 63) >> 6), 0
    for j in range(0, (rows.end + WORD_LANES & -WORD_LANES) * bitmaps.n_words, WORD_LANES):
        store(at(bitmaps.words, j), filled(int64, 0))
    for j in range(rows.length):
        item = rows.entries[j]
        bitmap_of(bitmaps, item)[WORD_LANES * (row >> 6)] |= 1 << (row & 63)
        row += item == rows.end
    return bitmaps


@step
def _as_masks(search: Search, rows: Gathered, held: Holders) -> Masks:
    words, row, mask = take_words(search, held.n_rows), 0, 0
    for j in range(rows.length):
        if rows.entries[j] == rows.end:
            words[row], row, mask = mask, row + 1, 0
        else:
            mask |= 1 << rows.entries[j]
    return Masks(words, held.weights, held.n_rows)


@step
def _deliver(search: Search, rows: Gathered, held: Holders) -> Lists:
    """Tell every item which rows hold it, by a counting sort."""
    starts, row_starts = take_words(search, rows.end + 3), take_words(search, held.n_rows + 1)
    for item in range(rows.end + 3):
        starts[item] = 0
    row_starts[0] = row = 0
    for j in range(rows.length):
        starts[rows.entries[j] + 2] += 1
        row_starts[row + 1] = j + 1
        row += rows.entries[j] == rows.end
    for item in range(2, rows.end + 2):
        starts[item] += starts[item - 1]
    spans = take_words(search, rows.length)
    weights = take_ints(search, rows.length * held.is_weighted)
    whole_rows, row = keeps_witnesses(search), 0
    for j in range(rows.length):
        item, start = rows.entries[j], row_starts[row]
        place, stop = starts[item + 1], row_starts[row + 1] - 1 if whole_rows else j
        spans[place], starts[item + 1] = start << LENGTH_BITS | stop - start, place + 1
        if held.is_weighted:
            weights[place] = held.weights[row]
        row += item == rows.end
    return Lists(rows.entries, spans, starts, weights, held.is_weighted)
