"""Dividing rows into folds in a way that does not depend on their order."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Longs
from orebody.data.table import Table
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import GOLDEN, shift_down
from orebody.runtime.unsafe import first, pointers
from orebody.trees.cells import Cells, locate, read_keys, row_of
from orebody.trees.examples import Examples

Dealer = Callable[[Longs, Longs], NDArray[Any]]
"""Gives rows their folds, from their shuffled places and the first place of each one's class."""


def shuffled_places(examples: Examples) -> Longs:
    """Each row's place when rows are sorted by class, and then by a hash of their content.

    Folds that take every k-th place have each class in proportion. Rows that tie are copies of
    one another, so it does not matter which of them goes where.
    """
    order = np.argsort(hashes_of(examples.table, examples.positions))
    y = examples.y.astype(np.min_scalar_type(examples.n_classes))  # So that it is sorted by radix.
    order = order[np.argsort(y[order], kind="stable")]
    places = np.empty_like(order)
    places[order] = np.arange(len(places))
    return places


def in_turn(n_folds: int, places: Longs, _: Longs) -> Longs:
    return places % n_folds


def held_out(share: float, places: Longs, firsts: Longs) -> Bools:
    """Fold 0 has about this share of each class's rows, but never its first."""
    return np.asarray(
        (np.floor((places + 1) * share) == np.floor(places * share)) | (places == firsts)
    )


def hashes_of(table: Table, positions: Longs) -> Longs:
    hashes = np.zeros(len(table), np.int64)
    _hash_rows(locate(table, positions), np.empty_like(hashes), hashes)
    return hashes


@kernel
def _hash_rows(cells: Cells, keys: Longs, hashes: Longs) -> None:
    """A zero adds nothing, so a sparse table hashes as its dense form does."""
    for column in range(len(cells.length)):
        read_keys(pointers(cells), column, 0, cells.length[column], first(keys))
        salt = _mix(column + 1)
        for i in range(cells.length[column]):
            row = row_of(pointers(cells), column, i)
            hashes[row] += _mix(_mix(keys[i]) + salt) * (keys[i] != 0)


@step
def _mix(word: int) -> int:
    for _ in range(2):
        word = (word ^ shift_down(word, 32)) * GOLDEN
    return int(word ^ shift_down(word, 29))
