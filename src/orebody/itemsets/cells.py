"""Finding the frequent items in an array with one counter, or *cell*, for each item."""

from numba import int32

from orebody.runtime.kernel import step
from orebody.runtime.machine import popcount
from orebody.runtime.unsafe import Pointer, at, load, store
from orebody.runtime.vectors import INT_LANES, at_least, compress, counting_from, filled


@step
def harvest(cells: Pointer, n_cells: int, min_count: int, items: Pointer, counts: Pointer) -> int:
    """Write out the cells that reach `min_count`, clear them all, and return how many did.

    Each array has room for a vector past its end, and the cells there are zero.
    """
    n_found = 0
    for item in range(0, n_cells, INT_LANES):
        lanes = load(at(cells, item))
        frequent = at_least(lanes, min_count)
        if frequent:
            store(at(items, n_found), compress(counting_from(int32, item), frequent))
            store(at(counts, n_found), compress(lanes, frequent))
            n_found += popcount(frequent)
        store(at(cells, item), filled(int32, 0))
    return n_found
