"""Bitmaps: one bit vector for each item, counted with AND and popcount.

Eight items share a *block*, in which their words alternate. One vector operation then counts a
word of all eight, however short the bitmaps are.
"""

from typing import NamedTuple

from numba import int64

from orebody.itemsets.eclat import mask_rows
from orebody.itemsets.eclat.mask_rows import Masks
from orebody.itemsets.eclat.masks import mine_masks
from orebody.itemsets.eclat.node import LOW, Node, items_to_count, visit
from orebody.itemsets.eclat.search import MAXIMAL, Search, take_ints, take_words
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import HAS_FAST_PEXT, extract_bits, low_bits, popcount, shift_down
from orebody.runtime.unsafe import Pointer, at, load, store
from orebody.runtime.vectors import (
    WORD_LANES,
    add,
    at_least,
    bit_and,
    bit_or,
    compress,
    counting_from,
    filled,
    popcounts,
    shift_left,
)

DEEP = 5
"""The expected length of itemsets from which masks beat bitmaps."""

REPACK_ITEMS = 3
"""Packing repays itself where it saves as many words as this many open items have."""


class Bitmaps(NamedTuple):
    """Bit r of an item's bitmap says whether row r holds it."""

    words: Pointer
    n_words: int


@step
def bitmap_of(bitmaps: Bitmaps, item: int) -> Pointer:
    """An item's first word. Its word w lies `WORD_LANES * w` further on."""
    lane = item & WORD_LANES - 1
    bitmap: Pointer = at(bitmaps.words, (item - lane) * bitmaps.n_words + lane)
    return bitmap


@step
def take_bitmaps(search: Search, n_items: int, n_words: int) -> Bitmaps:
    n_blocks = (n_items + WORD_LANES - 1) // WORD_LANES
    return Bitmaps(take_words(search, n_blocks * WORD_LANES * n_words), n_words)


class Cover(NamedTuple):
    """The words of one bitmap that are not zero, and how far into a bitmap each lies."""

    words: Pointer
    offsets: Pointer
    n_words: int


@subkernel
def mine_bitmaps(search: Search, node: Node, bitmaps: Bitmaps, start: int, stop: int) -> None:
    """Search the children of a node for its open items from `start` to `stop`."""
    outer_mark, found = search.arena_at, take_words(search, node.n_items)
    words, offsets = take_words(search, bitmaps.n_words), take_words(search, bitmaps.n_words)
    if start == 0 and stop > 2:
        if bitmaps.n_words > 1 and is_deep(node, search.min_count):
            mine_masks(search, node, _as_masks(search, bitmaps, node.n_items), int64(0), stop)
            start = stop
        elif search.kind == MAXIMAL:
            start = _first_maximal(search, bitmaps, stop, words)
    for item in range(start, stop):
        mark, cover = search.arena_at, _cover_of(bitmaps, item, words, offsets)
        n_found = _count(search, bitmaps, cover, items_to_count(search, node, item), found)
        child = visit(search, node, item, found, n_found)
        if child.n_open:
            projected = _project(search, bitmaps, cover, child, found)
            mine_bitmaps(search, child, projected, int64(0), child.n_open)
        search.arena_at = mark
    search.arena_at = outer_mark


@step
def _cover_of(bitmaps: Bitmaps, item: int, words: Pointer, offsets: Pointer) -> Cover:
    bitmap, n_words = bitmap_of(bitmaps, item), 0
    for w in range(bitmaps.n_words):
        word = words[n_words] = bitmap[WORD_LANES * w]
        offsets[n_words] = WORD_LANES * w
        n_words += word != 0
    return Cover(words, offsets, n_words)


@step
def _count(search: Search, bitmaps: Bitmaps, cover: Cover, n_items: int, found: Pointer) -> int:
    """Put in `found` the keys of those first items that are frequent in the rows of `cover`."""
    n_found, min_count = 0, search.min_count
    for b in range((n_items + WORD_LANES - 1) >> 3):
        item = WORD_LANES * b
        block, counts = at(bitmaps.words, item * bitmaps.n_words), filled(int64, 0)
        for w in range(cover.n_words):
            both = bit_and(load(at(block, cover.offsets[w])), cover.words[w])
            counts = add(counts, popcounts(both))
        frequent = at_least(counts, min_count)
        if frequent:
            frequent &= low_bits(n_items - item)
            keys = bit_or(shift_left(counts, 32), counting_from(int64, item))
            store(at(found, n_found), compress(keys, frequent))
            n_found += popcount(frequent)
    return n_found


@step
def _project(
    search: Search, bitmaps: Bitmaps, cover: Cover, child: Node, positions: Pointer
) -> Bitmaps:
    """The bitmaps of a child's items, cut down to the rows of `cover`."""
    n_packed = (child.n_rows + 63) >> 6
    n_saved = cover.n_words - n_packed
    repack = HAS_FAST_PEXT and child.n_open * n_saved >= REPACK_ITEMS * cover.n_words
    projected = take_bitmaps(search, child.n_items, n_packed if repack else cover.n_words)
    for j in range(child.n_items):
        source, target = bitmap_of(bitmaps, positions[j] & LOW), bitmap_of(projected, j)
        if repack:
            _pack(target, source, cover)
        else:
            for w in range(cover.n_words):
                target[WORD_LANES * w] = source[cover.offsets[w]] & cover.words[w]
    return projected


@step
def _pack(target: Pointer, source: Pointer, cover: Cover) -> None:
    """Write the bits of `source` under `cover` end to end."""
    pending = n_bits = 0
    for w in range(cover.n_words):
        bits = extract_bits(source[cover.offsets[w]], cover.words[w])
        word, used = n_bits >> 6, n_bits & 63
        pending |= bits << used
        target[WORD_LANES * word] = pending
        n_bits += popcount(cover.words[w])
        pending = shift_down(shift_down(bits, 1), 63 - used) if n_bits >> 6 > word else pending
    if n_bits & 63:
        target[WORD_LANES * (n_bits >> 6)] = pending


@step
def _first_maximal(search: Search, bitmaps: Bitmaps, n_open: int, cover: Pointer) -> int:
    """The last j for which items 0 to j are frequent together. No earlier child is maximal."""
    for item in range(n_open):
        bitmap, count = bitmap_of(bitmaps, item), 0
        for w in range(bitmaps.n_words):
            cover[w] = bitmap[WORD_LANES * w] & (cover[w] if item else -1)
            count += popcount(cover[w])
        if count < search.min_count:
            return max(item - 1, 0)
    return n_open - 1


@step
def is_deep(node: Node, min_count: int) -> bool:
    """Whether masks suit a node: long itemsets would be frequent even if items were independent."""
    expected, depth = float(node.n_rows), 0
    while depth < node.n_open:
        expected *= (node.keys[depth] >> 32) / node.n_rows
        if expected < min_count:
            break
        depth += 1
    return depth >= DEEP and node.n_open <= 3 * depth + 6 and node.n_items <= mask_rows.MOST_ITEMS


@step
def _as_masks(search: Search, bitmaps: Bitmaps, n_items: int) -> Masks:
    n_words = bitmaps.n_words
    words, weights = take_words(search, 64 * n_words), take_ints(search, 64 * n_words)
    for item in range(n_items):
        bitmap = bitmap_of(bitmaps, item)
        for w in range(n_words):
            words[item * n_words + w] = bitmap[WORD_LANES * w]
    for j in range(n_items * n_words, 64 * n_words):
        words[j] = 0
    transpose(words, n_words)
    n_rows = 0
    for row in range(64 * n_words):
        mask = words[row]
        words[n_rows], weights[n_rows] = mask, 1
        n_rows += mask != 0
    return Masks(words, weights, n_rows)


@step
def transpose(words: Pointer, n_squares: int) -> None:
    """Transpose squares of 64 by 64 bits. Word j of square s is `words[j * n_squares + s]`."""
    width, pattern = 32, LOW
    while width:
        for start in range(0, 64, 2 * width):
            lower, upper = at(words, start * n_squares), at(words, (start + width) * n_squares)
            for j in range(width * n_squares):
                swap = (lower[j] >> width ^ upper[j]) & pattern
                lower[j] ^= swap << width
                upper[j] ^= swap
        width >>= 1
        pattern ^= pattern << width
