"""The words that the filters add to the array's, and the hash function."""

from enum import IntEnum

import numpy as np

from orebody.data.arrays import Ints, Longs

HASH_FACTORS = (1, 40503, 27145)
"""One for each item of an itemset, so larger itemsets are not hashed: few of their candidates fail.

The others are 2**16 times the fractions of the golden ratio and of the root of 2, which spread
the itemsets more evenly than chance would.
"""

HASHED_ITEMS = 512
"""The longest basket whose subsets are hashed."""

BUCKET_BITS = 16
LARGE = 1 << BUCKET_BITS - 1
"""A bucket starts this far up less the minimum count, so its top bit says whether it is large."""

SIZE_BITS = 2


class FilterOp(IntEnum):
    TRIM = 11  # in: trim the baskets that follow to this many hits; out: a kept basket's first item
    KEPT = 12  # out: its further items
    START = 13  # shifts 12 bits into the value that a wipe writes
    HASH = 14  # in: an action above a size; out: 1 if a probed itemset's bucket is large, or 0


class Action(IntEnum):
    """What the hash filter does, until the next `HASH` or `CLEAR`."""

    ADD = 0  # each subset of that size, of each list of items, adds 1 to its bucket
    PROBE = 1  # each is answered instead
    WIPE = 2  # every bucket is set to the start, once


def buckets_of(sets: Ints, table_bits: int) -> Longs:
    """The bucket of each itemset along the last axis."""
    buckets: Longs = sets @ np.array(HASH_FACTORS[: sets.shape[-1]]) % 2**table_bits
    return buckets
