"""Which vectors go where. A candidate is a prefix and its commonest item, which a lane holds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.bitvector.ops import PIECE_BITS, TILE_BASKETS
from orebody.fpga.words import Words, basket_ends, values_of

MOST_PREFIXES = 2048
"""In one round, to bound the host's memory."""


class Group(NamedTuple):
    """The candidates whose commonest items are in the lanes together, or some of them."""

    items: Ints  # by lane; none if the group before left them there
    prefixes: Ints  # one to a row
    n_read: Longs  # by prefix: the lanes up to the last that it is a candidate with
    candidates: Longs
    owners: Longs  # by candidate: its prefix
    lanes: Longs  # by candidate


class Round(NamedTuple):
    """A group in one tile. A row of `stored` or `sent` is a vector's pieces."""

    group: Group
    stored: Ints
    sent: Ints


def rounds_of(baskets: Words, sets: Ints, n_lanes: int) -> Iterator[Round]:
    """Rounds in which each candidate meets each tile once."""
    groups = list(_groups_of(sets, n_lanes))
    for vectors in _tiles_of(baskets):
        for group in groups:
            sent = vectors[group.prefixes[:, 0]]
            for items in group.prefixes.T[1:]:
                sent &= vectors[items]
            yield Round(group, vectors[group.items], sent)


def _groups_of(sets: Ints, n_lanes: int) -> Iterator[Group]:
    items, numbers = np.unique(sets[:, 0], return_inverse=True)
    loads, lanes = np.divmod(numbers, n_lanes)
    order = np.argsort(loads, kind="stable")
    for load, members in enumerate(np.split(order, np.cumsum(np.bincount(loads))[:-1])):
        prefixes, held = sets[members, 1:], items[load * n_lanes :][:n_lanes]
        is_first = np.append(True, (prefixes[1:] != prefixes[:-1]).any(axis=1))
        starts = np.flatnonzero(is_first)[MOST_PREFIXES::MOST_PREFIXES]
        for chosen, begins in zip(
            np.split(members, starts), np.split(is_first, starts), strict=True
        ):
            n_read = np.maximum.reduceat(lanes[chosen], np.flatnonzero(begins)) + 1
            owners = np.cumsum(begins) - 1
            yield Group(held, sets[chosen[begins], 1:], n_read, chosen, owners, lanes[chosen])
            held = held[:0]


def _tiles_of(baskets: Words) -> Iterator[Ints]:
    """For each run of baskets that a lane holds, every item's bit vector. Padding is zero."""
    items, starts = values_of(baskets), np.append(0, basket_ends(baskets))
    n_items = items.max() + 1
    for first in range(0, len(starts) - 1, TILE_BASKETS):
        bounds = starts[first : first + TILE_BASKETS + 1]
        addresses, bits = np.divmod(np.arange(len(bounds) - 1, dtype=np.int32), PIECE_BITS)
        vectors, lengths = np.zeros((n_items, addresses[-1] + 1), np.int32), np.diff(bounds)
        places = items[bounds[0] : bounds[-1]], np.repeat(addresses, lengths)
        np.add.at(vectors, places, np.repeat(1 << bits, lengths))
        yield vectors
