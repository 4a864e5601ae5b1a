"""Rows as one word each, and the ways of cutting them down."""

from typing import NamedTuple

from orebody.itemsets.eclat.node import LOW
from orebody.itemsets.eclat.search import HASH_BITS, Search, take_ints, take_words
from orebody.runtime.kernel import step
from orebody.runtime.machine import GOLDEN, bit_length, low_bits, shift_down
from orebody.runtime.unsafe import Pointer, at, load, store
from orebody.runtime.vectors import WORD_LANES, bit_and, bit_or, shift_right

MOST_ITEMS = 64
MERGE_EVERY = 8
"""The number of items that are searched between one merging of rows and the next."""


class Masks(NamedTuple):
    """Rows of at most 64 items. Bit j of a row's mask says whether it holds item j."""

    masks: Pointer
    weights: Pointer
    n_rows: int


@step
def blank_rows(search: Search, n_rows: int) -> Masks:
    return Masks(take_words(search, n_rows), take_ints(search, n_rows), n_rows)


@step
def slot_bits(n_rows: int) -> int:
    """How much of the search's hash table suits this many rows."""
    return min(bit_length(n_rows) + 2, HASH_BITS)


@step
def twin_of(
    mask: int, merged: Masks, n_merged: int, telling: int, slots: Pointer, bits: int
) -> int:
    """The merged row that agrees with a mask on the `telling` items, or else the next free one.

    `slots` is a hash table that is never cleared: a collision only misses a merge.
    """
    slot = shift_down((mask & telling) * GOLDEN, 64 - bits)
    if slots[slot] >= n_merged or (merged.masks[slots[slot]] ^ mask) & telling:
        slots[slot] = n_merged
    return slots[slot]


@step
def merge_rows(rows: Masks, merged: Masks, telling: int, slots: Pointer, bits: int) -> int:
    """Add up the rows that agree on the `telling` items, and return how many are left.

    A merged row keeps the other items that all its rows have, which is enough to tell a perfect
    witness.
    """
    n_merged = 0
    for row in range(rows.n_rows):
        mask, weight = rows.masks[row], rows.weights[row]
        twin = twin_of(mask, merged, n_merged, telling, slots, bits)
        if twin < n_merged:
            merged.masks[twin] &= mask
            merged.weights[twin] += weight
        else:
            merged.masks[twin], merged.weights[twin] = mask, weight
            n_merged += 1
    return n_merged


@step
def rows_with(search: Search, rows: Masks, item: int) -> Masks:
    masks, weights, n_rows = take_words(search, rows.n_rows), take_ints(search, rows.n_rows), 0
    for row in range(rows.n_rows):
        mask = rows.masks[row]
        masks[n_rows], weights[n_rows] = mask, rows.weights[row]
        n_rows += mask >> item & 1
    return Masks(masks, weights, n_rows)


@step
def keep_items(rows: Masks, positions: Pointer, n_items: int) -> None:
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
