"""The words of a core's streams: an opcode in the lowest four bits, and a value above it."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import LimitError
from orebody.itemsets.database import Database

Words = NDArray[np.uint64]

OP_BITS = 4
NO_WORDS: Words = np.empty(0, np.uint64)


class Op(IntEnum):
    """The opcodes that cores share. Each may give its own meaning to 7 to 14.

    A list of items ends with the opcode after that of its other items.
    """

    ITEM = 0  # of a basket
    LAST = 1
    LOAD = 2  # an item of a candidate
    LOAD_LAST = 3
    READ = 4  # asks for a count
    COUNT = 5  # answers
    CLEAR = 6  # forgets what was loaded
    SYNC = 15  # comes out unchanged, after the answers to all the words before it


def pack(ops: ArrayLike, values: ArrayLike = 0) -> Words:
    """Words, row by row, from opcodes and values that NumPy can broadcast together.

    >>> pack([Op.ITEM, Op.LAST], [3, 4]).tolist()
    [48, 65]
    """
    shifted = np.asarray(values).astype(np.uint64) << np.uint64(OP_BITS)
    return np.ravel(shifted | np.asarray(ops).astype(np.uint64))


def ops_of(words: Words) -> Longs:
    return (words & np.uint64((1 << OP_BITS) - 1)).view(np.int64)


def values_of(words: Words) -> Longs:
    return (words >> np.uint64(OP_BITS)).view(np.int64)


def pack_sets(sets: Ints, op: int, last_op: int) -> Words:
    """Itemsets, one to a row, each with another opcode on its last item."""
    return pack([op] * (sets.shape[1] - 1) + [last_op], sets)


def pack_baskets(database: Database) -> Words:
    """Every basket of a database, with its items rising. Merged baskets are spelled out."""
    lengths = np.repeat(np.diff(database.starts), database.weights)
    ends = np.cumsum(lengths)
    shifts = np.repeat(database.starts[1:], database.weights) - ends
    words = pack(Op.ITEM, database.items[np.arange(lengths.sum()) + np.repeat(shifts, lengths)])
    words[ends - 1] |= np.uint64(Op.LAST)
    return words


def basket_ends(baskets: Words) -> Longs:
    """The place after each basket's last word."""
    return np.flatnonzero(ops_of(baskets) == Op.LAST) + 1


def tiles_of(baskets: Words, most_words: int) -> Iterator[Words]:
    """Runs of whole baskets, each as long as a buffer allows."""
    ends, start = basket_ends(baskets), 0
    while start < len(baskets):
        n_fitting = np.searchsorted(ends, start + most_words, side="right")
        stop = int(ends[n_fitting - 1]) if n_fitting else start
        if stop == start:
            raise LimitError(
                f"A basket has {ends[n_fitting] - start:,} frequent items, and the core's buffer "
                f"holds {most_words:,}. Raise `min_support=`, or mine on the processor."
            )
        yield baskets[start:stop]
        start = stop
