"""The rules of four items or more. Each adds one item to the antecedent of a sound *seed*."""

from typing import NamedTuple

from numba import int64

from orebody.data.arrays import Longs
from orebody.rules.best.answers import UNKNOWN, is_full
from orebody.rules.best.index import Bitmaps, Index, count_with_and_without
from orebody.rules.best.pairs import Graph
from orebody.rules.best.soundness import (
    BOTH,
    X_COUNT,
    Bar,
    Found,
    Level,
    X,
    Y,
    add_rule,
    is_significant,
    score_of,
)
from orebody.rules.contingency import Table, excess
from orebody.rules.subsets import place_of
from orebody.runtime.flag import should_stop
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first


class Counter(NamedTuple):
    """All that counts itemsets. The graph goes both ways."""

    baskets: Index
    bitmaps: Bitmaps
    graph: Graph


@kernel
def extend(
    counter: Counter, seeds: Longs, level: Level, bar: Bar, items: Longs, rules: Found, flag: Longs
) -> None:
    """Try each partner of each seed's consequent. `items` has room for two antecedents."""
    graph, size = counter.graph, seeds.shape[1] - X + 1
    for row in range(len(seeds)):
        seed = at(first(seeds), row * seeds.shape[1])
        y, need = seed[Y], bar.needs[seed[Y]]
        if seed[BOTH] < need:
            continue
        for j in range(size - 1):
            items[j] = seed[X + j]
        for j in range(graph.partners.starts[y], graph.partners.starts[y + 1]):
            if should_stop(flag) or is_full(counter.baskets.answers):
                return
            added = items[size - 1] = int64(graph.partners.codes[j])
            if (
                graph.counts[j] >= need
                and level.may_lead[added]
                and _joins_all(graph, added, first(items), size - 1, need)
            ):
                _judge(counter, seed, first(items), size, level, bar, rules)


@step
def _joins_all(graph: Graph, added: int, items: Pointer, size: int, need: int) -> bool:
    """Whether an item is often enough with each of some. It is no partner of itself."""
    for j in range(size):
        place = place_of(graph.partners, added, items[j])
        if place < 0 or first(graph.counts)[place] < need:
            return False
    return True


@step
def _judge(
    counter: Counter, seed: Pointer, items: Pointer, size: int, level: Level, bar: Bar, out: Found
) -> None:
    """Add the rule from `items` to the seed's consequent if it is sound."""
    index, y = counter.baskets, seed[Y]
    both, x = count_with_and_without(index, counter.bitmaps, items, size, y)
    table = Table(both, x, index.counts[y], index.n_baskets)
    if both < bar.needs[y] or both * seed[X_COUNT] <= seed[BOTH] * x:
        return
    score = score_of(table)
    if (
        (score >= bar.score or not level.is_last)
        and is_significant(Table(both, x, seed[BOTH], seed[X_COUNT]), level)
        and _beats_other_subsets(counter, table, items, size, y, level)
    ):
        antecedent = add_rule(out, score, table, y)
        for j in range(size):
            antecedent[j] = items[j]


@step
def _beats_other_subsets(
    counter: Counter, table: Table, items: Pointer, size: int, y: int, level: Level
) -> bool:
    """Compare a rule with the subsets that hold its last item. The seed has beaten the rest."""
    subset, are_known = at(items, size), True
    subset[0] = items[size - 1]
    for chosen in range((1 << size - 1) - 2, -1, -1):
        n_items = 1
        for j in range(size - 1):
            subset[n_items] = items[j]
            n_items += chosen >> j & 1
        both, x = count_with_and_without(counter.baskets, counter.bitmaps, subset, n_items, y)
        within = Table(table.both, table.x, both, x)
        if both == UNKNOWN:
            are_known = False  # Go on, so that one pass answers for all the subsets.
        elif excess(within) <= 0 or (n_items == size - 1 and not is_significant(within, level)):
            return False
    return are_known
