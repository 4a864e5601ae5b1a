"""Dividing rows into folds in a way that does not depend on their order."""

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import GOLDEN, shift_down
from orebody.runtime.unsafe import first, pointers
from orebody.trees.cells import Cells, locate, read_keys, row_of
from orebody.trees.sprint import Examples


def shuffled_places(examples: Examples) -> Longs:
    """Each row's place when rows are sorted by class, and then by a hash of their content.

    Folds that take every k-th place have each class in proportion. Rows that tie are copies of
    one another, so it does not matter which of them goes where.
    """
    hashes, keys, places = np.zeros((3, len(examples.y)), np.int64)
    _hash_rows(locate(examples.table, examples.positions), keys, hashes)
    places[np.lexsort((hashes, examples.y))] = np.arange(len(places))
    return np.asarray(places)


def held_out(examples: Examples, share: float) -> Bools:
    """About this share of each class's rows, but never its first."""
    places, counts = shuffled_places(examples), np.bincount(examples.y)
    is_first = places == (np.cumsum(counts) - counts)[examples.y]
    return np.asarray((np.floor((places + 1) * share) > np.floor(places * share)) & ~is_first)


@kernel
def _hash_rows(cells: Cells, keys: Longs, hashes: Longs) -> None:
    """A zero adds nothing, so a sparse table hashes as its dense form does."""
    for column in range(len(cells.length)):
        read_keys(pointers(cells), column, 0, cells.length[column], first(keys))
        salt = _mix(column + 1)
        for i in range(cells.length[column]):
            hashes[row_of(pointers(cells), column, i)] += _mix(_mix(keys[i]) + salt) * (
                keys[i] != 0
            )


@step
def _mix(word: int) -> int:
    for _ in range(2):
        word = (word ^ shift_down(word, 32)) * GOLDEN
    return int(word ^ shift_down(word, 29))
