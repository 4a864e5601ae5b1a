"""The rules of two items, and the graph of the pairs that longer rules can hold."""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.data.rows import Rows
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
from orebody.runtime.unsafe import Pointer, first

ITEM, PARTNER, TOGETHER = range(3)
"""The columns of a table of pairs."""

_WIPED_AT_ONCE = 32


class Tallies(NamedTuple):
    """One thread's memory."""

    counts: Ints  # by item; zero between items
    partners: Ints  # those whose counts are high enough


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
        n_partners, total = _tally(index, item, bar.least, tallies)
        for j in range(n_partners):
            partner = int64(tallies.partners[j])
            together = int64(tallies.counts[partner])
            _judge(index, item, partner, together, level, bar, rules)
            if not level.is_last:
                row = new_row(pairs)
                row[ITEM], row[PARTNER], row[TOGETHER] = item, partner, together
        _clear(index, item, total, first(tallies.counts))


@kernel
def judge_pairs(index: Index, pairs: Longs, level: Level, bar: Bar, rules: Found) -> None:
    """The same for pairs that have been counted elsewhere."""
    for row in range(len(pairs)):
        item, partner, together = pairs[row, ITEM], pairs[row, PARTNER], pairs[row, TOGETHER]
        _judge(index, item, partner, together, level, bar, rules)


@step
def _tally(index: Index, item: int, least: int, tallies: Tallies) -> tuple[int, int]:
    """Count the commoner items of an item's baskets. Say how many reach `least`, and the sum."""
    counts, partners, n_partners, total = first(tallies.counts), first(tallies.partners), 0, 0
    for place in range(index.holders.starts[item], index.holders.starts[item + 1]):
        row, j = row_at(index, place), 0
        while row[j] < item:
            partner = row[j]
            counts[partner] += 1
            if counts[partner] == least:
                partners[n_partners] = partner
                n_partners += 1
            j += 1
        total += j
    return n_partners, total


@step
def _clear(index: Index, item: int, total: int, counts: Pointer) -> None:
    """Wiping every counter each time would be quadratic in the number of items."""
    if item <= _WIPED_AT_ONCE * total:
        for partner in range(item):
            counts[partner] = 0
        return
    for place in range(index.holders.starts[item], index.holders.starts[item + 1]):
        row, j = row_at(index, place), 0
        while row[j] < item:
            counts[row[j]] = 0
            j += 1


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
