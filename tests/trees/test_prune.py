"""Each pruning method against its definition, worked out by recursion on the unpruned tree."""

import json
import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from threading import get_ident

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from orebody import grow_tree
from orebody.api.problems import read_problem
from orebody.runtime.resources import Resources
from orebody.trees import folds
from orebody.trees.folds import shuffled_places
from orebody.trees.prune import upper_limits
from tests.naive.random_tables import random_table, rows_of
from tests.naive.trees import goes_left, pick, purity

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a single leaf")
tables = st.builds(random_table, st.integers(0, 2**32), st.just(150), st.just(3), st.integers(2, 3))


class Node:
    """A node of an unpruned tree, with the rows that reach it."""

    def __init__(self, nodes, number, rows, labels, turns=""):
        self.test, self.rows, self.labels, self.turns = nodes[number], rows, labels, turns
        self.counts, self.children = Counter(labels), []
        self.errors = len(labels) - max(self.counts.values())
        if "column" in self.test:
            self.values = [row[self.test["column"]] for row in rows]
            sides = [goes_left(self.test, value) for value in self.values]
            for side, name in (True, "left"), (False, "right"):
                own = pick(rows, sides, side), pick(labels, sides, side)
                self.children.append(Node(nodes, self.test[name], *own, turns + name[0].upper()))

    @classmethod
    def root(cls, columns, labels):
        tree = grow_tree(columns, target=labels, prune=None)
        return cls(json.loads(tree.to_json())["nodes"], 0, rows_of(columns), labels)

    def shorter_side(self):
        listed = len({value for value in self.values if goes_left(self.test, value)})
        return min(listed, len(set(self.values)) - listed)

    def cheapest(self, leaf_cost, test_cost):
        """The least cost of a subtree, and its leaves; the fewest in a tie."""
        own = leaf_cost(self), [self]
        if not self.children:
            return own
        (a, left), (b, right) = (child.cheapest(leaf_cost, test_cost) for child in self.children)
        return (cost, left + right) if (cost := test_cost(self) + a + b) < own[0] else own


def assert_leaves(leaves, columns, labels, **options):
    rules = grow_tree(columns, target=labels, **options).to_rules()
    assert [(r.turns, r.counts) for r in rules] == [(leaf.turns, leaf.counts) for leaf in leaves]


@settings(max_examples=25)
@given(tables)
def test_pessimistic_pruning_minimises_the_upper_limit_of_errors(table):
    def leaf_cost(node):
        n = len(node.labels)
        return n * stats.beta.ppf(0.99, node.errors + 1, n - node.errors)

    def test_cost(node):
        return 0.5 * (node.shorter_side() - 1) if "in" in node.test else 0

    _, leaves = Node.root(*table).cheapest(leaf_cost, test_cost)
    assert_leaves(leaves, *table, prune="pessimistic")


@settings(max_examples=25)
@given(tables)
def test_mdl_pruning_minimises_the_description_length(table):
    columns, labels = table
    k = len(set(labels))

    def leaf_cost(node):
        n = len(node.labels)
        data = sum(count * math.log2(n / count) for count in node.counts.values())
        model = (k - 1) / 2 * math.log2(max(n / 2, 1)) + math.log2(
            math.pi ** (k / 2) / math.gamma(k / 2)
        )
        return 1 + data + model

    def test_cost(node):
        if "in" in node.test:
            v = len(set(node.values))
            choices = min(2 ** (v - 1) - 1, v // 2 * math.comb(v, node.shorter_side()))
        else:
            choices = min(len(set(columns[node.test["column"]]) - {None}), len(node.labels)) - 1
        return 1 + math.log2(len(columns)) + math.log2(max(choices, 1))

    assert_leaves(Node.root(*table).cheapest(leaf_cost, test_cost)[1], *table, prune="mdl")


@settings(max_examples=25)
@given(tables, st.integers(1, 12))
def test_max_leaves_makes_the_tests_that_gain_most_first(table, most):
    def gain(node):
        return sum(purity(child.labels, {}) for child in node.children) - purity(node.labels, {})

    leaves = [Node.root(*table)]
    while len(leaves) < most and (tests := [leaf for leaf in leaves if leaf.children]):
        place = leaves.index(max(tests, key=gain))
        leaves[place : place + 1] = leaves[place].children
    assert_leaves(leaves, *table, prune=None, max_leaves=most)


def pruned_at(root, price):
    return root.cheapest(lambda node: Fraction(node.errors, len(root.labels)) + price, lambda _: 0)[
        1
    ]


def weakest_link_prices(root):
    """The prices of a leaf at which the cheapest tree changes, found by bisecting on trees."""

    def between(large, small):
        if len(large) == len(small):
            return []
        saved = sum(leaf.errors for leaf in small) - sum(leaf.errors for leaf in large)
        price = Fraction(saved, len(root.labels) * (len(large) - len(small)))
        middle = pruned_at(root, price)
        return [price] if middle == small else between(large, middle) + between(middle, small)

    return [0, *between(pruned_at(root, 0), [root])]


def predict(node, leaves, row):
    while node not in leaves:
        node = node.children[not goes_left(node.test, row[node.test["column"]])]
    return min(node.counts, key=lambda label: (-node.counts[label], label))


@settings(max_examples=15)
@given(tables)
def test_cross_validation_picks_the_smallest_tree_within_one_standard_error(table):
    columns, labels = table
    root, rows = Node.root(*table), rows_of(columns)
    steps = weakest_link_prices(root)
    prices = [*(math.sqrt(a * b) for a, b in pairwise(steps)), 1]
    with read_problem(*table, Resources()) as problem:
        folds, errors = shuffled_places(problem.examples) % 5, np.zeros(len(prices))
    for fold in range(5):
        own = {name: pick(values, folds == fold, False) for name, values in columns.items()}
        other = Node.root(own, pick(labels, folds == fold, False))
        for i, price in enumerate(prices):
            leaves = pruned_at(other, Fraction(price))
            errors[i] += sum(
                predict(other, leaves, rows[r]) != labels[r] for r in np.flatnonzero(folds == fold)
            )
    rates = errors / len(labels)
    good = np.flatnonzero(
        rates <= rates.min() + math.sqrt(rates.min() * (1 - rates.min()) / len(labels))
    )
    assert_leaves(pruned_at(root, Fraction(prices[good[-1]])), *table, prune="cv")


def test_the_upper_limit_of_an_error_rate_is_the_exact_binomial_one():
    n = np.repeat([1, 2, 3, 10, 511, 512, 10**4, 10**7, 2 * 10**9], 5)
    errors = (n * np.tile([0, 0.001, 0.1, 0.5, 0.999], 9)).astype(int)
    assert upper_limits(n, errors) == pytest.approx(
        stats.beta.ppf(0.99, errors + 1, n - errors), 1e-8
    )


@pytest.mark.parametrize("prune", ["auto", "pessimistic", "mdl", "cv"])
def test_pruning_with_class_weights_does_not_keep_a_leaf_for_each_rare_row(prune):
    random = np.random.default_rng(0)
    matrix = random.random((8000, 3))
    rare = random.random(8000) < np.where(matrix[:, 0] > 0.9, 0.15, 0.003)
    tree = grow_tree(matrix[:4000], target=rare[:4000], class_weight="balanced", prune=prune)
    assert tree.evaluate(matrix[4000:], rare[4000:]).auc > 0.8


def test_the_calling_thread_is_free_to_hear_ctrl_c_while_many_rows_are_dealt(monkeypatch):
    threads, hashes_of = [], folds.hashes_of
    monkeypatch.setattr(
        folds, "hashes_of", lambda *given: threads.append(get_ident()) or hashes_of(*given)
    )
    x = np.random.default_rng(0).integers(0, 3, (20_000, 60)).astype(float)
    grow_tree(x, target=x[:, 0] > 0, prune="cv")
    assert len(threads) == 1
    assert threads != [get_ident()]
