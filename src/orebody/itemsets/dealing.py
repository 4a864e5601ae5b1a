"""Copying chosen rows, and dealing rows out by chance."""

from itertools import pairwise

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.rows import Rows
from orebody.itemsets.database import scrambled
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first


def gather(codes: Ints, begins: Longs, ends: Longs, ranks: Ints, n_items: int) -> Rows:
    """Rows of the ranks of checked stretches of codes, less those that are not below `n_items`."""
    room = Rows(np.zeros(len(begins) + 1, np.int64), np.empty(ends.sum() - begins.sum(), np.int32))
    _copy_ranks(codes, begins, ends, ranks, n_items, room)
    return Rows(room.starts, room.codes[: room.starts[-1]])


@kernel
def _copy_ranks(
    codes: Ints, begins: Longs, ends: Longs, ranks: Ints, n_items: int, target: Rows
) -> None:
    items, size = first(target.codes), 0
    for row in range(len(begins)):
        for j in range(first(begins)[row], first(ends)[row]):
            rank = items[size] = first(ranks)[first(codes)[j]]
            size += rank < n_items
        first(target.starts)[row + 1] = size


def ranked(rows: Rows, chosen: Longs, ranks: Ints, n_items: int) -> Rows:
    """Some rows, in any order and any number of times, with ranks in place of their codes."""
    return gather(
        rows.codes, rows.starts.take(chosen), rows.starts[1:].take(chosen), ranks, n_items
    )


def hands(n_rows: int, n_hands: int, n_wanted: int | None = None) -> list[Longs]:
    """The rows of the first hands of a deal. Each run of `n_hands` rows gives one to each."""
    n_rounds = -(-n_rows // n_hands)
    turns, offsets = scrambled(n_rounds) % n_hands, np.arange(n_rounds) * n_hands
    dealt = (offsets + (turns + hand) % n_hands for hand in range(n_wanted or n_hands))
    return [rows[: len(rows) - int(rows[-1:].sum() >= n_rows)] for rows in dealt]


def deal(rows: Rows, n_hands: int, ranks: Ints, n_items: int) -> list[Rows]:
    """Hands of ranked rows, of nearly equal size, that are each a sample of the whole."""
    chosen = hands(rows.n_rows, n_hands)
    dealt = ranked(rows, np.concatenate(chosen), ranks, n_items)
    bounds = np.cumsum([0, *map(len, chosen)]).tolist()
    return [dealt.run(start, stop) for start, stop in pairwise(bounds)]


def rows_holding(rows: Rows, codes: tuple[int, ...]) -> Rows:
    """The rows that hold all of some distinct items."""
    places = np.flatnonzero(np.isin(rows.codes, codes, kind="table"))
    owners = np.searchsorted(rows.starts, places, side="right") - 1
    chosen, sizes = np.bincount(owners, minlength=rows.n_rows) == len(codes), np.diff(rows.starts)
    entries = rows.codes[rows.starts[0] : rows.starts[-1]][np.repeat(chosen, sizes)]
    return Rows(np.concatenate([[0], np.cumsum(sizes[chosen])]), entries)
