"""Itemsets and rules by their definitions, and baskets to try them on."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def frequent(baskets, min_count):
    """Every non-empty frequent itemset, with its count."""
    holders = {}
    for row, basket in enumerate(baskets):
        for item in basket:
            holders[item] = holders.get(item, 0) | 1 << row
    found = {}

    def extend(items, rows, candidates):
        kept = [item for item in candidates if (rows & holders[item]).bit_count() >= min_count]
        for j, item in enumerate(kept):
            found[items | {item}] = (rows & holders[item]).bit_count()
            extend(items | {item}, rows & holders[item], kept[:j])

    extend(frozenset(), (1 << len(baskets)) - 1, list(holders))
    return found


def of_kind(baskets, min_count, kind):
    found = frequent(baskets, min_count)
    counts = found | {frozenset(): len(baskets)}
    pairs = [(items - {item}, items) for items in found for item in items]
    unwanted = {
        "all": set(),
        "closed": {small for small, large in pairs if counts[small] == counts[large]},
        "maximal": {small for small, _ in pairs},
        "generators": {large for small, large in pairs if counts[small] == counts[large]},
    }[kind]
    return {items: n for items, n in found.items() if items not in unwanted}


def itemsets(
    baskets, min_count=1, kind="all", min_size=1, max_size=None, require=(), exclude=(), top=None
):
    kept = [set(basket) - set(exclude) for basket in baskets]
    found = {
        items: n
        for items, n in of_kind(kept, min_count, kind).items()
        if min_size <= len(items) <= (max_size or len(items)) and set(require) <= items
    }
    cut = sorted(found.values())[-top:][0] if top and found else 0
    return {items: n for items, n in found.items() if n >= cut}


def rules(
    baskets,
    sources,
    min_confidence=0.5,
    min_lift=None,
    max_consequent=None,
    antecedent=None,
    consequent=None,
):
    """{(X, Y): (count, count of X, count of Y)} for every split of the sources."""
    found = {}
    for items, both in sources.items():
        for size in range(1, min(len(items) - 1, max_consequent or len(items)) + 1):
            for y in map(frozenset, combinations(items, size)):
                n_x, n_y = count(baskets, items - y), count(baskets, y)
                if (
                    both / n_x >= min_confidence
                    and both * len(baskets) / (n_x * n_y) >= (min_lift or 0)
                    and (antecedent is None or items - y <= set(antecedent))
                    and (consequent is None or y <= set(consequent))
                ):
                    found[items - y, y] = both, n_x, n_y
    return found


def as_dict(result):
    """Mined itemsets or rules in the form that the functions above give. None may repeat."""
    found = {}
    for row in result:
        if hasattr(row, "items"):
            found[frozenset(row.items)] = row.count
        else:
            counts = row.count, row.antecedent_count, row.consequent_count
            found[frozenset(row.antecedent), frozenset(row.consequent)] = counts
    assert len(found) == len(result)
    return found


def repeated(baskets, times):
    return [basket for basket, n in zip(baskets, times, strict=True) for _ in range(n)]


def random_baskets(seed, n_rows, shares, n_copies=0):
    """Independent items with these shares, and copies of some, which are perfect extensions."""
    random = np.random.default_rng(seed)
    holds = random.random((n_rows, len(shares))) < np.array(shares)
    copied = holds[:, random.integers(len(shares), size=n_copies)]
    copies = copied | (random.random(copied.shape) < 0.1)
    return [np.flatnonzero(row).tolist() for row in np.hstack([holds, copies])]


@st.composite
def small_baskets(draw, most_items=8):
    """A few distinct baskets, each some number of times. At least one has an item."""
    items = st.integers(0, most_items - 1)
    distinct = draw(st.lists(st.lists(items, max_size=most_items, unique=True), max_size=12))
    distinct.append(draw(st.lists(items, min_size=1, max_size=most_items, unique=True)))
    return repeated(distinct, [draw(st.sampled_from([1, 1, 2, 3, 70])) for _ in distinct])
