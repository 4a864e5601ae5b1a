"""The first pass of every algorithm: check the rows, count the items and rank the frequent ones.

Later kernels trust what is checked here, and index memory by it without looking.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import uint64

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import InputError, LimitError
from orebody.data.rows import Rows
from orebody.runtime.flag import should_stop
from orebody.runtime.job import STEPS_WORTH_A_THREAD, Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

MOST_BASKETS = 2**31 - 1
MOST_BASKET_ITEMS = 2**24 - 1
_MALFORMED = -1


class Census(NamedTuple):
    """Checked rows, cut into slices for threads, with each item's count in each slice."""

    rows: Rows
    bounds: list[int]  # multiples of 64, but for the last
    slice_counts: Longs  # [slice, code]
    counts: Longs
    longest: int
    weights: Ints | None = None  # the baskets that each row stands for; only `counts` heeds them

    @property
    def n_baskets(self) -> int:
        return self.rows.n_rows if self.weights is None else int(self.weights.sum())

    def weights_of(self, start: int, stop: int) -> Ints:
        """A new array of some rows' weights."""
        if self.weights is None:
            return np.ones(stop - start, np.int32)
        return self.weights[start:stop].copy()

    @property
    def slices(self) -> list[tuple[int, int]]:
        return list(pairwise(self.bounds))


class Ranking(NamedTuple):
    """The items that take part, from the commonest. Equally common ones go by code."""

    codes: Ints  # by rank
    counts: Longs  # by rank
    ranks: Ints  # by code; `n_items` for an item that takes no part

    @property
    def n_items(self) -> int:
        return len(self.codes)


def take_census(rows: Rows, n_codes: int, job: Job, weights: Ints | None = None) -> Census:
    """Count every item, and refuse rows that are not distinct codes below `n_codes`."""
    for array, dtype in ((rows.starts, np.int64), (rows.codes, np.int32)):
        if array.dtype != dtype or array.ndim != 1 or not array.flags.c_contiguous:
            raise InputError("Baskets need contiguous int64 starts and int32 codes.")
    if not 0 <= rows.n_rows <= MOST_BASKETS:
        raise LimitError(f"At most {MOST_BASKETS:,} baskets can be mined at once.")
    worth = len(rows.codes) // max(STEPS_WORTH_A_THREAD, n_codes)
    n_slices = max(min(job.threads, worth), 1)
    bounds = [rows.n_rows * j // n_slices & -64 for j in range(n_slices)] + [rows.n_rows]
    counts = np.zeros((n_slices, n_codes), np.int64)
    longest = job.map(
        lambda j: _count_items(rows, bounds[j], bounds[j + 1], counts[j], job.flag),
        range(n_slices),
        steps=len(rows.codes),
    )
    if _MALFORMED in longest:
        raise InputError("These baskets are malformed: each must hold distinct codes of its items.")
    if max(longest) > MOST_BASKET_ITEMS:
        raise LimitError(f"A basket may hold at most {MOST_BASKET_ITEMS:,} items.")
    totals = counts.sum(axis=0)
    if weights is not None:
        _add_weights(rows, weights, totals)
    return Census(rows, bounds, counts, totals, max(longest), weights)


@kernel
def _add_weights(rows: Rows, weights: Ints, counts: Longs) -> None:
    """Each row has been counted once already."""
    for row in range(len(weights)):
        if weights[row] > 1:
            for j in range(rows.starts[row], rows.starts[row + 1]):
                first(counts)[first(rows.codes)[j]] += weights[row] - 1


@kernel
def _count_items(rows: Rows, start: int, stop: int, counts: Longs, flag: Longs) -> int:
    """Count the items of some rows, and return the length of the longest.

    Meanwhile a counter's upper half holds the last row that had the item, to catch repeats.
    """
    starts, codes, cells = first(rows.starts), first(rows.codes), first(counts)
    longest, repeated = 0, False
    for row in range(start, stop):
        if not 0 <= starts[row] <= starts[row + 1] <= len(rows.codes) or should_stop(flag):
            return _MALFORMED
        longest, stamp = max(longest, starts[row + 1] - starts[row]), (row + 1) << 32
        for j in range(starts[row], starts[row + 1]):
            code = codes[j]
            if uint64(code) >= uint64(len(counts)):
                return _MALFORMED
            repeated |= cells[code] >= stamp
            cells[code] = stamp | (cells[code] + 1) & 0xFFFFFFFF
    for code in range(len(counts)):
        cells[code] &= 0xFFFFFFFF
    return _MALFORMED if repeated else longest


def rank_items(counts: Longs, min_count: int) -> Ranking:
    """Rank the items whose counts reach `min_count`."""
    codes = np.flatnonzero(counts >= min_count)
    keys = -counts[codes] << 32 | codes
    keys.sort()
    return ranking_of(keys.astype(np.int32), counts)


def ranking_of(codes: Ints, counts: Longs) -> Ranking:
    """The ranking that has these codes in this order."""
    ranks = np.full(len(counts), len(codes), np.int32)
    ranks[codes] = np.arange(len(codes), dtype=np.int32)
    return Ranking(codes, counts[codes], ranks)
