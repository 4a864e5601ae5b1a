"""The items that rules recommend for baskets.

An *offer* is one item of one rule's consequent. Offers are numbered from the best, so comparing
two is comparing two integers, and a basket gets its lowest offers of distinct items.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Floats, Ints, Longs
from orebody.data.ordering import stable_order
from orebody.data.rows import Rows, stacked
from orebody.itemsets.family import Family
from orebody.itemsets.prefix_trees import spell
from orebody.itemsets.query import check_room
from orebody.rules.generation import RuleArrays
from orebody.rules.subsets import HELD, WORST, Holder, SetTree, push_children, set_tree
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first

_STEPS_AN_ITEM = 50
RECOMMENDATION_BYTES = 16


class Offers(NamedTuple):
    """Antecedents as a tree, with what each node offers. Items are ranks."""

    tree: SetTree
    by_node: Rows  # rising offers, one for each item
    items: Ints  # by offer
    rules: Ints  # by offer
    n_ranks: int
    n_offered: int  # distinct items


class _Scratch(NamedTuple):
    states: Ints  # by rank: HELD, the offer that recommends it so far, or WORST
    held: Ints
    stack: Ints


def offers_of(family: Family, rules: RuleArrays, keys: Floats) -> Offers:
    """Offers go by rising key, then by label, then by the shorter and the more frequent rule."""
    sides, side_of = np.unique(rules.antecedents, return_inverse=True)
    antecedents, consequents = spell(family.tree, sides), spell(family.tree, rules.consequents)
    owners = np.repeat(np.arange(len(keys), dtype=np.int32), np.diff(consequents.starts))
    order = stable_order(-rules.counts[owners])
    sizes = np.diff(antecedents.starts)[side_of]
    for key in (sizes[owners], family.codes[consequents.codes], keys[owners]):
        order = order[stable_order(key[order])]
    # Of one antecedent's offers of an item, only the best can matter.
    pairs = side_of[owners[order]] << 32 | consequents.codes[order]
    order = order[np.sort(np.unique(pairs, return_index=True)[1])]
    owners, items = owners[order], consequents.codes[order]
    best = np.unique(side_of[owners], return_index=True)[1].astype(np.int32)
    tree, nodes = set_tree(antecedents, best)
    offering = nodes[side_of[owners]]
    starts = np.append(0, np.cumsum(np.bincount(offering, minlength=len(tree.own))))
    by_node = Rows(starts, stable_order(offering))
    return Offers(tree, by_node, items, owners, len(family.codes), len(np.unique(items)))


def recommend(offers: Offers, baskets: Rows, ranks: Ints, most: int, job: Job) -> Rows:
    """Each basket's best offers, from the best. `ranks` gives each code's, or -1."""
    most, n_found = max(min(most, offers.n_offered), 1), []

    def recommend_piece(start: int, stop: int) -> Rows:
        piece = Rows(baskets.starts[start : stop + 1], baskets.codes)
        scratch = _Scratch(
            np.full(offers.n_ranks, WORST, np.int32),
            np.empty(offers.n_ranks + 1, np.int32),
            np.empty(len(offers.tree.own) + 1, np.int32),
        )
        out = Rows(np.zeros(stop - start + 1, np.int64), np.empty((stop - start) * most, np.int32))
        _recommend(offers, piece, ranks, most, scratch, out, job.flag)
        n_found.append(int(out.starts[-1]))
        check_room(sum(n_found), job.resources, RECOMMENDATION_BYTES, "recommendations")
        return Rows(out.starts, out.codes[: out.starts[-1]].copy())

    steps = _STEPS_AN_ITEM * len(baskets.codes) + 4 * most * baskets.n_rows
    return stacked(job.map_range(recommend_piece, baskets.n_rows, steps=steps))


@kernel
def _recommend(
    offers: Offers, baskets: Rows, ranks: Ints, most: int, scratch: _Scratch, out: Rows, flag: Longs
) -> None:
    states, held = first(scratch.states), first(scratch.held)
    for row in range(len(out.starts) - 1):
        if should_stop(flag):
            return
        n_held = 0
        for j in range(baskets.starts[row], baskets.starts[row + 1]):
            rank = first(ranks)[first(baskets.codes)[j]]
            if rank >= 0:
                states[rank], held[n_held] = HELD, rank
                n_held += 1
        chosen = at(first(out.codes), out.starts[row])
        n_chosen = _choose(offers, Holder(held, n_held, states), first(scratch.stack), chosen, most)
        out.starts[row + 1] = out.starts[row] + n_chosen
        for j in range(n_held):
            states[held[j]] = WORST
        for j in range(n_chosen):
            states[first(offers.items)[chosen[j]]] = WORST
    advance(flag, len(out.starts) - 1)


@step
def _choose(offers: Offers, basket: Holder, stack: Pointer, chosen: Pointer, most: int) -> int:
    """Visit the antecedents that a basket holds. Once `most` are chosen, the last is a cut-off."""
    starts, items = first(offers.by_node.starts), first(offers.items)
    n_chosen, cut_off, height, stack[0] = int64(0), int64(WORST), int64(1), 0
    while height:
        node = int64(stack[height - 1])
        for j in range(starts[node], starts[node + 1]):
            offer = int64(first(offers.by_node.codes)[j])
            if offer >= cut_off:
                break
            if offer < basket.marks[items[offer]]:
                n_chosen = _admit(offer, items, basket.marks, chosen, n_chosen, most)
                cut_off = int64(chosen[most - 1] if n_chosen == most else WORST)
        height = push_children(offers.tree, node, basket, cut_off, stack, height - 1)
    return int(n_chosen)


@step
def _admit(
    offer: int, items: Pointer, states: Pointer, chosen: Pointer, n_chosen: int, most: int
) -> int:
    """Put an offer in its place. Its item's worse offer leaves or, with no room, the worst."""
    leaving, place = states[items[offer]], n_chosen - 1
    if leaving != WORST:
        while chosen[place] != leaving:
            place -= 1
    elif n_chosen == most:
        states[items[chosen[place]]] = WORST
    else:
        place, n_chosen = n_chosen, n_chosen + 1
    while place and chosen[place - 1] > offer:
        chosen[place] = chosen[place - 1]
        place -= 1
    chosen[place] = states[items[offer]] = offer
    return n_chosen
