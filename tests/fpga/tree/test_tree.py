import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import LimitError
from orebody.fpga.tree import core, projection
from orebody.fpga.tree.core import Tree
from orebody.fpga.tree.ops import TreeOp
from orebody.fpga.words import Op, ops_of, pack
from tests.fpga.agreement import (
    agrees_with_amaranth,
    agrees_with_twin,
    mines_as_predicted,
    simulated,
    words_of,
)
from tests.fpga.harness import TwinPort, search_of
from tests.naive.itemsets import random_baskets

CORE = Tree(4)
CLEAR = [(Op.CLEAR, 0)]
SUBSETS = [[item for item in range(4) if mask >> item & 1] for mask in range(16)]


def written(items):
    return [(Op.ITEM, item) for item in items] + [(TreeOp.END, 0)]


def scanned(items):
    return [(TreeOp.SCAN, item) for item in items] + [(Op.READ, 0)]


sets = st.sampled_from(SUBSETS) | st.lists(st.integers(0, 15), max_size=5, unique=True).map(sorted)
steps = st.one_of(sets.map(written), sets.map(written), sets.map(scanned), st.just(CLEAR))
programs = st.lists(steps, min_size=10, max_size=40).map(lambda rest: words_of([CLEAR, *rest]))


@given(programs, st.sampled_from([0, 0.3, 0.8]))
def test_the_tree_answers_as_its_twin_does_under_stalls(words, stalls):
    agrees_with_twin(CORE, words, stalls)


@settings(max_examples=4)
@given(programs)
def test_the_compiled_tree_is_amaranths_cycle_for_cycle(words):
    agrees_with_amaranth(CORE, words)


@given(st.lists(st.sampled_from(SUBSETS), max_size=40) | st.just(SUBSETS))
def test_baskets_in_lexical_order_always_fit_and_every_subset_is_counted(baskets):
    words = words_of([CLEAR, *map(written, sorted(baskets)), *map(scanned, SUBSETS)])
    counts = [sum(set(items) <= set(basket) for basket in baskets) for items in SUBSETS]
    assert np.array_equal(simulated(CORE).exchange([words]), pack(Op.COUNT, counts))


def test_an_item_that_finds_no_element_spoils_every_answer_until_the_tree_is_cleared():
    backwards = map(written, sorted(SUBSETS, reverse=True))
    words = words_of([CLEAR, *backwards, scanned([0]), scanned([]), CLEAR, scanned([0])])
    answers = simulated(CORE).exchange([words])
    assert ops_of(answers).tolist() == [TreeOp.SPILLED, TreeOp.SPILLED, Op.COUNT]


def test_an_element_counts_past_16_bits():
    mines_as_predicted(CORE, [[0, 1, 2, 3, 4]] * 66_000 + [[0]], 66_000)


def test_databases_with_more_baskets_than_an_element_counts_go_in_tiles(monkeypatch):
    monkeypatch.setattr(core, "MOST_BASKETS", 31)
    monkeypatch.setattr(projection, "BATCH_MASKS", 300)
    mines_as_predicted(CORE, random_baskets(0, 200, [0.5] * 9), 10)


@pytest.mark.parametrize("n_items", [1, 3, 4, 5])
@pytest.mark.parametrize("max_size", [1, 2, 9])
def test_the_items_may_be_fewer_or_more_than_the_tree_holds(n_items, max_size):
    mines_as_predicted(CORE, random_baskets(1, 60, [0.7] * n_items), 4, max_size=max_size)


def test_too_many_itemsets_are_refused_though_the_host_found_few():
    search = search_of([range(6)], 1, max_results=62)
    with pytest.raises(LimitError, match="more than 62"):
        CORE.mine(search, TwinPort(CORE))
