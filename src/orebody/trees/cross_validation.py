"""Cost-complexity pruning with its strength chosen by cross-validation, as in CART."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.tree import Nodes
from orebody.runtime.kernel import kernel
from orebody.trees.nodes import Profile
from orebody.trees.sums import Sums

FOLDS = 5


class Trial(NamedTuple):
    """A tree that was grown without one fold, and where that fold's rows end up in it."""

    nodes: Nodes
    found: Profile
    keep: Bools
    arrivals: Sums


def cross_validated(
    nodes: Nodes, found: Profile, keep: Bools, weights: Longs, trials: Iterable[Trial]
) -> Bools:
    """The smallest tree of the weakest-link sequence within one standard error of the best."""
    strengths = weakest_links(nodes, found, keep)
    steps = np.unique(np.append(strengths[keep], 0))
    prices = np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)
    rates = (
        sum(map(partial(_errors, prices, weights), trials), np.zeros(len(prices))) / found.weight[0]
    )
    effective_rows = found.weight[0] ** 2 / (nodes.counts(0, len(weights)) @ weights**2)
    best = rates.min()
    good = np.flatnonzero(rates <= best + np.sqrt(best * (1 - best) / effective_rows))
    return np.asarray(strengths > prices[good[-1]])


def weakest_links(nodes: Nodes, found: Profile, keep: Bools) -> Floats:
    """The price of a leaf, in error rate, from which each test is pruned; -1 where it is none."""
    strengths, errors = np.where(keep, np.inf, -1.0), found.weight - found.majority_weight
    tests, below, leaves = np.flatnonzero(keep), errors.copy(), np.ones(len(keep), np.int64)
    while len(tests):
        tests = tests[: _prune_weakest(nodes.end, errors, tests, below, leaves, strengths)]
    return np.where(keep, strengths / found.weight[0], -1.0)


@kernel
def _prune_weakest(
    end: Ints, errors: Longs, tests: Longs, below: Longs, leaves: Longs, strengths: Floats
) -> int:
    """Prune the tests that save the fewest errors for each leaf. Count those left, now in front."""
    weakest = np.inf
    for i in range(len(tests) - 1, -1, -1):
        node = tests[i]
        below[node] = below[node + 1] + below[end[node + 1]]
        leaves[node] = leaves[node + 1] + leaves[end[node + 1]]
        strengths[node] = (errors[node] - below[node]) / (leaves[node] - 1)
        weakest = min(weakest, strengths[node])
    n_left = pruned_until = 0
    for node in tests:
        if node < pruned_until or strengths[node] == weakest:
            strengths[node], below[node], leaves[node] = weakest, errors[node], 1
            pruned_until = max(pruned_until, end[node])
        else:
            tests[n_left], n_left = node, n_left + 1
    return n_left


def _errors(prices: Floats, weights: Longs, trial: Trial) -> Floats:
    """The weight of the rows that a tree gets wrong when it is pruned at each price."""
    nodes, found, keep, (cells, rows) = trial
    n = len(keep)
    first, (y, leaves) = np.arange(n), np.divmod(cells, n)
    reaching = np.concatenate([[0], np.cumsum(np.bincount(leaves, rows * weights[y], n))])
    below, own = np.concatenate([[0], np.cumsum(rows)]), found.majority.astype(np.int64) * n
    hits = (
        below[np.searchsorted(cells, own + nodes.end)] - below[np.searchsorted(cells, own + first)]
    )
    wrong = reaching[nodes.end] - reaching[first] - hits * weights[found.majority]
    tests = np.flatnonzero(keep)
    saved = wrong[tests] - wrong[tests + 1] - wrong[nodes.end[tests + 1]]
    pruned_from = np.searchsorted(prices, weakest_links(nodes, found, keep)[tests])
    return np.asarray(
        wrong[0] - saved.sum() + np.cumsum(np.bincount(pruned_from, saved, len(prices)))
    )
