"""The definition of the best rules, followed to the letter in exact arithmetic."""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb, fsum, log


def fisher_p(both, x, y, n):
    ways = sum(comb(y, k) * comb(n - y, x - k) for k in range(both, min(x, y) + 1))
    return Fraction(ways, comb(n, x))


def g_statistic(both, x, y, n):
    cells = [
        (both, x * y),
        (x - both, x * (n - y)),
        (y - both, y * (n - x)),
        (n - x - y + both, (n - x) * (n - y)),
    ]
    return 2 * fsum(seen * log(seen * n / margins) for seen, margins in cells if seen)


def best_rules(
    baskets,
    top=100,
    alpha=0.05,
    max_size=4,
    min_count=1,
    min_confidence=0,
    min_lift=0,
    antecedent=None,
    consequent=None,
    exclude=(),
):
    """(antecedent, consequent, count, antecedent count, consequent count), in order."""
    baskets, n = [set(basket) for basket in baskets], len(baskets)

    @cache
    def count(*items):
        return sum(basket.issuperset(items) for basket in baskets)

    items = sorted(item for item in set().union(*baskets) - set(exclude) if count(item) < n)

    @cache
    def is_sound(left, y):
        k, both = len(left), count(*left, y)
        if not both:
            return False
        subsets = [subset for size in range(k) for subset in combinations(left, size)]
        if any(both * count(*s) <= count(*s, y) * count(*left) for s in subsets):
            return False
        critical = Fraction(str(alpha)) / (2**k * len(items) * comb(len(items) - 1, k))
        shorter = list(combinations(left, k - 1))
        return all(
            fisher_p(both, count(*left), count(*s, y), count(*s)) <= critical for s in shorter
        ) and (k < 3 or any(is_sound(s, y) for s in shorter))

    ranked = []
    for y in items if consequent is None else set(items) & set(consequent):
        others = [x for x in items if x != y and (antecedent is None or x in antecedent)]
        for left in (c for k in range(1, max_size or len(items)) for c in combinations(others, k)):
            both, x = count(*left, y), count(*left)
            if (
                both >= min_count
                and both / x >= min_confidence
                and both * n / (x * count(y)) >= min_lift
                and is_sound(left, y)
            ):
                score = round(g_statistic(both, x, count(y), n), 6)
                ranked.append((-score, len(left), -both / x, left, (y,), both, x, count(y)))
    best = {}
    for rule in sorted(ranked):
        best.setdefault(frozenset(rule[3] + rule[4]), rule[3:])
    return list(best.values())[:top]
