import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody.data.rows import Rows
from orebody.itemsets.passes import count_tree
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.itemsets.ranking import rank_items, take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources


def rows_of(lists):
    starts = np.cumsum([0, *map(len, lists)])
    return Rows(starts, np.array([item for items in lists for item in items], np.int32))


def counted(baskets, itemsets, n_items, threads=1):
    with Job(Resources(threads), "Counting") as job:
        census = take_census(rows_of(baskets), n_items, job)
        ranking = rank_items(census.counts, 0)
        tree, nodes = tree_of_sets(rows_of([sorted(ranking.ranks[list(s)]) for s in itemsets]))
        return count_tree(census, ranking, tree, job)[nodes].tolist()


def scanned(baskets, itemsets):
    baskets = [set(basket) for basket in baskets]
    return [sum(set(itemset) <= basket for basket in baskets) for itemset in itemsets]


small_sets = st.lists(st.integers(0, 7), unique=True)


@given(st.lists(st.tuples(small_sets, st.integers(1, 70))), st.lists(small_sets))
def test_any_itemsets_get_the_counts_that_a_scan_gives(repeated, itemsets):
    baskets = [basket for basket, times in repeated for _ in range(times)]
    assert counted(baskets, itemsets, 8) == scanned(baskets, itemsets)


@pytest.mark.parametrize(("n_items", "share"), [(12, 0.9), (64, 0.6), (65, 0.6), (300, 0.1)])
@pytest.mark.parametrize("threads", [1, 3])
def test_rows_that_fill_many_tiles_and_slices_are_all_counted(n_items, share, threads):
    random = np.random.default_rng(n_items)
    holds = (random.random((30_000, n_items)) < share)[random.integers(0, 30_000, 60_000)]
    itemsets = [random.choice(n_items, random.integers(1, 5), replace=False) for _ in range(300)]
    expected = [holds[:, itemset].all(axis=1).sum() for itemset in itemsets]
    assert counted([np.flatnonzero(row) for row in holds], itemsets, n_items, threads) == expected


def test_a_path_may_be_thousands_of_items_long():
    baskets = [range(10_000), range(10_000), range(9_000), range(1, 10_000)]
    itemsets = [range(10_000), range(9_000), range(1, 9_001), range(1, 5_000)]
    assert counted(baskets, itemsets, 10_000) == [2, 3, 3, 4]
