"""Counting numbers that come a part at a time, in the room of those that are distinct."""

from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Longs


class Sums(NamedTuple):
    """Distinct numbers, ascending, and how often each was met."""

    keys: NDArray[Any]
    counts: Longs

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> "Sums":
        return cls(*np.unique(numbers, return_counts=True))

    def merged(self) -> "Sums":
        """What this is if its numbers are out of order, or repeat."""
        order = np.argsort(self.keys, kind="stable")
        keys = self.keys[order]
        starts = np.flatnonzero(np.concatenate([[len(keys) > 0], keys[1:] != keys[:-1]]))
        return Sums(keys[starts], np.add.reduceat(self.counts[order], starts))


class Summing:
    """Parts that are merged whenever they have doubled."""

    def __init__(self) -> None:
        self.so_far = Sums(*np.zeros((2, 0), np.int64))
        self._waiting: list[Sums] = []
        self._n_waiting = 0

    def add(self, part: Sums) -> None:
        if not len(self.so_far.keys):
            self.so_far = part
            return
        self._waiting.append(part)
        self._n_waiting += len(part.keys)
        if self._n_waiting > len(self.so_far.keys):
            self.total()

    def total(self) -> Sums:
        if self._n_waiting:
            parts = zip(self.so_far, *self._waiting, strict=True)
            self.so_far = Sums(*map(np.concatenate, parts)).merged()
            self._waiting, self._n_waiting = [], 0
        return self.so_far


def summed(parts: Iterable[Sums], most: float = inf) -> Sums:
    """The parts as one, or the first of them once those have over `most` distinct numbers.

    >>> summed([Sums.of(np.array([7, 2, 7])), Sums.of(np.array([7]))])
    Sums(keys=array([2, 7]), counts=array([1, 3]))
    """
    summing = Summing()
    for part in parts:
        summing.add(part)
        if len(summing.so_far.keys) > most:
            break
    return summing.total()
