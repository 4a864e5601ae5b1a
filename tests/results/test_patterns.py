import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from tests.naive import itemsets as naive
from tests.naive.itemsets import random_baskets, small_baskets

NUMBERS = random_baskets(0, 60, [0.7, 0.6, 0.5, 0.4, 0.3, 0.3])
WORDS = [[f"item {item}" for item in basket] for basket in NUMBERS]


@pytest.fixture(params=["mine_itemsets", "mine_rules"])
def mine(request):
    return getattr(orebody, request.param)


def items_of(row):
    return {item for part in row if isinstance(part, tuple) for item in part}


def test_a_result_is_indexed_like_a_list(mine):
    result = mine(WORDS, min_count=4)
    rows = list(result)
    assert (result[0], result[-1], list(result[3:40:2])) == (rows[0], rows[-1], rows[3:40:2])
    assert list(result[::-1][:5]) == rows[::-1][:5]
    assert list(result[[4, 1]]) == [rows[4], rows[1]]
    assert result.counts.tolist() == [row.count for row in rows]
    with pytest.raises(IndexError):
        result[len(rows)]


@pytest.mark.parametrize("baskets", [NUMBERS, WORDS])
@pytest.mark.parametrize("cut", [slice(None), slice(5, 9), slice(0)])
def test_every_frame_has_the_rows_that_iteration_gives(mine, baskets, cut):
    result = mine(baskets, min_count=4)[cut]
    as_tuples = [row._asdict() for row in result]
    as_lists = [
        {k: list(v) if isinstance(v, tuple) else v for k, v in row.items()} for row in as_tuples
    ]
    assert result.to_pandas().to_dict("records") == as_tuples
    assert result.to_polars().to_dicts() == as_lists
    table = result.to_arrow()
    table.validate(full=True)
    assert table.to_pylist() == as_lists


def test_sorting_is_stable_and_takes_several_measures(mine):
    result = mine(WORDS, min_count=4)
    assert list(result.sort(by="size", descending=False)) == sorted(
        result, key=lambda row: len(items_of(row))
    )
    expected = sorted(result, key=lambda row: (-len(items_of(row)), -row.support))
    assert list(result.sort(by=["size", "support"])) == expected
    with pytest.raises(orebody.InputError, match='Did you mean "support"'):
        result.sort(by="suport")


def test_filters_by_item_measure_flag_and_function_agree_with_a_loop(mine):
    result = mine(NUMBERS, min_count=3)
    kept = [
        row
        for row in result
        if {0, 2} <= items_of(row) and 1 not in items_of(row) and row.count >= 5
    ]
    assert kept
    assert list(result.filter(require=[0, 2], exclude=1, min_count=5)) == kept
    assert list(result.filter(lambda row: row in kept)) == kept
    assert list(result.filter(np.array([row in kept for row in result]))) == kept
    assert list(result.filter(max_size=2)) == [row for row in result if len(items_of(row)) <= 2]


def test_rules_are_filtered_by_side_as_they_are_mined():
    sides = {"antecedent": [0, 1, 2], "consequent": [2, 3], "min_lift": 1.0}
    filtered = orebody.mine_rules(NUMBERS, min_count=2, min_confidence=0).filter(**sides)
    assert len(filtered)
    assert set(filtered) == set(orebody.mine_rules(NUMBERS, min_count=2, min_confidence=0, **sides))


def test_a_result_can_be_sent_to_another_process(mine):
    result = mine(WORDS, min_count=4)
    assert list(pickle.loads(pickle.dumps(result))) == list(result)


@given(small_baskets(), st.sampled_from(["all", "closed", "maximal", "generators"]), st.data())
def test_count_of_answers_for_any_itemset(baskets, kind, data):
    itemsets = orebody.mine_itemsets(baskets, min_count=3, kind=kind)
    items = data.draw(st.lists(st.sampled_from(itemsets.baskets.items)))
    assert itemsets.count_of(items) == naive.count(baskets, items)
