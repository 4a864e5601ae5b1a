"""The rules of two items, and the graph of the pairs that longer rules can hold."""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.data.baskets import Rows
from orebody.rules.best.index import Index, row_at
from orebody.rules.best.soundness import (
    Bar,
    Found,
    Level,
    add_rule,
    is_significant,
    new_row,
    score_of,
)
from orebody.rules.contingency import Table
from orebody.runtime.flag import should_stop
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import first

ITEM, PARTNER, TOGETHER = range(3)
"""The columns of a table of pairs."""


class Tallies(NamedTuple):
    """One thread's memory."""

    counts: Ints  # by item; zero between items
    partners: Ints  # those whose counts are not zero


class Graph(NamedTuple):
    """Each item's partners in rising order, and the count of each such pair."""

    partners: Rows
    counts: Ints


def graph_of(pairs: Longs, n_items: int, *, both_ways: bool = False) -> Graph:
    """An item's partners are the commoner items of its pairs, or with `both_ways` all."""
    if both_ways:
        pairs = np.concatenate([pairs, pairs[:, [PARTNER, ITEM, TOGETHER]]])
    order = np.argsort(pairs[:, ITEM] << 32 | pairs[:, PARTNER])
    items, partners, counts = (column[order].astype(np.int32) for column in pairs.T)
    return Graph(Rows(np.searchsorted(items, np.arange(n_items + 1)), partners), counts)


@kernel
def search_pairs(
    index: Index,
    items: Longs,
    level: Level,
    bar: Bar,
    tallies: Tallies,
    rules: Found,
    pairs: Found,
    flag: Longs,
) -> None:
    """Pair each item with all commoner ones."""
    for item in items:
        if index.counts[item] < bar.least or should_stop(flag):
            return
        for j in range(_tally(index, item, tallies)):
            partner = int64(tallies.partners[j])
            together, tallies.counts[partner] = int64(tallies.counts[partner]), 0
            if together < bar.least:
                continue
            _judge(index, item, partner, together, level, bar, rules)
            if not level.is_last:
                row = new_row(pairs)
                row[ITEM], row[PARTNER], row[TOGETHER] = item, partner, together


@step
def _tally(index: Index, item: int, tallies: Tallies) -> int:
    """Count the commoner items of an item's baskets, and say how many distinct ones there are."""
    counts, partners, n_partners = first(tallies.counts), first(tallies.partners), 0
    for place in range(index.holders.starts[item], index.holders.starts[item + 1]):
        row, j = row_at(index, place), 0
        while row[j] < item:
            partner = row[j]
            if not counts[partner]:
                partners[n_partners] = partner
                n_partners += 1
            counts[partner] += 1
            j += 1
    return n_partners


@step
def _judge(
    index: Index, item: int, partner: int, together: int, level: Level, bar: Bar, rules: Found
) -> None:
    for x, y in ((item, partner), (partner, item)):
        table = Table(together, index.counts[x], index.counts[y], index.n_baskets)
        if together >= bar.needs[y] and level.may_lead[x] and is_significant(table, level):
            score = score_of(table)
            if score >= bar.score:
                add_rule(rules, score, table, y)[0] = x
