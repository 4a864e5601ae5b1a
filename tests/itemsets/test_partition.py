from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.itemsets.dealing import deal
from orebody.itemsets.partition import count_union, mine_parts
from orebody.itemsets.prefix_trees import spell
from orebody.itemsets.query import Query
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from tests.naive.itemsets import as_dict, frequent, random_baskets, small_baskets


@given(small_baskets(), st.sampled_from([1, 2, 3, 5, 71]), st.integers(0, 2), st.data())
def test_parts_of_any_sizes_and_margins_give_the_itemsets_of_the_whole(lists, least, margin, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(lists)), max_size=6)))
    baskets, query = orebody.Baskets.from_item_lists(lists), Query(least)
    parts = [baskets.rows.run(*ends) for ends in pairwise([0, *cuts, len(lists)])]
    n_items = len(baskets.items)
    with Job(Resources(2), "Mining") as job:
        found = mine_parts(parts, len(lists), n_items, query, job, lambda n: max(n - margin, 1))
        tree, _ = count_union(found, parts, n_items, query, job)
    sets = orebody.Baskets(baskets.items, spell(tree, np.arange(1, tree.n_nodes)))
    counts = dict(zip(map(frozenset, sets.to_item_lists()), tree.counts[1:], strict=True))
    assert counts == frequent(lists, least)


def shops():
    """Eight shops, whose items are frequent everywhere, but come together only in the first."""
    singles = [[item] for item in range(40)] * 10
    return [range(40)] * 30 + singles[:370] + singles * 7


def test_rows_sorted_by_shop_are_dealt_evenly():
    stats = orebody.mine_itemsets(shops(), min_count=100, algorithm="partition").stats
    assert (stats["retries"], [part["baskets"] for part in stats["parts"]]) == (0, [800] * 4)


def test_rows_that_repeat_in_a_cycle_are_dealt_evenly():
    rows = orebody.Baskets.from_item_lists([[0], [1], [2], [3]] * 1000).rows
    assert all(
        np.bincount(hand.codes).min() > 200
        for hand in deal(rows, 4, np.arange(4, dtype=np.int32), 4)
    )


def test_a_local_threshold_of_one_does_not_explode():
    baskets = [range(50), *([item] for item in range(50) for _ in range(3))]
    found = orebody.mine_itemsets(baskets, min_count=4, algorithm="partition")
    assert as_dict(found) == {frozenset([item]): 4 for item in range(50)}


def test_the_second_pass_drops_what_was_frequent_only_in_a_part():
    baskets = random_baskets(0, 2000, [0.3] * 20)
    found = orebody.mine_itemsets(baskets, min_count=60, algorithm="partition")
    stats, triples = found.stats, found.stats["levels"][2]
    assert (stats["passes"], [part["min_count"] for part in stats["parts"]]) == (2, [15] * 4)
    assert triples["candidates"] > triples["frequent"] == sum(len(s.items) == 3 for s in found)
