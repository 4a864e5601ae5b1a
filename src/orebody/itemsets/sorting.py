"""Sorting the few distinct items of a row or an itemset, in compiled code."""

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import low_bits, lowest_bit, popcount
from orebody.runtime.unsafe import Pointer, at, load, sorter
from orebody.runtime.vectors import INT_LANES, at_least

_sort_16, _sort_32, _sort_64 = sorter(16), sorter(32), sorter(64)


@step
def sort_distinct(items: Pointer, n: int, limit: int, target: Pointer, marks: Pointer) -> None:
    """Write n distinct items below `limit` to `target` in rising order.

    `items` has room for a vector past its end. `marks` has a bit for each item, and is all zero
    before and after.
    """
    if n <= 16:
        _sort_16(target, items, n)
    else:
        _sort_many(items, n, limit, target, marks)


@subkernel
def _sort_many(items: Pointer, n: int, limit: int, target: Pointer, marks: Pointer) -> None:
    if n <= 32:
        _sort_32(target, items, n)
    elif n <= 64:
        _sort_64(target, items, n)
    elif 2 * n * n < limit:  # Comparing every pair is less work than reading every mark.
        for j in range(n):
            place = 0
            for start in range(0, n, INT_LANES):
                lower = ~at_least(load(at(items, start)), items[j])
                place += popcount(lower & low_bits(min(n - start, INT_LANES)))
            target[place] = items[j]
    else:
        for j in range(n):
            marks[items[j] >> 6] |= 1 << (items[j] & 63)
        place = 0
        for w in range((limit + 63) >> 6):
            while marks[w]:
                target[place] = 64 * w + lowest_bit(marks[w])
                marks[w] &= marks[w] - 1
                place += 1
