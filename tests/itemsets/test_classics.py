"""What all four classic algorithms promise."""

import json
import signal
import threading
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.itemsets.mining import CLASSICS
from orebody.synthetic import quest
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, random_baskets, small_baskets

pytestmark = pytest.mark.parametrize("algorithm", CLASSICS)

SHAPES = {
    "dense": (random_baskets(1, 400, [0.7] * 14, n_copies=3), 50),
    "sparse": (random_baskets(2, 3000, [0.03] * 150), 4),
    "skewed": (random_baskets(3, 1500, [0.8 / (1 + j / 3) for j in range(90)], n_copies=6), 12),
    "deep among rare items": (random_baskets(4, 300, [0.1] * 80) + [range(70, 82)] * 9, 7),
    "few long baskets": (random_baskets(5, 12, [0.2] * 500), 5),
}


@given(small_baskets(10), st.sampled_from([1, 2, 3, 5, 71, 140]), st.none() | st.integers(1, 5))
def test_the_itemsets_are_those_of_the_definition(algorithm, baskets, min_count, max_size):
    options = {"min_count": min_count, "max_size": max_size}
    found = orebody.mine_itemsets(baskets, algorithm=algorithm, **options)
    assert as_dict(found) == naive.itemsets(baskets, **options)


@pytest.mark.parametrize("shape", SHAPES)
def test_wide_and_deep_baskets_give_the_itemsets_of_the_definition(algorithm, shape):
    baskets, min_count = SHAPES[shape]
    found = orebody.mine_itemsets(baskets, min_count=min_count, algorithm=algorithm)
    assert as_dict(found) == naive.frequent(baskets, min_count)


def test_a_large_result_and_its_stats_are_the_same_on_any_threads(algorithm):
    baskets = quest(baskets=60_000, size=12, items=800, seed=3)
    expected = orebody.mine_itemsets(baskets, min_count=8)
    assert len(expected) > 500_000
    one, three = (
        orebody.mine_itemsets(baskets, min_count=8, algorithm=algorithm, threads=threads)
        for threads in (1, 3)
    )
    assert one.to_arrow().equals(expected.to_arrow())
    assert three.to_arrow().equals(expected.to_arrow())
    assert json.loads(json.dumps(one.stats)) == three.stats


def test_forty_items_that_always_come_together_are_refused_at_once(algorithm):
    with pytest.raises(orebody.LimitError, match="at least"):
        orebody.mine_itemsets([range(40)] * 3, min_count=2, algorithm=algorithm, memory="1TB")


def test_a_size_limit_makes_those_forty_items_a_small_answer(algorithm):
    found = orebody.mine_itemsets([range(40)] * 3, min_count=2, max_size=3, algorithm=algorithm)
    assert len(found) == 40 + 780 + 9880


@pytest.mark.parametrize("shape", ["dense", "sparse"])
def test_max_results_allows_exactly_that_many(algorithm, shape):
    baskets, min_count = SHAPES[shape]
    options = {"min_count": min_count, "algorithm": algorithm}
    n = len(naive.frequent(baskets, min_count))
    assert len(orebody.mine_itemsets(baskets, max_results=n, **options)) == n
    with pytest.raises(orebody.LimitError, match="max_results"):
        orebody.mine_itemsets(baskets, max_results=n - 1, **options)


def test_a_result_past_the_memory_budget_is_refused(algorithm):
    baskets = random_baskets(6, 1000, [0.6] * 100)
    with pytest.raises(orebody.LimitError, match="memory="):
        orebody.mine_itemsets(baskets, min_count=5, algorithm=algorithm, memory="20MB")


def test_ctrl_c_stops_a_long_search(algorithm):
    orebody.mine_itemsets(list(combinations(range(6), 4)), min_count=2, algorithm=algorithm)
    holds = np.random.default_rng(0).random((40_000, 400)) < 0.5  # 10^9 candidates, few frequent
    baskets = orebody.read_baskets(holds)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            orebody.mine_itemsets(baskets, min_count=3500, algorithm=algorithm, memory="8GB")
    finally:
        timer.cancel()
