"""The kernels that turn a batch of columns into attribute lists, or into codes to be counted."""

from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Longs
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.machine import GOLDEN, bit_length, lowest_bit, shift_down
from orebody.runtime.unsafe import Pointer, at, first, pointers
from orebody.trees.cells import (
    CODE,
    MISSING,
    UNSTORED,
    Cells,
    read_key,
    read_keys,
    row_of,
    sort_pairs,
)
from orebody.trees.schema import MOST_CODES, Packing, id_of, row_in

SPARSE = 8
"""A column is listed, however few its values, if under one row in this many needs an entry."""

ROWS_AT_ONCE = 512
"""Columns are read this many rows at a time, so that a row-major matrix is fetched only once."""

STRETCH = 32
"""This many keys are passed at once if they are all omitted."""

SAMPLE = 63
HASH_BITS = 11
NOTHING_OMITTED = -1


class Labelled(NamedTuple):
    """What all columns share."""

    packing: Packing
    tags: Longs
    """Each row's entry, with a value id of 0."""
    n_rows: int
    most_codes: int
    """A column with more codes than this, the missing value's included, is listed."""


class Summary(NamedTuple):
    """What became of each column."""

    n_codes: Longs
    """0 if it is listed."""
    n_missing: Longs
    length: Longs
    n_ids: Longs
    omitted: Longs
    """How many entries precede the omitted value; once they are ranked, its id."""
    omitted_row: Longs
    is_blurred: Longs
    """Whether its keys lost low bits to fit the entries."""


class Batch(NamedTuple):
    """The columns from `begin` to `end`, and room for what they become, each after the last."""

    begin: int
    end: int
    entries: Longs
    codes: Bytes
    meanings: Longs
    table: Longs
    """A hash table's keys and codes, then scratch for each code."""

    @classmethod
    def with_room(cls, begin: int, end: int, n_cells: int, n_rows: int) -> "Batch":
        most_counted = min(end - begin, SPARSE * n_cells // n_rows + 1)
        return cls(
            begin,
            end,
            np.empty(n_cells + 1, np.int64),
            np.empty((most_counted, n_rows), np.uint8),
            np.empty(most_counted * min(MOST_CODES, n_rows + 2), np.int64),
            np.zeros(2 * 2**HASH_BITS + 4 * MOST_CODES, np.int64),
        )


class Keys(NamedTuple):
    """One column's stored keys, and the key that its list would omit, or MISSING."""

    column: int
    keys: Any
    n: int
    common: int


@kernel
def encode(cells: Cells, labelled: Labelled, batch: Batch, summary: Summary) -> None:
    """Give each column its codes, or else its entries, unsorted and with keys for value ids."""
    cells, labelled, batch = pointers(cells), pointers(labelled), pointers(batch)
    summary = pointers(summary)
    _read_batch(cells, batch)
    keys, entries, codes, meanings = batch.entries, batch.entries, batch.codes, batch.meanings
    for column in range(batch.begin, batch.end):
        n = cells.length[column]
        common, summary.omitted_row[column], n_listed = _find_common(
            cells, column, keys, labelled.n_rows
        )
        own, n_codes = Keys(column, keys, n, common), 0
        summary.n_missing[column] = _count(keys, n, MISSING)
        if SPARSE * n_listed >= labelled.n_rows:
            n_codes = _give_codes(cells, labelled, own, batch.table, codes, meanings)
        if n_codes:
            codes, meanings = at(codes, labelled.n_rows), at(meanings, n_codes)
        else:
            pack(cells, labelled, own, entries, summary)
            entries = at(entries, summary.length[column])
        summary.n_codes[column], keys = n_codes, at(keys, n)


@step
def _read_batch(cells: Cells, batch: Batch) -> None:
    done, longest = 0, 1
    while done < longest:
        keys = at(batch.entries, done)
        for column in range(batch.begin, batch.end):
            n = cells.length[column]
            if not cells.rows[column]:
                longest = n
                read_keys(cells, column, done, min(done + ROWS_AT_ONCE, n), keys)
            elif done == 0:
                read_keys(cells, column, 0, n, keys)
            keys = at(keys, n)
        done += ROWS_AT_ONCE


@step
def _find_common(cells: Cells, column: int, keys: Pointer, n_rows: int) -> tuple[int, int, int]:
    """The key to omit or MISSING, a row that has it, and how many entries the list then has.

    A majority vote over a sample proposes it. The choice changes the speed, never the tree.
    """
    n, common, row, lead = cells.length[column], 0, UNSTORED, 0
    if n == n_rows:
        for i in range(0, n, n // SAMPLE + 1):
            common, row = (common, row) if lead else (keys[i], i)
            lead += 1 if keys[i] == common else -1
    n_listed = n - _count(keys, n, common)
    is_worth_it = 2 * n_listed <= n and common != MISSING and cells.storage[column] != CODE
    return (common, row, n_listed) if is_worth_it or n < n_rows else (MISSING, row, n)


@step
def _count(keys: Pointer, n: int, key: int) -> int:
    count = 0
    for i in range(n):
        count += keys[i] == key
    return count


@step
def _give_codes(
    cells: Cells, labelled: Labelled, own: Keys, table: Pointer, codes: Pointer, meanings: Pointer
) -> int:
    """Number a column's values in ascending order. Return how many codes that took; 0 if too many.

    Codes are given as values are met, and then put in order.
    """
    slot_codes = at(table, 1 << HASH_BITS)
    met = at(slot_codes, 1 << HASH_BITS)
    order, rows, slots = at(met, MOST_CODES), at(met, 2 * MOST_CODES), at(met, 3 * MOST_CODES)
    is_sparse = own.n < labelled.n_rows
    seeded = n_codes = 1 + is_sparse
    met[0], met[1], rows[1] = MISSING, 0, UNSTORED
    for code in range(seeded):
        slots[code] = _slot(table, slot_codes, met[code])
        table[slots[code]], slot_codes[slots[code]] = met[code], code + 1
    for row in range(labelled.n_rows if is_sparse else 0):
        codes[row] = 1
    is_complete = True
    for i in range(own.n):
        key, row = own.keys[i], row_of(cells, own.column, i)
        slot = _slot(table, slot_codes, key)
        if not slot_codes[slot]:
            if n_codes >= labelled.most_codes:
                is_complete = False
                break
            met[n_codes], rows[n_codes], slots[n_codes] = key, row, slot
            n_codes += 1
            table[slot], slot_codes[slot] = key, n_codes
        codes[row] = slot_codes[slot] - 1
    for code in range(n_codes):
        slot_codes[slots[code]], order[code] = 0, code
    if not is_complete:
        return 0
    sort_pairs(met, order, n_codes)
    for code in range(n_codes):
        meanings[code] = met[code] if cells.storage[own.column] == CODE else rows[order[code]]
        slots[order[code]] = code
    for row in range(labelled.n_rows):
        codes[row] = slots[codes[row]]
    return n_codes


@step
def _slot(slot_keys: Pointer, slot_codes: Pointer, key: int) -> int:
    """Where a key is in the hash table, or would go."""
    slot: int = shift_down((key ^ (key >> 32)) * GOLDEN, 64 - HASH_BITS)
    while slot_codes[slot] and slot_keys[slot] != key:
        slot = (slot + 1) & ((1 << HASH_BITS) - 1)
    return slot


@subkernel
def pack(cells: Cells, labelled: Labelled, own: Keys, entries: Pointer, summary: Summary) -> None:
    """Write entries that a plain integer sort puts in order, as far as their bits allow.

    `entries` may overlap the keys, if it does not begin after them.
    """
    column, id_shift = own.column, labelled.packing.id_shift
    lowest, highest, differing, n_below = 2**63 - 1, MISSING, 0, 0
    for i in range(own.n):
        key = own.keys[i]
        lowest, highest = min(lowest, lowest if key == MISSING else key), max(highest, key)
        differing, n_below = differing | key, n_below + (key < own.common)
    spare = min(lowest_bit(differing), 63)
    dropped = max(spare, bit_length(highest - lowest) - (62 - id_shift))
    if cells.storage[column] == CODE:
        lowest = spare = dropped = 0
    length, omits = 0, own.common != MISSING
    for begin in range(0, own.n, STRETCH):
        end = min(begin + STRETCH, own.n)
        if omits and end - begin == STRETCH == _count(at(own.keys, begin), STRETCH, own.common):
            continue
        for i in range(begin, end):
            key = own.keys[i]
            head = 0 if key == MISSING else shift_down(key - lowest, dropped) + 1
            entries[length] = head << id_shift | labelled.tags[row_of(cells, column, i)]
            length += key != own.common or not omits
    summary.length[column], summary.is_blurred[column] = length, dropped > spare
    summary.omitted[column] = n_below if omits else NOTHING_OMITTED


@kernel
def rank(cells: Cells, packing: Packing, batch: Batch, summary: Summary, scratch: Longs) -> None:
    """Give the sorted entries value ids that count from 1 in each list; 0 stays for missing."""
    cells, summary, entries = pointers(cells), pointers(summary), first(batch.entries)
    for column in range(batch.begin, batch.end):
        n = summary.length[column]
        if cells.storage[column] == CODE and n:
            summary.n_ids[column] = summary.omitted[column] = id_of(packing, entries[n - 1]) + 1
        else:
            _rank_list(cells, packing, column, entries, summary, first(scratch))
        entries = at(entries, n)


@step
def _rank_list(
    cells: Cells, packing: Packing, column: int, entries: Pointer, summary: Summary, keys: Pointer
) -> None:
    n, omitted_at, tag_mask = summary.length[column], summary.omitted[column], 1 << packing.id_shift
    tag_mask -= 1
    is_blurred, value_id, previous, omitted_id = summary.is_blurred[column], 0, 0, 0
    begin = end = 0
    for i in range(n):
        head = id_of(packing, entries[i])
        is_new = head != previous
        if i < end:
            is_new = keys[i - begin] != keys[i - begin - 1]
        elif is_blurred and head and i + 1 < n and id_of(packing, entries[i + 1]) == head:
            begin, end = i, i + _sharpen(cells, packing, column, at(entries, i), n - i, keys)
        if i == omitted_at:
            omitted_id = value_id = value_id + 1
        value_id, previous = value_id + is_new, head
        entries[i] = value_id << packing.id_shift | (entries[i] & tag_mask)
    if omitted_at == n:
        omitted_id = value_id = value_id + 1
    summary.n_ids[column] = value_id + 1
    summary.omitted[column] = omitted_id if omitted_id else value_id + 1


@subkernel
def _sharpen(
    cells: Cells, packing: Packing, column: int, entries: Pointer, n: int, keys: Pointer
) -> int:
    """Sort the first entries, as far as they look equal, by their whole keys. Return how many."""
    length, is_sorted = 0, True
    while length < n and id_of(packing, entries[length]) == id_of(packing, entries[0]):
        read_key(cells, column, row_in(packing, entries[length]), at(keys, length))
        is_sorted &= length == 0 or keys[length - 1] <= keys[length]
        length += 1
    if not is_sorted:
        sort_pairs(keys, entries, length)
    return length
