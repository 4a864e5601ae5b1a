"""Two ways to walk rows down a tree. Values come as floats: NaN if missing, codes for labels.

In a bushy tree the processor cannot guess a row's turns, so many rows step together without
branching. In a chainlike one most rows go the same way, so each runs alone along the likely path.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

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

_ROUNDER = 1.5 * 2**52
"""Adding this to a small whole number puts it in the float's lowest bits."""


class Routes(NamedTuple):
    """A tree's nodes as *stops*, each followed by its likelier child. A leaf leads to itself."""

    links: Ints
    """[stop, link]"""
    threshold: Floats
    """For a subset, minus infinity: a value goes right unless it is a member."""
    likely: Floats
    """[stop, 2]: a value goes on to the next stop if, times the first, it is below the second."""
    node: Ints
    """The number that each stop has in the tree."""


class Subsets(NamedTuple):
    members: Longs
    """For each stop, its codes below 63 as bits; negative if it has others, to be looked up."""
    starts: Longs
    codes: Ints


class Grid(NamedTuple):
    """Where values lie: a row's is at its column's address, plus the row times the stride."""

    like: Floats
    """An array of their type."""
    addresses: Longs
    stride: int


def steps_and_turns(nodes: Nodes, rows: Longs) -> tuple[float, float]:
    """For a training row, the mean number of tests, and of unlikely outcomes among them."""
    tests = np.flatnonzero(nodes.column != LEAF)
    turns = np.minimum(rows[tests + 1], rows[nodes.end[tests + 1]])
    return rows[tests].sum() / rows[0], turns.sum() / rows[0]


def lay_routes(
    nodes: Nodes, rows: Longs, is_category: Sequence[bool]
) -> tuple[Routes, Subsets | None]:
    """The tree as the walks read it. `rows` has how many training rows reached each node."""
    n, tests = len(rows), np.flatnonzero(nodes.column != LEAF)
    stop, node = np.zeros((2, n), np.int32)
    _number_stops(nodes.end, rows, stop)
    node[stop] = np.arange(n)
    own, left, right = stop[tests], stop[tests + 1], stop[nodes.end[tests + 1]]
    is_subset = np.array(is_category, bool)[nodes.column[tests]]

    links, threshold = np.zeros((n, N_LINKS), np.int32), nodes.threshold[node]
    links[:, :COLUMN], threshold[own[is_subset]] = np.arange(n)[:, None], -np.inf
    if_missing = np.where(nodes.missing_left[tests], left, right)
    links[own] = np.c_[left, right, if_missing, nodes.column[tests]]
    likely = np.full((n, 2), np.nan)
    lefts, rights = own[(left < right) & ~is_subset], own[(right < left) & ~is_subset]
    likely[lefts, 0], likely[lefts, 1] = 1, threshold[lefts]
    likely[rights, 0], likely[rights, 1] = -1, -threshold[rights]

    members, owners = np.zeros(n, np.int64), np.repeat(stop, np.diff(nodes.subset_starts))
    np.bitwise_or.at(members, owners, 1 << nodes.subset_codes.clip(max=63).astype(np.int64))
    subsets = Subsets(members, nodes.subset_starts, nodes.subset_codes)
    return Routes(links, threshold, likely, node), subsets if len(owners) else None


@kernel
def _number_stops(end: Ints, rows: Longs, stop: Ints) -> None:
    for node in range(len(end)):
        if end[node] > node + 1:
            left, right = node + 1, int(end[node + 1])
            likely, other = (left, right) if rows[left] >= rows[right] else (right, left)
            stop[likely], stop[other] = stop[node] + 1, stop[node] + 1 + end[likely] - likely


@kernel
def walk_together(
    routes: Routes, subsets: Any, grid: Grid, begin: int, leaves: Ints, flock: Longs
) -> None:
    """Fill `leaves`, for the rows from `begin` on. `flock` has room for three times FLOCK.

    Rows that have arrived make room for new ones every few steps, so the flock stays full.
    """
    routes, subsets, addresses = pointers(routes), pointers(subsets), first(grid.addresses)
    rows, offsets, stops = first(flock), at(first(flock), FLOCK), at(first(flock), 2 * FLOCK)
    n = started = 0
    while n or started < len(leaves):
        for _ in range(min(FLOCK - n, len(leaves) - started)):
            rows[n], offsets[n], stops[n] = started, (begin + started) * grid.stride, 0
            n, started = n + 1, started + 1
        for _ in range(STEPS_BETWEEN_COUNTS):
            for i in range(n):
                cell = _cell(routes, grid.like, addresses, offsets[i], stops[i])
                stops[i] = _next_stop(routes, subsets, stops[i], cell[0])
        n_walking = 0
        for i in range(n):
            row, stop = rows[i], stops[i]
            first(leaves)[row] = routes.node[stop]
            rows[n_walking], offsets[n_walking], stops[n_walking] = row, offsets[i], stop
            n_walking += not _is_leaf(routes, stop)
        n = n_walking


@kernel
def walk_alone(routes: Routes, subsets: Any, grid: Grid, begin: int, leaves: Ints) -> None:
    """As `walk_together`. The next row's values are fetched along the way."""
    routes, subsets, addresses = pointers(routes), pointers(subsets), first(grid.addresses)
    for row in range(len(leaves)):
        stop, offset = 0, (begin + row) * grid.stride
        while not _is_leaf(routes, stop):
            while True:
                value = _cell(routes, grid.like, addresses, offset, stop)[0]
                prefetch(_cell(routes, grid.like, addresses, offset + grid.stride, stop))
                if not value * routes.likely[2 * stop] < routes.likely[2 * stop + 1]:
                    break
                stop += 1
            stop = _next_stop(routes, subsets, stop, value)
        leaves[row] = routes.node[stop]


@step
def _is_leaf(routes: Routes, stop: int) -> bool:
    return bool(routes.links[stop * N_LINKS + LEFT] == stop)


@step
def _cell(routes: Routes, like: Floats, addresses: Longs, offset: int, stop: int) -> Any:
    return pointer(addresses[routes.links[stop * N_LINKS + COLUMN]] + offset, like.dtype)


@step
def _next_stop(routes: Routes, subsets: Any, stop: int, value: float) -> int:
    link = stop * N_LINKS + (value >= routes.threshold[stop]) + IF_MISSING * (value != value)
    if subsets is not None:
        members = subsets.members[stop]
        if members < 0:
            return int(routes.links[link - _is_member(subsets, routes.node[stop], value)])
        code = int(np.float64(value + _ROUNDER).view(np.int64)) & 63
        link -= members >> code & (value == code)
    return int(routes.links[link])


@subkernel
def _is_member(subsets: Subsets, node: int, value: float) -> bool:
    codes, n = (
        at(subsets.codes, subsets.starts[node]),
        subsets.starts[node + 1] - subsets.starts[node],
    )
    place = count_below(codes, n, value)
    return bool(place < n and codes[place] == value)
