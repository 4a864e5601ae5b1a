"""Decision trees by brute force, in exact fractions, over plain lists. None is a missing value."""

import json
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


def purity(labels, weights):
    totals = [rows * weights.get(label, 1) for label, rows in Counter(labels).items()]
    return Fraction(sum(total * total for total in totals), sum(totals))


def penalty_per_value(labels, weights, rate):
    totals = [rows * weights.get(label, 1) for label, rows in Counter(labels).items()]
    weight = sum(totals)
    gini, largest = 1 - purity(labels, weights) / weight, Fraction(max(totals), weight)
    effective_rows = weight**2 // sum(weights.get(label, 1) ** 2 for label in labels)
    return Fraction(rate) * min(gini, largest) * Fraction(weight, effective_rows)


def threshold_sides(values):
    """Which rows go left, for every threshold test, in the order that settles ties."""
    present = sorted({value for value in values if value is not None})
    for below, _ in pairwise(present):
        for missing_left in (False, True):
            yield [missing_left if value is None else value <= below for value in values]
    yield [value is not None for value in values]


def subset_sides(values):
    distinct = list(dict.fromkeys(values))
    for size in range(1, len(distinct)):
        for subset in combinations(distinct, size):
            yield [value in subset for value in values]


def is_text(values):
    return any(isinstance(value, str) for value in values)


def best_splits(columns, labels, weights, rate, min_leaf):
    """The first column that reaches the highest score, and its ways of doing so; or None."""
    best, winners = None, []
    for name, values in columns.items():
        extra = len(set(values)) - 2 if is_text(values) else 0
        penalty = extra * penalty_per_value(labels, weights, rate)
        for sides in (subset_sides if is_text(values) else threshold_sides)(values):
            if min_leaf <= sum(sides) <= len(sides) - min_leaf:
                score = (
                    sum(purity(pick(labels, sides, s), weights) for s in (True, False)) - penalty
                )
                if best is None or score > best[0]:
                    best, winners = (score, name), []
                if best == (score, name):
                    winners.append(sides)
    return best and (best[1], winners)


def pick(values, sides, side):
    return [value for value, own in zip(values, sides, strict=True) if own == side]


def goes_left(test, value):
    """A test of the saved format, as its documentation defines it."""
    if value is None:
        return test["missing"] == "left"
    if "in" in test:
        return value in test["in"]
    return test["below"] is None or value < test["below"]


def leaf_of(nodes, row):
    node = 0
    while "column" in (test := nodes[node]):
        node = test["left" if goes_left(test, row[test["column"]]) else "right"]
    return node


def check_every_node(tree, columns, labels, rate=1.25, min_leaf=1, max_depth=None, weights=None):
    """Assert that each node of an unpruned tree is what brute force makes of its rows."""
    document = json.loads(tree.to_json())
    waiting = [(0, 0, columns, labels)]
    while waiting:
        node, depth, columns, labels = waiting.pop()
        test = document["nodes"][node]
        may_split = len(set(labels)) > 1 and depth != max_depth
        best = may_split and best_splits(columns, labels, weights or {}, rate, min_leaf)
        if not best:
            assert {document["classes"][c]: n for c, n in test["counts"]} == Counter(labels)
            continue
        name, winners = best
        assert test.get("column") == name
        sides = [goes_left(test, value) for value in columns[name]]
        assert sides in (winners if "in" in test else winners[:1])
        if "in" in test:
            assert 2 * sum(sides) <= len(sides)
        if None not in columns[name]:
            assert (test["missing"] == "left") == (2 * sum(sides) > len(sides))
        for child, side in (test["left"], True), (test["right"], False):
            own = {name: pick(values, sides, side) for name, values in columns.items()}
            waiting.append((child, depth + 1, own, pick(labels, sides, side)))
