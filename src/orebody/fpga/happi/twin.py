"""The two filters in software."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from orebody.fpga.happi.ops import (
    BUCKET_BITS,
    HASHED_ITEMS,
    LARGE,
    SIZE_BITS,
    Action,
    FilterOp,
    buckets_of,
)
from orebody.fpga.systolic.ops import HIT_BITS, MOST_TILE_WORDS, VALUE_BITS, ArrayOp
from orebody.fpga.systolic.twin import Word
from orebody.fpga.words import Op


class TrimmerTwin:
    """It trims to at most 16 hits, where the hardware's counters saturate."""

    def __init__(self) -> None:
        self._places, self._hits = Counter[int](), Counter[int]()
        self._place, self._marking, self._least = 0, False, -1
        self._kept: list[int] = []

    def answer(self, op: int, value: int) -> Iterator[Word]:
        if op in (Op.CLEAR, FilterOp.TRIM):
            self._place, self._marking = 0, op == Op.CLEAR and bool(value & 1)
            self._least = value % 2**HIT_BITS if op == FilterOp.TRIM else -1
        if op in (Op.ITEM, Op.LAST):
            self._places[value], self._place = self._place, (self._place + 1) % MOST_TILE_WORDS
        if op in (Op.ITEM, Op.LAST) and self._least >= 0:
            yield from self._trim(op, value)
        elif op == ArrayOp.SUFFIX and self._marking:
            self._hits[self._places[value]] += 1
        elif op != FilterOp.TRIM:
            yield op, value

    def _trim(self, op: int, item: int) -> Iterator[Word]:
        if self._hits.pop(self._places[item], 0) >= self._least:
            self._kept.append(item)
        if op == Op.LAST:
            kept, self._kept = self._kept, []
            if len(kept) > self._least:
                yield FilterOp.TRIM, kept[0]
                yield from ((FilterOp.KEPT, item) for item in kept[1:])


class HasherTwin:
    def __init__(self, table_bits: int) -> None:
        self._table_bits, self._table = table_bits, np.zeros(1 << table_bits, np.int64)
        self._start = self._size = self._action = 0
        self._items: list[int] = []

    def answer(self, op: int, value: int) -> Iterator[Word]:
        if op in (Op.CLEAR, FilterOp.HASH):
            self._action, self._size = divmod(
                value % 16 if op == FilterOp.HASH else 0, 2**SIZE_BITS
            )
            self._items = []
            if self._action == Action.WIPE:
                self._table[:] = self._start
        if op == FilterOp.START:
            self._start = (self._start << VALUE_BITS | value) % 2**BUCKET_BITS
        elif op in (Op.ITEM, Op.LAST) and self._size:
            self._items.append(value)
            if op == Op.LAST:
                yield from self._hash(self._items)
                self._items = []
        elif op != FilterOp.HASH:
            yield op, value

    def _hash(self, items: list[int]) -> Iterator[Word]:
        if len(items) > HASHED_ITEMS:
            self._table[:] = LARGE
        elif len(items) >= self._size:
            subsets = np.array(list(combinations(items, self._size)), np.int32)
            buckets = buckets_of(subsets, self._table_bits)
            if self._action == Action.PROBE:
                yield FilterOp.HASH, int(self._table[buckets[0]] >= LARGE)
            else:
                np.add.at(self._table, buckets, 1)
