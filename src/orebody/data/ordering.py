"""Stable sorting, several times quicker than NumPy's: keys and positions share a word."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints, Longs


def stable_order(keys: NDArray[Any]) -> Ints:
    """The positions of numbers in rising order. Equal ones keep their order, and NaN goes last.

    >>> stable_order(np.array([0.5, np.nan, 0.25, 0.5])).tolist()
    [2, 0, 3, 1]
    """
    if not len(keys):
        return np.zeros(0, np.int32)
    bits = len(keys).bit_length()
    if keys.dtype.kind == "f" or int(keys.max()) - int(keys.min()) >> 63 - bits:
        keys = np.unique(keys, return_inverse=True)[1]
    packed = np.subtract(keys, keys.min(), dtype=np.int64)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    order: Ints = packed.astype(np.int32)
    order &= (1 << bits) - 1
    return order


def distinct(keys: Longs) -> tuple[Longs, Ints]:
    """The distinct ones of some integers, rising, and where each integer is among them.

    >>> [array.tolist() for array in distinct(np.array([7, 3, 7]))]
    [[3, 7], [1, 0, 1]]
    """
    low = int(keys.min())
    if int(keys.max()) - low < 4 * len(keys):
        offsets = keys - low
        is_there = np.zeros(int(offsets.max()) + 1, np.bool_)
        is_there[offsets] = True
        return np.flatnonzero(is_there) + low, (is_there.cumsum(dtype=np.int32) - 1)[offsets]
    order = stable_order(keys)
    rising, places = keys[order], np.empty(len(keys), np.int32)
    is_new = np.append(True, rising[1:] != rising[:-1])
    places[order] = is_new.cumsum(dtype=np.int32) - 1
    return rising[is_new], places
