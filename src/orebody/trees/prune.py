"""Pruning. Each method is a cost for a leaf and a cost for a test, in one bottom-up pass.

Every function takes and returns `keep`: which tests are still wanted.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Floats, Longs
from orebody.data.tree import LEAF, Nodes
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import first, pointers
from orebody.trees.nodes import Profile, class_scratch, gains, profile, sum_counts

CONFIDENCE = 0.01
_NORMAL_QUANTILE = 2.326

COST_PER_VALUE = 0.5
"""In errors, for each value past the first on a subset test's shorter side."""

_MEMO_SHAPE = 512, 64


class Tests(NamedTuple):
    """What naming each test takes."""

    n_values: Longs
    shorter_side: Longs
    """The number of values on a subset's shorter side; 0 for a threshold."""


class Pruning(NamedTuple):
    """What is to become of a tree that was grown on rows with these class counts."""

    method: str | None
    max_leaves: int | None
    weights: Longs
    counts: Longs
    n_columns: int

    @property
    def has_effect(self) -> bool:
        return self.method is not None or self.max_leaves is not None

    def of_subtrees(self) -> "Pruning":
        """As much of it as can be done to a subtree alone, and leave the whole tree the same."""
        is_bottom_up = self.method != "cv" and self.max_leaves is None
        return self if is_bottom_up else self._replace(method=None)

    def choose(self, nodes: Nodes, n_values: Longs, is_category: Bools) -> tuple[Profile, Bools]:
        """The tests to keep: those within `max_leaves` that any bottom-up method wants."""
        found, keep = profile(nodes, self.weights), nodes.column != LEAF
        if self.max_leaves is not None:
            keep = best_first(nodes, found, self.max_leaves)
        if self.method == "pessimistic":
            tests = describe_tests(nodes, n_values, is_category)
            keep = pessimistic(nodes, found, tests, keep, self.weights, self.counts)
        elif self.method == "mdl":
            tests = describe_tests(nodes, n_values, is_category)
            keep = mdl(nodes, tests, keep, len(self.counts), self.n_columns)
        return found, keep


def describe_tests(nodes: Nodes, n_values: Longs, is_category: Bools) -> Tests:
    listed = np.diff(nodes.subset_starts) + nodes.missing_left
    is_subset = np.append(is_category, False)[nodes.column]
    return Tests(np.ascontiguousarray(n_values), np.minimum(listed, n_values - listed) * is_subset)


def best_first(nodes: Nodes, found: Profile, max_leaves: int) -> Bools:
    """The tests made by always splitting the leaf that gains most, up to so many leaves."""
    gain, keep = gains(nodes, found), np.zeros(len(nodes.column), bool)
    waiting = [(0.0, 0)] if nodes.column[0] != LEAF else []
    while waiting and max_leaves > 1:
        _, node = heapq.heappop(waiting)
        keep[node], max_leaves = True, max_leaves - 1
        for child in (node + 1, nodes.right(node)):
            if nodes.column[child] != LEAF:
                heapq.heappush(waiting, (-gain[child], child))
    return keep


@kernel
def _cheapest(nodes: Nodes, leaf_cost: Floats, test_cost: Floats, keep: Bools) -> None:
    """Keep a test only if it and its best subtrees cost less than a leaf. Uses up `leaf_cost`."""
    for node in range(len(keep) - 1, -1, -1):
        if keep[node]:
            cost = test_cost[node] + leaf_cost[node + 1] + leaf_cost[nodes.end[node + 1]]
            keep[node] = cost < leaf_cost[node]
            leaf_cost[node] = min(cost, leaf_cost[node])


def pessimistic(
    nodes: Nodes, found: Profile, tests: Tests, keep: Bools, weights: Longs, counts: Longs
) -> Bools:
    """A leaf costs the errors that it would make at the upper confidence limit, as in C4.5.

    Those beyond its real errors weigh what a row of any other class does on average, in a table
    with these class counts.
    """
    errors = found.rows - found.majority_weight // weights[found.majority]
    other_weight = (counts @ weights - counts * weights) / (counts.sum() - counts)
    feared = (found.rows * upper_limits(found.rows, errors) - errors) * other_weight[found.majority]
    test_cost = COST_PER_VALUE * np.maximum(tests.shorter_side - 1, 0) * found.weight / found.rows
    keep = keep.copy()
    _cheapest(nodes, found.weight - found.majority_weight + feared, test_cost, keep)
    return keep


def upper_limits(rows: Longs, errors: Longs) -> Floats:
    """For each pair, the error rate at which so few errors have the probability CONFIDENCE."""
    limits = np.empty(len(rows))
    _upper_limits(rows, errors, np.zeros(_MEMO_SHAPE), limits)
    return limits


@kernel
def _upper_limits(rows: Longs, errors: Longs, memo: Floats, limits: Floats) -> None:
    for i in range(len(limits)):
        n, wrong = rows[i], errors[i]
        is_small = n < memo.shape[0] and wrong < memo.shape[1]
        limits[i] = memo[n, wrong] if is_small and memo[n, wrong] else _upper_limit(n, wrong)
        if is_small:
            memo[n, wrong] = limits[i]


@subkernel
def _upper_limit(n: int, errors: int) -> float:
    """Newton's method on the log of the binomial distribution, from Wilson's approximation."""
    if errors == 0:
        return 1 - math.exp(math.log(CONFIDENCE) / n)
    z, seen = _NORMAL_QUANTILE, errors + 0.5
    p = (seen + z * z / 2 + z * math.sqrt(seen * (1 - seen / n) + z * z / 4)) / (n + z * z)
    target = math.log(CONFIDENCE) - _log_choose(n, errors)
    for _ in range(100):
        odds, term, tail, k = (1 - p) / p, 1.0, 1.0, errors
        while k and term > 1e-12:
            term *= odds * k / (n - k + 1)
            tail, k = tail + term, k - 1
        excess = errors * math.log(p) + (n - errors) * math.log1p(-p) + math.log(tail) - target
        p = min(p + excess * (1 - p) * tail / (n - errors), (p + 1) / 2)
        if abs(excess) < 1e-5:
            break
    return p


@step
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


def mdl(nodes: Nodes, tests: Tests, keep: Bools, n_classes: int, n_columns: int) -> Bools:
    """Minimum description length, as in SLIQ: the bits to send the tree, and then the classes."""
    (leaf_bits, test_bits), keep = np.empty((2, len(keep))), keep.copy()
    _description_lengths(nodes, tests, leaf_bits, test_bits, *class_scratch(n_classes))
    _cheapest(nodes, leaf_bits, test_bits + 1 + math.log2(max(n_columns, 1)), keep)
    return keep


@kernel
def _description_lengths(
    nodes: Nodes, tests: Tests, leaf_bits: Floats, test_bits: Floats, counts: Longs, present: Longs
) -> None:
    half = len(counts) / 2
    fixed = 1 + (half * math.log(math.pi) - math.lgamma(half)) / math.log(2)
    for node in range(len(leaf_bits)):
        rows, bits = 0, 0.0
        for i in range(sum_counts(pointers(nodes), node, first(counts), first(present))):
            count, counts[present[i]] = counts[present[i]], 0
            rows, bits = rows + count, bits - count * math.log2(count)
        log_rows = math.log2(rows)
        leaf_bits[node] = fixed + bits + rows * log_rows + (half - 0.5) * max(log_rows - 1, 0)
        test_bits[node] = _naming_bits(tests.n_values[node], tests.shorter_side[node], rows)


@step
def _naming_bits(n_values: int, shorter_side: int, rows: int) -> float:
    """A threshold is one of the gaps. A subset is one of all, or a size and one of that size."""
    if shorter_side == 0:
        return math.log2(max(min(n_values, rows) - 1, 1))
    any_subset = n_values - 1 + math.log2(1 - 0.5 ** (n_values - 1))
    sized = math.log2(n_values // 2) + _log_choose(n_values, shorter_side) / math.log(2)
    return min(any_subset, sized)


def informative(nodes: Nodes, found: Profile) -> Bools:
    """The tests under which the leaves do not all predict one class."""
    leaves = np.flatnonzero(nodes.column == LEAF)
    changes = np.concatenate([[0], np.cumsum(np.diff(found.majority[leaves]) != 0)])
    first_leaf = np.searchsorted(leaves, np.arange(len(nodes.column)))
    return np.asarray(changes[np.searchsorted(leaves, nodes.end) - 1] != changes[first_leaf])
