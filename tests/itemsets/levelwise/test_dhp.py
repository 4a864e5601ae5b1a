from collections import Counter
from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.data.rows import Rows
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.hashing import hash_subsets, table_of_items
from orebody.itemsets.levelwise.level import Level
from orebody.itemsets.levelwise.trimming import trim
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.itemsets.trie import trie_of
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.synthetic import quest
from tests.naive.itemsets import as_dict, frequent

N_ITEMS = 9
sorted_baskets = st.lists(st.sets(st.integers(0, N_ITEMS - 1), min_size=1).map(sorted), min_size=1)


def database_of(baskets):
    rows = orebody.Baskets.from_item_lists([*baskets, range(N_ITEMS)]).rows
    starts = rows.starts[:-1]
    return Database(starts, rows.codes[: starts[-1]], np.ones(len(baskets), np.int32), N_ITEMS)


def lists_of(database):
    return [database.items[start:stop].tolist() for start, stop in pairwise(database.starts)]


@given(sorted_baskets, st.integers(2, 4), st.randoms(use_true_random=False))
def test_trimming_keeps_the_items_that_are_in_k_candidates(baskets, k, random):
    candidates = [list(c) for c in combinations(range(N_ITEMS), k) if random.random() < 0.7]
    expected = []
    for basket in baskets:
        hits = Counter(item for c in candidates if set(c) <= set(basket) for item in c)
        expected.append([item for item in basket if hits[item] >= k])
    sets = database_of(candidates)
    trie = trie_of(tree_of_sets(Rows(sets.starts, sets.items))[0])[0]
    with Job(Resources(1), "Trimming") as job:
        trimmed = trim(database_of(baskets), Level(k, None, None, trie), job)
    assert lists_of(trimmed) == [basket for basket in expected if len(basket) > k]


@given(sorted_baskets, st.integers(1, 4))
def test_hashing_keeps_the_items_of_subsets_whose_own_subsets_pass(baskets, min_count):
    database, table = database_of(baskets), table_of_items(N_ITEMS)
    large = None

    def bucket(itemset):
        return sum(int(table.keys[item]) for item in itemset) % 2**64 >> 64 - table.bits

    for size in (2, 3, 4):
        hashed = [
            [
                itemset
                for itemset in combinations(basket, size)
                if large is None or all(bucket(s) in large for s in combinations(itemset, size - 1))
            ]
            for basket in lists_of(database)
        ]
        with Job(Resources(1), "Hashing") as job:
            table, database = hash_subsets(database, table, 0, min_count, job)
        counts = Counter(bucket(itemset) for itemsets in hashed for itemset in itemsets)
        large = {j for j, count in counts.items() if count >= min_count}
        assert set(np.flatnonzero(np.unpackbits(table.large, bitorder="little"))) == large
        assert lists_of(database) == [sorted(set().union(*sets)) for sets in hashed if sets]


def test_the_filter_leaves_a_tenth_of_the_pairs_and_the_baskets_dwindle():
    baskets = quest(baskets=20_000, seed=1)
    plain, hashed = (
        orebody.mine_itemsets(baskets, min_support=0.005, algorithm=algorithm).stats["levels"]
        for algorithm in ("apriori", "dhp")
    )
    assert 10 * hashed[1]["candidates"] <= plain[1]["candidates"]
    left = [level["baskets_left"] for level in hashed]
    assert left == sorted(left, reverse=True)
    assert left[-1] < left[0] / 10


def test_levels_are_plain_once_few_buckets_are_large():
    stats = orebody.mine_itemsets([range(7)] * 2, min_count=2, algorithm="dhp").stats
    # There are 21, 35, 35, 21 and 7 subsets of 2 to 6 items.
    assert [level["buckets"] > 0 for level in stats["levels"]] == [0, 1, 1, 1, 1, 1, 0]


def test_a_basket_with_too_many_subsets_is_not_hashed():
    baskets = [range(3000), [0, 1, 2], [1, 2], *([item] for item in range(3000))]
    found = orebody.mine_itemsets(baskets, min_count=2, algorithm="dhp")
    assert found.stats["levels"][1]["buckets"] == 0
    assert as_dict(found) == frequent([[0, 1, 2], [0, 1, 2], [1, 2]], 2) | {
        frozenset([item]): 2 + (item < 3) + (item in (1, 2)) for item in range(3000)
    }
