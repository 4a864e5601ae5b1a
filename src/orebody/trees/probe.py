"""Splitting a node's lists: the winning column marks rows in the probe, and all lists ask it."""

from typing import NamedTuple

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, at, prefetch
from orebody.trees.gini import Split
from orebody.trees.matrices import LOOKAHEAD
from orebody.trees.schema import Packing, Schema, id_of, row_in, seek

NO_ENTRY_BELOW, NO_ENTRY_ABOVE = -1, 2**63 - 1


class Marks(NamedTuple):
    """What marking found. Over slices, counts add up and the nearest entries win."""

    n_marked: int
    n_listed: int
    n_missing: int
    below: int
    above: int
    """The list's entries on either side of a threshold."""


def probe_words(n_rows: int) -> int:
    """The length of a probe, which has a bit for each row."""
    return n_rows // 64 + 1


@step
def is_subset(schema: Schema, split: Split) -> bool:
    source = split.place.source
    kinds = schema.lists.categorical if source >= 0 else schema.counted.categorical
    return bool(kinds[max(source, ~source)])


@step
def marks_left(schema: Schema, split: Split, node_weight: int) -> bool:
    """Which side is marked: a subset, or the side without the omitted rows, or the lighter."""
    source, lists = split.place.source, schema.lists
    if is_subset(schema, split):
        return True
    if source >= 0 and lists.omitted_id[source] < lists.first_id[source + 1]:
        return bool(lists.omitted_id[source] > split.place.cut)
    return 2 * split.left_weight <= node_weight


@subkernel
def mark(
    schema: Schema, run: Pointer, n: int, split: Split, left: bool, chosen: Pointer, marked: Pointer
) -> Marks:
    """Copy to `marked` an entry for each row of one side, the left if `left`."""
    packing, source = schema.packing, split.place.source
    if source < 0:
        n_rows = seek(packing, run, n, 1)
        n_marked = _mark_codes(schema, run, n_rows, split, left, chosen, marked)
        return Marks(n_marked, 0, 0, NO_ENTRY_BELOW, NO_ENTRY_ABOVE)
    first_id = schema.lists.first_id[source]
    begin = seek(packing, run, n, first_id)
    entries = at(run, begin)
    n = seek(packing, entries, n - begin, schema.lists.first_id[source + 1])
    if is_subset(schema, split):
        n_marked = _mark_subset(packing, entries, n, first_id, chosen, marked)
        return Marks(n_marked, 0, 0, NO_ENTRY_BELOW, NO_ENTRY_ABOVE)
    missing = seek(packing, entries, n, first_id + 1)
    cut = seek(packing, entries, n, split.place.cut + 1)
    n_missing_marked = missing if split.place.missing_left == left else 0
    begin, end = (missing, cut) if left else (cut, n)
    copy(entries, n_missing_marked, marked)
    copy(at(entries, begin), end - begin, at(marked, n_missing_marked))
    below = entries[cut - 1] if cut > missing else NO_ENTRY_BELOW
    above = entries[cut] if cut < n else NO_ENTRY_ABOVE
    return Marks(n_missing_marked + end - begin, n, missing, below, above)


@subkernel
def copy(source: Pointer, n: int, target: Pointer) -> None:
    for i in range(n):
        target[i] = source[i]


@step
def _mark_codes(
    schema: Schema,
    rows: Pointer,
    n: int,
    split: Split,
    left: bool,
    chosen: Pointer,
    marked: Pointer,
) -> int:
    """Mark by a counted column. Whether to mark each code is noted in `marked`, past the rows."""
    counted, which, is_marked = schema.counted, ~split.place.source, at(marked, n + 1)
    by_subset = is_subset(schema, split)
    for code in range(counted.first_bin[which + 1] - counted.first_bin[which]):
        goes_left = code <= split.place.cut if code else split.place.missing_left == 1
        is_marked[code] = goes_left == left and not by_subset
    for i in range(chosen[0] if by_subset else 0):
        is_marked[chosen[1 + i]] = 1
    codes, n_marked = at(counted.codes, which), 0
    for i in range(n):
        prefetch(at(codes, row_in(schema.packing, rows[min(i + LOOKAHEAD, n - 1)]) * counted.n))
        marked[n_marked] = rows[i]
        n_marked += is_marked[codes[row_in(schema.packing, rows[i]) * counted.n]]
    return n_marked


@step
def _mark_subset(
    packing: Packing, entries: Pointer, n: int, first_id: int, chosen: Pointer, marked: Pointer
) -> int:
    n_marked = i = 0
    for member in range(chosen[0]):
        value_id = first_id + chosen[1 + member]
        i += seek(packing, at(entries, i), n - i, value_id)
        while i < n and id_of(packing, entries[i]) == value_id:
            marked[n_marked] = entries[i]
            n_marked, i = n_marked + 1, i + 1
    return n_marked


@subkernel
def flip(packing: Packing, entries: Pointer, n: int, probe: Pointer) -> None:
    """Flip the probe's bit for each entry's row: once to set them, and again to clear them."""
    for i in range(n):
        row = row_in(packing, entries[i])
        probe[row >> 6] ^= 1 << (row & 63)


@subkernel
def partition(packing: Packing, run: Pointer, n: int, probe: Pointer, spill: Pointer) -> int:
    """Move the entries of marked rows behind the others, keeping the order. Count the others.

    It has no branch to mispredict: each entry is written to both sides, and one side advances.
    """
    n_spilled = 0
    for i in range(n):
        entry = run[i]
        row = row_in(packing, entry)
        run[i - n_spilled] = spill[n_spilled] = entry
        n_spilled += probe[row >> 6] >> (row & 63) & 1
    copy(spill, n_spilled, at(run, n - n_spilled))
    return n - n_spilled
