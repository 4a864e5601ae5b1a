from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from tests.naive import itemsets as naive
from tests.naive.itemsets import random_baskets, small_baskets


def levels_by_the_paper(baskets, min_count):
    """(candidates, frequent) for each size from 2: the sets whose subsets are all frequent."""
    frequent = naive.frequent(baskets, min_count)
    items = [item for itemset in frequent if len(itemset) == 1 for item in itemset]
    larger = {itemset | {item} for itemset in frequent for item in items if item not in itemset}
    candidates = [s for s in larger if all(s - {item} in frequent for item in s)]
    return [
        (sum(len(s) == size for s in candidates), sum(len(s) == size for s in frequent))
        for size in sorted(set(map(len, candidates)))
    ]


def levels_by_apriori(baskets, min_count):
    stats = orebody.mine_itemsets(baskets, min_count=min_count, algorithm="apriori").stats
    assert stats["passes"] == len(stats["levels"])
    return [(level["candidates"], level["frequent"]) for level in stats["levels"][1:]]


@given(small_baskets(), st.data())
def test_the_candidates_are_the_itemsets_whose_subsets_are_all_frequent(baskets, data):
    min_count = data.draw(st.integers(1, max(naive.frequent(baskets, 1).values())))
    assert levels_by_apriori(baskets, min_count) == levels_by_the_paper(baskets, min_count)


def test_candidates_are_pruned_alike_among_common_and_rare_items():
    baskets = random_baskets(0, 150, [0.15] * 100)
    assert levels_by_apriori(baskets, 4) == levels_by_the_paper(baskets, 4)


def test_the_join_makes_a_candidate_that_the_prune_then_drops():
    baskets = [["a", "b", "c"], ["a", "b", "c"], ["d", "a"], ["d", "a"], ["d", "e"], ["d", "e"]]
    baskets += [["e"], ["e"], ["e"]]
    levels = orebody.mine_itemsets(baskets, min_count=2, algorithm="apriori").stats["levels"]
    assert [(level["joined"], level["candidates"]) for level in levels[1:]] == [(10, 10), (2, 1)]


def test_pairs_are_counted_without_being_held():
    baskets = [[item, item + 1] for item in range(0, 20_000, 2)]
    found = orebody.mine_itemsets(baskets, min_count=1, algorithm="apriori", memory="10MB")
    assert (len(found), found.stats["levels"][1]["candidates"]) == (30_000, 199_990_000)


def test_candidates_count_against_the_memory_budget():
    baskets = list(combinations(range(200), 2))
    assert len(orebody.mine_itemsets(baskets, min_count=1, memory="10MB")) == 20_100
    with pytest.raises(orebody.LimitError, match="candidates"):
        orebody.mine_itemsets(baskets, min_count=1, algorithm="apriori", memory="10MB")
