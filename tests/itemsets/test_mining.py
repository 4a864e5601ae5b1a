import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.itemsets.mining import CLASSICS
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, repeated, small_baskets

KINDS = ["all", "closed", "maximal", "generators"]
ALGORITHMS = ["eclat", *CLASSICS]
FORTY = [[f"part{j:02}" for j in range(40)]] * 3


@st.composite
def questions(draw):
    baskets = draw(small_baskets())
    items = draw(st.permutations(sorted({item for basket in baskets for item in basket})))
    n_required, n_excluded = draw(st.sampled_from([(0, 0), (0, 0), (1, 0), (0, 2), (2, 1)]))
    options = {
        "kind": draw(st.sampled_from(KINDS)),
        "min_size": draw(st.sampled_from([1, 1, 2, 3, 5])),
        "require": items[:n_required],
        "exclude": items[n_required : n_required + n_excluded],
    }
    options["max_size"] = draw(st.none() | st.integers(options["min_size"], 6))
    if options["kind"] != "maximal" and draw(st.booleans()):
        return baskets, options | {"top": draw(st.integers(1, 40))}
    return baskets, options | {"min_count": draw(st.sampled_from([1, 2, 3, 5, 71, 140]))}


@pytest.mark.parametrize("seed", range(6))
@given(question=questions())
def test_any_question_gets_the_answer_of_the_definitions(seed, question):
    baskets, options = question
    random.Random(seed).shuffle(baskets)
    expected = naive.itemsets(baskets, **options)
    assert as_dict(orebody.mine_itemsets(baskets, threads=1 + seed % 3, **options)) == expected
    assert orebody.count_itemsets(baskets, **options) == len(expected)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(question=questions(), shuffler=st.randoms(use_true_random=False))
def test_the_order_is_the_same_for_any_algorithm_threads_and_rows(algorithm, question, shuffler):
    baskets, options = question
    first = list(orebody.mine_itemsets(baskets, threads=1, **options))
    shuffled = [shuffler.sample(basket, len(basket)) for basket in baskets[::-1]]
    assert list(orebody.mine_itemsets(shuffled, threads=3, algorithm=algorithm, **options)) == first


@given(small_baskets(), st.sampled_from(KINDS))
def test_itemsets_go_by_count_then_size_then_their_rarest_items(baskets, kind):
    def key(itemset):
        ranks = [(-naive.count(baskets, [item]), item) for item in itemset.items]
        return -itemset.count, len(itemset.items), sorted(ranks, reverse=True)

    itemsets = list(orebody.mine_itemsets(baskets, min_count=1, kind=kind))
    assert itemsets == sorted(itemsets, key=key)
    assert all(list(itemset.items) == sorted(itemset.items) for itemset in itemsets)


def test_a_maximal_set_has_its_own_count_and_not_a_subsets():
    rows = [["tent", "peg"], ["tent", "lamp"], ["lamp"], ["peg", "rope"], ["rope"]]
    found = orebody.mine_itemsets(repeated(rows, [2, 1, 4, 3, 1]), min_count=1, kind="maximal")
    assert [itemset[:2] for itemset in found] == [
        (("peg", "rope"), 3),
        (("peg", "tent"), 2),
        (("lamp", "tent"), 1),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kind": "closed"}, 1),
        ({"kind": "maximal"}, 1),
        ({"kind": "generators"}, 0),
        ({"max_size": 2}, 820),
        ({"min_size": 39}, 41),
        ({"min_size": 38, "max_size": 38}, 780),
        ({"require": FORTY[0][:35]}, 32),
    ],
)
def test_items_that_always_come_together_do_not_explode_a_small_answer(options, expected):
    assert len(as_dict(orebody.mine_itemsets(FORTY, min_count=2, **options))) == expected


def test_counting_has_no_largest_number():
    assert orebody.count_itemsets(FORTY, min_count=2) == 2**40 - 1
    assert orebody.count_itemsets(FORTY, top=5) == 2**40 - 1
    assert orebody.count_itemsets([range(5000)], min_count=1, min_size=2) == 2**5000 - 5001


def test_a_closed_set_may_have_thousands_of_items():
    found = orebody.mine_itemsets([range(30_000), range(20_000)], min_count=1, kind="closed")
    assert [(len(itemset.items), itemset.count) for itemset in found] == [(20_000, 2), (30_000, 1)]


def test_maximal_sets_are_found_where_the_closed_ones_are_countless():
    baskets = [[item for item in range(90) if item != row] for row in range(90)]
    baskets += [range(90)] * 5
    assert [len(s.items) for s in orebody.mine_itemsets(baskets, min_count=5, kind="maximal")] == [
        90
    ]


def test_top_reports_the_threshold_that_it_found():
    baskets = repeated([["a", "b"], ["a"], ["c"], ["d"]], [3, 2, 3, 1])
    found = orebody.mine_itemsets(baskets, top=2)
    assert (len(found), found.min_count, found.stats["min_count"]) == (4, 3, 3)


def test_a_one_pass_iterator_will_do():
    baskets = (iter(basket) for basket in [["tea"], ["tea", "cup"], ["cup", "tea"]])
    assert len(orebody.mine_itemsets(baskets, min_count=2)) == 3
