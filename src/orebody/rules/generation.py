"""Rules from itemsets, by Agrawal and Srikant's ap-genrules, depth first.

Moving an item from a rule's antecedent to its consequent never raises its confidence, so a
consequent is only extended by items that made confident rules beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.lattice import ABSENT, Lattice, build_lattice, child
from orebody.itemsets.query import ANY_SIZE, check_results, check_room
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, atomic_add, first, reference

RULE_BYTES = 32
"""A rule takes 12 bytes, and the rest while rules are put in order."""

_REPORT_EVERY = 1 << 16


@dataclass(frozen=True)
class RuleQuery:
    """Which rules are wanted. Items are the codes of the itemsets' labels; None allows all."""

    min_confidence: float = 0.5
    min_lift: float = 0.0
    max_consequent: int = ANY_SIZE
    antecedent: tuple[int, ...] | None = None
    consequent: tuple[int, ...] | None = None
    max_results: int | None = None


class RuleArrays(NamedTuple):
    """Each rule's two sides, as nodes of a tree, and the count of the two together.

    A count below 0 is a *question*: the tree lacks a side of the rule that moving the item
    `~count` from this antecedent to this consequent would make.
    """

    antecedents: Ints
    consequents: Ints
    counts: Ints


class _Criteria(NamedTuple):
    min_confidence: float
    min_lift: float
    max_consequent: int
    may_lead: Bools  # by rank: whether it may be in an antecedent
    may_follow: Bools


class _Piece(NamedTuple):
    """What one thread works with. With no room for rules, it only counts them."""

    lattice: Lattice
    criteria: _Criteria
    rules: RuleArrays
    path: Ints  # the items of the itemset at hand
    n_counted: Longs  # of all threads, roughly
    flag: Longs


class _Rule(NamedTuple):
    antecedent: int
    consequent: int
    n_rows: int
    n_moved: int  # the size of the consequent
    n_barred: int  # the antecedent's items that may not stay there


def generate(
    tree: PrefixTree, sources: Ints, codes: Ints, query: RuleQuery, job: Job
) -> RuleArrays:
    """The rules that split each source node of an ordered tree, in the order of the sources."""
    job.begin("Linking subsets")
    lattice, n_counted = build_lattice(tree, job), np.zeros(1, np.int64)
    sides = query.antecedent, query.consequent
    allowed = (
        np.ones(len(codes), np.bool_) if side is None else np.isin(codes, side) for side in sides
    )
    criteria = _Criteria(query.min_confidence, query.min_lift, query.max_consequent, *allowed)
    longest = int(np.diff(lattice.starts).max())

    def split(start: int, stop: int, rules: RuleArrays, offset: int) -> int:
        piece = _Piece(lattice, criteria, rules, np.empty(longest, np.int32), n_counted, job.flag)
        scratch = np.empty(2 * longest * (min(longest, query.max_consequent) + 1), np.int32)
        return _split_all(piece, sources[start:stop], offset, scratch)

    def check(n_rules: int) -> None:
        check_results(n_rules, query.max_results, "rules")
        check_room(n_rules, job.resources, RULE_BYTES, "rules")

    steps = len(sources) << min(longest, 3 * query.max_consequent + 2, 40)
    n_pieces = max(min(16 * job.threads, len(sources), steps >> 17), 1)
    bounds = [len(sources) * j // n_pieces for j in range(n_pieces + 1)]
    job.begin("Counting rules", len(sources))
    sizes = job.map(
        lambda j: split(bounds[j], bounds[j + 1], _blank_rules(0), 0),
        range(n_pieces),
        steps=steps,
        watch=lambda: check(int(n_counted[0])),
    )
    check(sum(sizes))
    rules, offsets = _blank_rules(sum(sizes)), [0, *np.cumsum(sizes).tolist()]
    job.begin("Listing rules", len(sources))
    job.map(
        lambda j: split(bounds[j], bounds[j + 1], rules, offsets[j]),
        np.flatnonzero(sizes).tolist(),
        steps=steps,
    )
    return rules


def _blank_rules(n_rules: int) -> RuleArrays:
    return RuleArrays(*np.empty((3, n_rules), np.int32))


@kernel
def _split_all(piece: _Piece, sources: Ints, n_rules: int, scratch: Ints) -> int:
    """Write the sources' rules from `n_rules` on, and return where they end."""
    tree, starts, places = piece.lattice.tree, piece.lattice.starts, first(scratch)
    shared = reference(piece)  # Copying it into every call would take longer than the call.
    for j in range(len(sources)):
        if j & 1023 == 1023:
            advance(piece.flag, 1024)
        source = node = int64(sources[j])
        if _is_barren(piece, source):
            continue
        size, n_places, n_barred = starts[source + 1] - starts[source], 0, 0
        for place in range(size - 1, -1, -1):
            piece.path[place], node = first(tree.items)[node], first(tree.parents)[node]
        for place in range(size):
            places[n_places] = place
            n_places += piece.criteria.may_follow[piece.path[place]]
            n_barred += not piece.criteria.may_lead[piece.path[place]]
        whole = _Rule(source, 0, int64(tree.counts[source]), 0, n_barred)
        n_rules = _move_items(shared, whole, places, n_places, at(places, n_places), n_rules)
    return n_rules


@step
def _is_barren(piece: _Piece, source: int) -> bool:
    """Whether even the most confident rule of an itemset surely falls short."""
    lattice, counts = piece.lattice, first(piece.lattice.tree.counts)
    least = counts[0]
    for link in range(first(lattice.starts)[source], first(lattice.starts)[source + 1]):
        subset = first(lattice.subsets)[link]
        least = min(least, UNLISTED if subset == ABSENT else counts[subset])
    return bool(least != UNLISTED and counts[source] / least < piece.criteria.min_confidence)


@subkernel
def _move_items(
    shared: Sequence[_Piece],
    rule: _Rule,
    places: Pointer,
    n_places: int,
    scratch: Pointer,
    n_rules: int,
) -> int:
    """Make the confident rules that move items, at rising places of the path, to the consequent."""
    piece = shared[0]
    lattice, criteria, counts = piece.lattice, piece.criteria, first(piece.lattice.tree.counts)
    start, stop = first(lattice.starts)[rule.antecedent], first(lattice.starts)[rule.antecedent + 1]
    n_left = min(criteria.max_consequent - rule.n_moved, n_places)
    if stop - start < 2 or rule.n_barred > n_left or should_stop(piece.flag):
        return n_rules
    subsets = at(first(lattice.subsets), start - rule.n_moved)
    confident, n_confident = scratch, 0
    for j in range(n_places):
        antecedent = subsets[places[j]]
        confident[n_confident] = places[j]
        if antecedent == ABSENT or counts[antecedent] == UNLISTED:
            n_rules = _put(piece, n_rules, rule.antecedent, rule.consequent, ~piece.path[places[j]])
        else:
            n_confident += rule.n_rows / counts[antecedent] >= criteria.min_confidence
    for j in range(n_confident):
        item, antecedent = piece.path[confident[j]], subsets[confident[j]]
        consequent = child(lattice.children, rule.consequent, item)
        if consequent == ABSENT or counts[consequent] == UNLISTED:
            n_rules = _put(piece, n_rules, rule.antecedent, rule.consequent, ~item)
            continue
        n_barred = rule.n_barred - (not criteria.may_lead[item])
        lift = float(rule.n_rows) * counts[0] / (float(counts[antecedent]) * counts[consequent])
        if not n_barred and lift >= criteria.min_lift:
            n_rules = _put(piece, n_rules, antecedent, consequent, rule.n_rows)
        if j + 1 < n_confident and n_left > 1:
            moved = _Rule(int64(antecedent), consequent, rule.n_rows, rule.n_moved + 1, n_barred)
            later, rest = at(confident, j + 1), at(scratch, n_confident)
            n_rules = _move_items(shared, moved, later, n_confident - j - 1, rest, n_rules)
    return n_rules


@step
def _put(piece: _Piece, n_rules: int, antecedent: int, consequent: int, count: int) -> int:
    rules = piece.rules
    if len(rules.counts):
        first(rules.antecedents)[n_rules], first(rules.consequents)[n_rules] = (
            antecedent,
            consequent,
        )
        first(rules.counts)[n_rules] = count
    elif (n_rules + 1) % _REPORT_EVERY == 0:
        atomic_add(first(piece.n_counted), _REPORT_EVERY)
    return n_rules + 1
