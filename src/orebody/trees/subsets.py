"""The best test `B in S` of one category column in one node. A missing value is one more value."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import lowest_bit
from orebody.runtime.unsafe import Pointer
from orebody.trees.cells import sort_pairs
from orebody.trees.gini import (
    Cursor,
    Node,
    Place,
    Split,
    bar,
    better,
    is_allowed,
    move,
    reaches,
    rewind,
    split_at,
    start,
)
from orebody.trees.schema import Packing, class_of, id_of

MOST_EXHAUSTIVE = 10
"""Up to this many values, every subset is tried where an order might miss the best."""

MOST_ORDERS = 4
"""Past that, the values are ordered by their share of each of this many heaviest classes."""


class Values(NamedTuple):
    """A sparse count matrix: the values that a node has, ascending, and the search's scratch."""

    code: Longs
    """0 for the missing value."""
    starts: Longs
    """Value i has `counts` rows of `classes`, from `starts[i]` on."""
    classes: Longs
    counts: Longs
    order: Longs
    sorted: Longs
    shares: Longs
    chosen: Longs
    """The best subset so far: how many codes it has, then those, ascending."""

    @classmethod
    def with_room(cls, n_values: int, n_cells: int) -> "Values":
        sizes = n_values, n_values, n_cells, n_cells, n_values, n_values, n_values, n_values
        return cls(*(np.empty(size + 1, np.int64) for size in sizes))


@step
def count_list(packing: Packing, entries: Pointer, n: int, first_id: int, values: Values) -> int:
    """Fill the count matrix from a list, which is sorted by value and class. Return its length."""
    n_values = n_cells = 0
    previous = -1
    for i in range(n):
        entry = entries[i]
        values.code[n_values], values.starts[n_values] = id_of(packing, entry) - first_id, n_cells
        n_values += id_of(packing, entry) != id_of(packing, previous)
        values.classes[n_cells], values.counts[n_cells] = class_of(packing, entry), 0
        n_cells += (entry ^ previous) >> packing.class_shift != 0
        values.counts[n_cells - 1] += 1
        previous = entry
    values.starts[n_values] = n_cells
    return n_values


@subkernel
def search_subsets(
    node: Node, values: Values, n: int, column: int, source: int, best: Split
) -> Split:
    """The better of `best` and the best subset of n values, which is then left in `chosen`."""
    if n < 2 or _ceiling(node, values, n) < bar(node, best.score):
        return best
    place = Place(column, 0, 0, source)
    order_is_optimal = n == 2 or (node.n_present == 2 and node.min_leaf == 1)
    if n <= MOST_EXHAUSTIVE and not order_is_optimal:
        return _try_every_subset(node, values, n, place, best)
    pivot = -1
    for turn in range(1 if node.n_present == 2 or n == 2 else min(node.n_present, MOST_ORDERS)):
        pivot = _next_heaviest(node, pivot)
        _order_by_share(values, n, pivot)
        best = _try_prefixes(node, values, n, n - 1, Place(column, turn * n, 0, source), best)
    if values.code[0] == 0 and not order_is_optimal:  # The missing value alone.
        for i in range(n):
            values.order[i] = i
        best = _try_prefixes(node, values, n, 1, Place(column, MOST_ORDERS * n, 0, source), best)
    return best


@step
def _ceiling(node: Node, values: Values, n: int) -> float:
    """No subset scores more than a branch for each value would."""
    score = 0.0
    for value in range(n):
        weight = squares = 0
        for cell in range(values.starts[value], values.starts[value + 1]):
            part = values.counts[cell] * node.weights[values.classes[cell]]
            weight, squares = weight + part, squares + part * part
        score += squares / weight
    return score - (n - 2) * node.penalty.per_value


@step
def _move_value(node: Node, cursor: Cursor, values: Values, value: int, sign: int) -> Cursor:
    for cell in range(values.starts[value], values.starts[value + 1]):
        cursor = move(node, cursor, values.classes[cell], sign * values.counts[cell])
    return cursor


@step
def _try(node: Node, cursor: Cursor, n: int, place: Place, turn: int, best: Split) -> Split:
    least = bar(node, best.score) + (n - 2) * node.penalty.per_value
    if not (reaches(node, cursor, least) and is_allowed(node, cursor)):
        return best
    here = Place(place.column, place.cut + turn, 0, place.source)
    return better(node, best, split_at(node, cursor, True, n - 2, here))


@step
def _try_every_subset(node: Node, values: Values, n: int, place: Place, best: Split) -> Split:
    """Go through the subsets without the last value in Gray code, which moves one value a turn."""
    cursor = start()
    for turn in range(1, 1 << (n - 1)):
        value = lowest_bit(turn)
        sign = 1 if (turn ^ (turn >> 1)) >> value & 1 else -1
        cursor = _move_value(node, cursor, values, value, sign)
        best = _try(node, cursor, n, place, turn, best)
    rewind(node)
    if best.place.column == place.column:
        for value in range(n):
            values.shares[value] = (best.place.cut ^ (best.place.cut >> 1)) >> value & 1
        _keep_smaller_side(values, n, node.rows)
    return best


@step
def _next_heaviest(node: Node, previous: int) -> int:
    """The class after `previous`, or the first after -1, by falling weight and then by number."""
    found = -1
    for i in range(node.n_present):
        c = node.present[i]
        is_after = previous < 0 or (-node.totals[c], c) > (-node.totals[previous], previous)
        if is_after and (found < 0 or node.totals[c] > node.totals[found]):
            found = c
    return found


@step
def _order_by_share(values: Values, n: int, pivot: int) -> None:
    """With two classes, the best subset is a prefix of this order (Breiman and others, 1984)."""
    n_without, n_with = 0, 0
    for value in range(n):
        rows = hits = 0
        for cell in range(values.starts[value], values.starts[value + 1]):
            rows += values.counts[cell]
            hits += values.counts[cell] * (values.classes[cell] == pivot)
        values.order[n_without] = values.sorted[n_with] = value
        values.shares[n_with] = np.float64(hits / rows).view(np.int64)
        n_without, n_with = n_without + (hits == 0), n_with + (hits > 0)
    sort_pairs(values.shares, values.sorted, n_with)
    for i in range(n_with):
        values.order[n_without + i] = values.sorted[i]


@subkernel
def _try_prefixes(
    node: Node, values: Values, n: int, longest: int, place: Place, best: Split
) -> Split:
    cursor = start()
    for turn in range(longest):
        cursor = _move_value(node, cursor, values, values.order[turn], 1)
        best = _try(node, cursor, n, place, turn, best)
    rewind(node)
    if best.place.column == place.column and best.place.cut >= place.cut:
        for turn in range(n):
            values.shares[values.order[turn]] = turn <= best.place.cut - place.cut
        _keep_smaller_side(values, n, node.rows)
    return best


@subkernel
def _keep_smaller_side(values: Values, n: int, rows: int) -> None:
    """Of the two sides that `shares` flags, choose the one with fewer rows, or the first value.

    So a value that the node never saw, being outside the subset, follows the larger child.
    """
    side, rows_with_first = values.shares[0], 0
    for value in range(n):
        for cell in range(values.starts[value], values.starts[value + 1]):
            rows_with_first += values.counts[cell] * (values.shares[value] == side)
    side ^= 2 * rows_with_first > rows
    size = 0
    for value in range(n):
        if values.shares[value] == side:
            size += 1
            values.chosen[size] = values.code[value]
    values.chosen[0] = size
