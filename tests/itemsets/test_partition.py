from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.data.rows import Rows
from orebody.itemsets.partition import deal, mine_shards
from orebody.itemsets.prefix_trees import spell
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import rank_items, take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from tests.naive.itemsets import as_dict, frequent, random_baskets, small_baskets


def mined_in_shards(lists, cuts, min_count):
    """The itemsets and stats from shards that are runs of rows, as files would give them."""
    baskets, bounds = orebody.Baskets.from_item_lists(lists), [0, *sorted(cuts), len(lists)]
    starts, codes = baskets.rows
    shards = [
        Rows(starts[start : stop + 1] - starts[start], codes[starts[start] : starts[stop]])
        for start, stop in pairwise(bounds)
    ]
    with Job(Resources(1), "Mining") as job:
        ranking = rank_items(take_census(baskets.rows, len(baskets.items), job).counts, min_count)
        tree, stats = mine_shards(shards, len(lists), ranking, Query(min_count), job)
    if tree.n_nodes == 1:
        return {}, stats
    sets = orebody.Baskets(baskets.items, spell(tree, np.arange(1, tree.n_nodes), ranking.codes))
    return dict(zip(map(frozenset, sets.to_item_lists()), tree.counts[1:], strict=True)), stats


@given(small_baskets(), st.sampled_from([1, 2, 3, 5, 71]), st.data())
def test_shards_of_any_sizes_give_the_itemsets_of_the_whole(baskets, min_count, data):
    cuts = data.draw(st.lists(st.integers(0, len(baskets)), max_size=6))
    assert mined_in_shards(baskets, cuts, min_count)[0] == frequent(baskets, min_count)


def shops():
    """Eight shops, whose items are frequent everywhere, but come together only in the first."""
    singles = [[item] for item in range(40)] * 10
    return [range(40)] * 30 + singles[:370] + singles * 7


def test_a_shard_with_patterns_of_its_own_is_merged_until_they_are_gone():
    found, stats = mined_in_shards(shops(), range(400, 3200, 400), min_count=100)
    assert found == frequent(shops(), 100)
    assert (stats["retries"], len(stats["parts"])) == (2, 2)


def test_rows_sorted_by_shop_are_dealt_evenly():
    stats = orebody.mine_itemsets(shops(), min_count=100, algorithm="partition").stats
    assert (stats["retries"], [part["baskets"] for part in stats["parts"]]) == (0, [800] * 4)


def test_rows_that_repeat_in_a_cycle_are_dealt_evenly():
    rows = orebody.Baskets.from_item_lists([[0], [1], [2], [3]] * 1000).rows
    assert all(np.bincount(shard.codes).min() > 200 for shard in deal(rows, 4))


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
