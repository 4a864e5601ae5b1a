"""Two ways to walk rows down a tree. Values come as floats: NaN if missing, codes for labels.

In a bushy tree the processor cannot guess a row's turns, so many rows step together without
branching. In a chainlike one most rows go the same way, so each runs alone along the likely path.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Floats, Ints, Longs
from orebody.data.tree import LEAF, Nodes
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import at, first, pointer, pointers, prefetch
from orebody.trees.cells import count_below

FLOCK = 64
"""This many rows take each step together, so that their loads overlap."""

STEPS_BETWEEN_COUNTS = 4

CHAINLIKE = 12
"""A tree is chainlike if rows take this many steps for each that leaves the likely path."""

LEFT, RIGHT, IF_MISSING, COLUMN, N_LINKS = range(5)


class Routes(NamedTuple):
    """A tree's nodes, each followed by its likelier child. A leaf leads back to itself."""

    links: Ints
    """[stop, link]. A subset test's column is complemented (~)."""
    column: Ints
    threshold: Floats
    likely: Floats
    """[stop, 2]: values strictly between these go on to the next stop. NaN for none."""
    node: Ints
    """The number that each stop has in the tree."""
    members: Longs
    """A subset's codes below 64, as bits."""
    subset_starts: Longs
    subset_codes: Ints


def is_chainlike(nodes: Nodes, rows: Longs) -> bool:
    tests = np.flatnonzero(nodes.column != LEAF)
    turns = rows[0] + np.minimum(rows[tests + 1], rows[nodes.end[tests + 1]]).sum()
    return bool(rows[tests].sum() > CHAINLIKE * turns)


def lay_routes(nodes: Nodes, rows: Longs, is_category: Sequence[bool]) -> Routes:
    n, tests = len(rows), np.flatnonzero(nodes.column != LEAF)
    stop, node = np.zeros((2, n), np.int32)
    _number_stops(nodes.end, rows, stop)
    node[stop] = np.arange(n)
    own, left, right = stop[tests], stop[tests + 1], stop[nodes.end[tests + 1]]
    column, threshold = nodes.column[tests], nodes.threshold[tests]
    is_subset = np.array(is_category, bool)[column]

    links, likely = np.zeros((n, N_LINKS), np.int32), np.full((n, 2), np.nan)
    links[:, :COLUMN] = np.arange(n)[:, None]
    if_missing = np.where(nodes.missing_left[tests], left, right)
    links[own] = np.c_[left, right, if_missing, np.where(is_subset, ~column, column)]
    goes_left, goes_right = (left < right) & ~is_subset, (right < left) & ~is_subset
    likely[own[goes_left]], likely[own[goes_right]] = -np.inf, np.inf
    likely[own[goes_left], 1] = threshold[goes_left]
    likely[own[goes_right], 0] = threshold[goes_right]

    members, codes = np.zeros(n, np.int64), nodes.subset_codes.astype(np.int64)
    owners = np.repeat(stop, np.diff(nodes.subset_starts))
    np.bitwise_or.at(members, owners[codes < 64], 1 << codes[codes < 64])
    subsets = members, nodes.subset_starts, nodes.subset_codes
    return Routes(links, nodes.column[node].clip(0), nodes.threshold[node], likely, node, *subsets)


@kernel
def _number_stops(end: Ints, rows: Longs, stop: Ints) -> None:
    for node in range(len(end)):
        if end[node] > node + 1:
            left, right = node + 1, int(end[node + 1])
            likely, other = (left, right) if rows[left] >= rows[right] else (right, left)
            stop[likely], stop[other] = stop[node] + 1, stop[node] + 1 + end[likely] - likely


@kernel
def walk_together(
    routes: Routes, like: Floats, places: Longs, begin: int, end: int, leaves: Ints, scratch: Longs
) -> None:
    """Find some rows' leaves. `places` has each column's address and stride, `like` their type.

    Rows that have arrived make room for new ones every few steps, so the flock stays full.
    """
    routes, rows, stops, n = pointers(routes), first(scratch), at(first(scratch), FLOCK), 0
    while n or begin < end:
        while n < FLOCK and begin < end:
            rows[n], stops[n] = begin, 0
            n, begin = n + 1, begin + 1
        for _ in range(STEPS_BETWEEN_COUNTS):
            for i in range(n):
                stops[i] = _next_stop(routes, like, first(places), rows[i], stops[i])
        n_walking = 0
        for i in range(n):
            row, stop = rows[i], stops[i]
            first(leaves)[row], rows[n_walking], stops[n_walking] = routes.node[stop], row, stop
            n_walking += not _is_leaf(routes, stop)
        n = n_walking


@kernel
def walk_alone(
    routes: Routes, like: Floats, places: Longs, begin: int, end: int, leaves: Ints
) -> None:
    """As `walk_together`."""
    routes = pointers(routes)
    for row in range(begin, end):
        stop = 0
        while not _is_leaf(routes, stop):
            while _goes_on(routes, like, first(places), row, stop):
                stop += 1
            stop = _next_stop(routes, like, first(places), row, stop)
        leaves[row] = routes.node[stop]


@step
def _goes_on(routes: Routes, like: Floats, places: Longs, row: int, stop: int) -> bool:
    """Whether a row surely takes the likely way. The next row's value is fetched meanwhile."""
    place = at(places, 2 * routes.column[stop])
    cell = pointer(place[0] + row * place[1], like.dtype)
    prefetch(pointer(place[0] + row * place[1] + place[1], like.dtype))
    return bool(routes.likely[2 * stop] < cell[0] < routes.likely[2 * stop + 1])


@step
def _is_leaf(routes: Routes, stop: int) -> bool:
    return bool(routes.links[stop * N_LINKS + LEFT] == stop)


@step
def _value(like: Floats, places: Longs, row: int, column: int) -> float:
    return float(pointer(places[2 * column] + row * places[2 * column + 1], like.dtype)[0])


@step
def _next_stop(routes: Routes, like: Floats, places: Longs, row: int, stop: int) -> int:
    links = at(routes.links, stop * N_LINKS)
    if links[COLUMN] >= 0:
        value = _value(like, places, row, links[COLUMN])
        return int(links[(value >= routes.threshold[stop]) + IF_MISSING * (value != value)])
    value = _value(like, places, row, ~links[COLUMN])
    if 0 <= value < 64 and value == int(value):
        return int(links[~routes.members[stop] >> int(value) & 1])
    return int(links[IF_MISSING if value != value else 1 - _is_member(routes, stop, value)])


@subkernel
def _is_member(routes: Routes, stop: int, value: float) -> bool:
    starts = at(routes.subset_starts, routes.node[stop])
    codes, n = at(routes.subset_codes, starts[0]), starts[1] - starts[0]
    place = count_below(codes, n, value)
    return bool(place < n and codes[place] == value)
