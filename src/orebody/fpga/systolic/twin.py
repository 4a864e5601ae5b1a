"""The array in software: each cell is a function from the words in to the words out."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from orebody.fpga.systolic.ops import (
    COUNT_WORDS,
    HIT_BITS,
    MOST_ITEMS,
    UNANSWERED,
    VALUE_BITS,
    ArrayOp,
)
from orebody.fpga.words import Op, Words, ops_of, pack, values_of

Word = tuple[int, int]


class StageTwin(Protocol):
    def answer(self, op: int, value: int) -> Iterable[Word]:
        """The words that go on for one that comes in."""


class CellTwin:
    def __init__(self, can_mark: bool) -> None:
        self._can_mark = can_mark
        self._clear(0)

    def _clear(self, marks: int) -> None:
        self._items: list[int] = []
        self._marks = self._can_mark and bool(marks & 1)
        self._is_full = self._was_subset = False
        self._n_matched = self._count = self._n_read = 0

    def answer(self, op: int, value: int) -> Iterator[Word]:
        injected: list[int] = []
        if op == Op.CLEAR:
            self._clear(value)
        elif not self._is_full:
            if op in (Op.LOAD, Op.LOAD_LAST):
                self._items.append(value)
                self._is_full, op = op == Op.LOAD_LAST, ArrayOp.SPENT
        elif op in (Op.ITEM, Op.LAST, ArrayOp.JOIN):
            injected = self._match(op, value)
        elif op == Op.READ and self._n_read < COUNT_WORDS:
            op, value = Op.COUNT, (self._count >> VALUE_BITS * self._n_read) % MOST_ITEMS
            self._n_read += 1
        elif op == ArrayOp.TALLY:
            hits = value % 2**HIT_BITS
            value += (hits + self._was_subset) % 2**HIT_BITS - hits
        yield op, value
        yield from ((ArrayOp.SUFFIX, item) for item in injected)

    def _match(self, op: int, item: int) -> list[int]:
        """Take an item of a list. Returns the items to inject after it."""
        missing = self._items[self._n_matched :]
        if op == ArrayOp.JOIN:
            self._n_matched = 0
            return self._items[-1:] if len(missing) <= 1 and self._items[-1] > item else []
        self._n_matched += missing[:1] == [item]
        if op == Op.ITEM:
            return []
        self._was_subset, self._n_matched = self._n_matched == len(self._items), 0
        self._count += self._was_subset
        return self._items if self._was_subset and self._marks else []


class ArrayTwin:
    def __init__(self, n_cells: int, *filters: StageTwin) -> None:
        self._stages = [*(CellTwin(can_mark=bool(filters)) for _ in range(n_cells)), *filters]

    def __call__(self, words: Words) -> Words:
        stream = list(zip(ops_of(words).tolist(), values_of(words).tolist(), strict=True))
        for stage in self._stages:
            stream = [out for word in stream for out in stage.answer(*word)]
        answers = [word for word in stream if word[0] not in UNANSWERED]
        return pack(*np.array(answers, np.int64).reshape(-1, 2).T)
