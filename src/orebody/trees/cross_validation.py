"""Cost-complexity pruning with its strength chosen by cross-validation, as in CART."""

from collections.abc import Callable

import numpy as np

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.tree import Nodes
from orebody.runtime.kernel import kernel
from orebody.trees.folds import shuffled_places
from orebody.trees.nodes import Profile
from orebody.trees.sprint import Examples

FOLDS = 5

Trial = Callable[[Examples, Examples], tuple[Nodes, Profile, Bools, Ints]]
"""Grows on some rows. Returns the tree, its profile, its `keep`, and where other rows end up."""


def cross_validated(
    nodes: Nodes, found: Profile, keep: Bools, examples: Examples, weights: Longs, trial: Trial
) -> Bools:
    """The smallest tree of the weakest-link sequence within one standard error of the best."""
    strengths = weakest_links(nodes, found, keep)
    steps = np.unique(np.append(strengths[keep], 0))
    prices = np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)
    errors, fold_of = np.zeros(len(prices)), shuffled_places(examples) % FOLDS
    for fold in range(min(FOLDS, len(fold_of))):
        held_out = examples.take(fold_of == fold)
        errors += _errors(
            prices, held_out.y, weights, *trial(examples.take(fold_of != fold), held_out)
        )
    rates, effective_rows = (
        errors / found.weight[0],
        found.weight[0] ** 2 / (weights[examples.y] ** 2).sum(),
    )
    best = rates.min()
    good = np.flatnonzero(rates <= best + np.sqrt(best * (1 - best) / effective_rows))
    return np.asarray(strengths > prices[good[-1]])


def weakest_links(nodes: Nodes, found: Profile, keep: Bools) -> Floats:
    """The price of a leaf, in error rate, from which each test is pruned; -1 where it is none."""
    strengths, errors = np.where(keep, np.inf, -1.0), found.weight - found.majority_weight
    leaves = np.ones(len(keep), np.int64)
    _find_strengths(nodes.end, errors, np.flatnonzero(keep), errors.copy(), leaves, strengths)
    return np.where(keep, strengths / found.weight[0], -1.0)


@kernel
def _find_strengths(
    end: Ints, errors: Longs, tests: Longs, below: Longs, leaves: Longs, strengths: Floats
) -> None:
    """Prune the tests that save the fewest errors for each leaf, again and again."""
    n = len(tests)
    while n:
        weakest = np.inf
        for i in range(n - 1, -1, -1):
            node = tests[i]
            below[node] = below[node + 1] + below[end[node + 1]]
            leaves[node] = leaves[node + 1] + leaves[end[node + 1]]
            strengths[node] = (errors[node] - below[node]) / (leaves[node] - 1)
            weakest = min(weakest, strengths[node])
        n_left = pruned_until = 0
        for i in range(n):
            node = tests[i]
            if node < pruned_until or strengths[node] == weakest:
                strengths[node], below[node], leaves[node] = weakest, errors[node], 1
                pruned_until = max(pruned_until, end[node])
            else:
                tests[n_left], n_left = node, n_left + 1
        n = n_left


def _errors(
    prices: Floats, y: Ints, weights: Longs, nodes: Nodes, found: Profile, keep: Bools, ends: Ints
) -> Floats:
    """The weight of the rows that a tree gets wrong when it is pruned at each price."""
    n = len(keep)
    first = np.arange(n)
    reaching = np.concatenate([[0], np.cumsum(np.bincount(ends, weights[y], n))])
    by_class, own = np.sort(y.astype(np.int64) * n + ends), found.majority.astype(np.int64) * n
    hits = np.searchsorted(by_class, own + nodes.end) - np.searchsorted(by_class, own + first)
    wrong = reaching[nodes.end] - reaching[first] - hits * weights[found.majority]
    tests = np.flatnonzero(keep)
    saved = wrong[tests] - wrong[tests + 1] - wrong[nodes.end[tests + 1]]
    pruned_from = np.searchsorted(prices, weakest_links(nodes, found, keep)[tests])
    return np.asarray(
        wrong[0] - saved.sum() + np.cumsum(np.bincount(pruned_from, saved, len(prices)))
    )
