"""Redundancy, recommendation and evaluation, by comparing everything with everything."""

import numpy as np


def random_baskets(seed, n_baskets=60, n_items=8):
    random = np.random.default_rng(seed)
    flags = random.random((n_baskets, n_items)) < random.uniform(0.1, 4 / n_items + 0.2, n_items)
    return [np.flatnonzero(row).tolist() for row in flags]


def without_redundant(rules):
    rules = list(rules)
    return [
        rule
        for rule in rules
        if not any(
            other.consequent == rule.consequent
            and set(other.antecedent) < set(rule.antecedent)
            and other.confidence >= rule.confidence
            for other in rules
        )
    ]


def recommend(rules, basket, by="confidence"):
    """(item, measure), from the best."""
    best = {}
    for rule in rules:
        if rule.count and set(rule.antecedent) <= set(basket):
            for item in set(rule.consequent) - set(basket):
                best[item] = max(best.get(item, 0), getattr(rule, by))
    return sorted(best.items(), key=lambda pair: (-pair[1], pair[0]))


def evaluate(rules, baskets):
    def count(items):
        return sum(set(items) <= set(basket) for basket in baskets)

    return [(x, y, count(x + y), count(x), count(y)) for x, y, *_ in rules]
