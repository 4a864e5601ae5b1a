"""The rules of three items.

A triple is counted once, in the baskets of its rarest item, the *anchor*: each of the anchor's
partners gets a bitmap over just those. The graph holds every other count that its rules need.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.rules.best.answers import ask, is_asking, is_full
from orebody.rules.best.index import Index, aligned_words, row_at, width_for
from orebody.rules.best.pairs import Graph
from orebody.rules.best.soundness import Bar, Found, Level, add_rule, is_significant, score_of
from orebody.rules.contingency import Table
from orebody.runtime.flag import should_stop
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first, load
from orebody.runtime.vectors import WORD_LANES, add, bit_and, filled, lane_sum, popcounts


class Scratch(NamedTuple):
    """Between anchors, `slots` and `together` are zero. Slot 0 takes the bits of other items."""

    slots: Ints  # by item: which bitmap is its
    together: Ints  # by item: its count with the anchor
    words: Longs


class _Corner(NamedTuple):
    """An item of a triple, and the count of the other two."""

    item: int
    opposite: int


def scratch_for(index: Index, graph: Graph, anchors: Longs) -> Scratch:
    n_slots = graph.partners.starts[anchors + 1] - graph.partners.starts[anchors] + 1
    n_words = int((n_slots * (index.counts[anchors] // 64 + WORD_LANES)).max())
    n_words = 0 if index.answers.bits else n_words
    slots, together = np.zeros((2, len(index.counts)), np.int32)
    return Scratch(slots, together, aligned_words(n_words))


@kernel
def search_triples(
    index: Index,
    graph: Graph,
    anchors: Longs,
    level: Level,
    bar: Bar,
    scratch: Scratch,
    rules: Found,
    flag: Longs,
) -> None:
    """Judge every triangle of the graph whose rarest item is one of the anchors."""
    partners = first(graph.partners.codes)
    for anchor in anchors:
        start, stop = graph.partners.starts[anchor], graph.partners.starts[anchor + 1]
        n_slots, width = 1, width_for(index.counts[anchor])
        for j in range(start, stop):
            if graph.counts[j] >= bar.least:
                scratch.slots[partners[j]], scratch.together[partners[j]] = n_slots, graph.counts[j]
                n_slots += 1
        if n_slots > 2:
            if not is_asking(index.answers):
                _fill_bitmaps(index, anchor, n_slots, width, scratch)
            for j in range(start, stop):
                if should_stop(flag) or is_full(index.answers):
                    return
                if scratch.slots[partners[j]]:
                    _close(index, graph, anchor, int64(partners[j]), level, bar, scratch, rules)
        for j in range(start, stop):
            scratch.slots[partners[j]] = scratch.together[partners[j]] = 0


@step
def _fill_bitmaps(index: Index, anchor: int, n_slots: int, width: int, scratch: Scratch) -> None:
    slots, words = first(scratch.slots), first(scratch.words)
    for w in range(n_slots * width):
        words[w] = 0
    for bit in range(index.counts[anchor]):
        row, j = row_at(index, index.holders.starts[anchor] + bit), 0
        while row[j] < anchor:
            words[slots[row[j]] * width + (bit >> 6)] |= 1 << (bit & 63)
            j += 1


@step
def _close(
    index: Index,
    graph: Graph,
    anchor: int,
    second: int,
    level: Level,
    bar: Bar,
    scratch: Scratch,
    rules: Found,
) -> None:
    """Judge the triples that add a commoner item to the anchor and one of its partners."""
    slots, together, needs = first(scratch.slots), first(scratch.together), first(bar.needs)
    words, width = first(scratch.words), width_for(index.counts[anchor])
    for j in range(graph.partners.starts[second], graph.partners.starts[second + 1]):
        third = int64(first(graph.partners.codes)[j])
        a = _Corner(anchor, int64(first(graph.counts)[j]))
        b, c = _Corner(second, int64(together[third])), _Corner(third, int64(together[second]))
        need = min(needs[anchor], needs[second], needs[third])
        if min(a.opposite, b.opposite, c.opposite) < need:
            continue
        if is_asking(index.answers):
            words[0], words[1] = third, second
            both = ask(index.answers, words, int64(2), anchor)
        else:
            one, other = at(words, slots[second] * width), at(words, slots[third] * width)
            both = _overlap(one, other, width)
        if both >= need:
            for _ in range(3):
                _judge(index, a, b, c, both, level, bar, rules)
                a, b, c = b, c, a


@step
def _overlap(one: Pointer, other: Pointer, width: int) -> int:
    total = filled(int64, 0)
    for w in range(0, width, WORD_LANES):
        total = add(total, popcounts(bit_and(load(at(one, w)), load(at(other, w)))))
    return int(lane_sum(total))


@step
def _judge(
    index: Index, p: _Corner, q: _Corner, y: _Corner, both: int, level: Level, bar: Bar, out: Found
) -> None:
    """Add {p, q} => y if it is sound."""
    counts, may_lead = first(index.counts), level.may_lead
    table = Table(both, y.opposite, counts[y.item], index.n_baskets)
    if (
        both >= first(bar.needs)[y.item]
        and is_significant(Table(both, table.x, q.opposite, counts[p.item]), level)
        and is_significant(Table(both, table.x, p.opposite, counts[q.item]), level)
        and both * table.n > table.x * table.y
        and may_lead[p.item]
        and may_lead[q.item]
    ):
        score = score_of(table)
        if score >= bar.score or not level.is_last:
            antecedent = add_rule(out, score, table, y.item)
            antecedent[0], antecedent[1] = p.item, q.item
