from collections import Counter

from hypothesis import given

import orebody
from tests.naive.itemsets import as_dict, frequent, random_baskets, small_baskets


def grown(baskets, min_count):
    found = orebody.mine_itemsets(baskets, min_count=min_count, algorithm="fpgrowth")
    assert as_dict(found) == frequent(baskets, min_count)
    return found.stats


@given(small_baskets(12))
def test_the_tree_has_a_node_for_each_distinct_prefix(baskets):
    counts = Counter(item for basket in baskets for item in basket)
    paths = [sorted(basket, key=lambda item: (-counts[item], item)) for basket in baskets]
    prefixes = {tuple(path[: j + 1]) for path in paths for j in range(len(path))}
    assert grown(baskets, 1)["tree_nodes"] == len(prefixes)


def test_a_single_path_needs_no_conditional_tree():
    stats = grown([range(size) for size in range(1, 11)], 2)
    assert (stats["tree_nodes"], stats["single_paths"], stats["conditional_trees"]) == (9, 1, 0)


def test_a_conditional_tree_may_be_a_single_path():
    stats = grown([list(basket) for basket in ["z", "az", "az", "abz", "abz", *"ab" * 5]], 2)
    assert (stats["conditional_trees"], stats["conditional_nodes"], stats["single_paths"]) == (
        1,
        2,
        1,
    )


def test_bases_of_many_items_grow_trees_and_those_of_few_fill_tables():
    stats = grown(random_baskets(0, 500, [0.4] * 24), 15)
    assert stats["conditional_trees"] > 50
    assert stats["tables"] > 50
