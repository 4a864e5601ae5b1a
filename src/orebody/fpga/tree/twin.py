"""The systolic tree in software. Element j's child is 2j + 1, and its sibling 2j + 2."""

from dataclasses import dataclass

import numpy as np

from orebody.fpga.tree.ops import TreeOp
from orebody.fpga.words import Op, Words, ops_of, pack, values_of


@dataclass
class _Element:
    item: int
    count: int = 0
    match: bool = False
    in_path: bool = True
    door: bool = True
    is_leaf: bool = False


class TreeTwin:
    def __init__(self, n_elements: int) -> None:
        self._n_elements = n_elements
        self._full: dict[int, _Element] = {}
        self._n_baskets, self._scanned, self._spilled = 0, False, False

    def __call__(self, words: Words) -> Words:
        answers: list[tuple[int, int]] = []
        for op, value in zip(ops_of(words).tolist(), values_of(words).tolist(), strict=True):
            if op == Op.ITEM:
                self._write(0, value)
            elif op == TreeOp.SCAN:
                self._scanned = True
                self._scan(0, value)
            elif op == TreeOp.END:
                self._n_baskets += 1
            elif op == Op.READ:
                answers.append((TreeOp.SPILLED if self._spilled else Op.COUNT, self._count()))
            elif op == Op.CLEAR:
                self._full, self._n_baskets, self._spilled = {}, 0, False
            elif op == Op.SYNC:
                answers.append((op, value))
            if op in (TreeOp.END, Op.READ, Op.CLEAR):
                self._full = {j: _Element(old.item, old.count) for j, old in self._full.items()}
                self._scanned = False
        return pack(*np.reshape(answers, (-1, 2)).T)

    def _write(self, j: int, item: int) -> None:
        if j >= self._n_elements:
            self._spilled = True
            return
        element = self._full.setdefault(j, _Element(item))
        if item == element.item and element.in_path:
            element.count, element.match = element.count + 1, True
        elif not element.match:
            element.in_path = False
            self._write(2 * j + 2, item)
        else:
            self._write(2 * j + 1, item)

    def _scan(self, j: int, item: int) -> None:
        if element := self._full.get(j):
            element.is_leaf = item == element.item and element.door
            element.door &= item >= element.item
            self._scan(2 * j + 2, item)
            if element.door and item > element.item:
                self._scan(2 * j + 1, item)

    def _count(self) -> int:
        leaves = (element.count for element in self._full.values() if element.is_leaf)
        return sum(leaves) if self._scanned else self._n_baskets
