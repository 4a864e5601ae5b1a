import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, random_baskets, repeated, small_baskets


@st.composite
def questions(draw):
    baskets = draw(small_baskets(most_items=6))
    items = st.sampled_from(sorted({item for basket in baskets for item in basket}))
    side = st.none() | st.none() | st.lists(items, max_size=4)
    options = {
        "min_confidence": draw(st.sampled_from([0, 0.3, 0.5, 2 / 3, 1])),
        "min_lift": draw(st.sampled_from([None, None, 1, 1.5])),
        "max_consequent": draw(st.sampled_from([None, 1, 2])),
        "antecedent": draw(side),
        "consequent": draw(side),
    }
    narrowing = {
        "max_size": draw(st.sampled_from([None, None, 2, 3])),
        "exclude": draw(st.lists(items, max_size=1)),
    }
    return baskets, draw(st.sampled_from([1, 2, 4, 71])), narrowing, options


@given(questions())
def test_rules_from_baskets_are_those_of_the_definition(question):
    baskets, min_count, narrowing, options = question
    expected = naive.rules(baskets, naive.itemsets(baskets, min_count, **narrowing), **options)
    assert (
        as_dict(orebody.mine_rules(baskets, min_count=min_count, **narrowing, **options))
        == expected
    )


@pytest.mark.parametrize("kind", ["all", "closed", "maximal", "generators"])
@given(question=questions(), min_size=st.sampled_from([1, 3]))
def test_rules_from_any_itemsets_have_true_counts(kind, question, min_size):
    baskets, min_count, narrowing, options = question
    itemsets = orebody.mine_itemsets(baskets, min_count=min_count, kind=kind, min_size=min_size)
    sources = {
        items: count
        for items, count in as_dict(itemsets).items()
        if len(items) <= (narrowing["max_size"] or 9) and items.isdisjoint(narrowing["exclude"])
    }
    found = orebody.mine_rules(itemsets, **narrowing, **options)
    assert as_dict(found) == naive.rules(baskets, sources, **options)


@given(small_baskets(most_items=6))
def test_rules_go_by_confidence_then_count_in_one_order(baskets):
    rules = list(orebody.mine_rules(baskets, min_count=1, min_confidence=0.2, threads=1))
    assert rules == sorted(rules, key=lambda rule: (-rule.confidence, -rule.count))
    itemsets = orebody.mine_itemsets(baskets[::-1], min_count=1, threads=3)
    assert list(orebody.mine_rules(itemsets, min_confidence=0.2)) == rules


def test_many_rules_are_the_same_on_any_number_of_threads():
    baskets = orebody.read_baskets(random_baskets(0, 300, [0.8] * 16, 2))
    one, three = (orebody.mine_rules(baskets, min_count=75, threads=n) for n in (1, 3))
    assert len(one) > 300_000
    assert one.to_arrow().equals(three.to_arrow())


def test_a_confidence_of_one_gives_the_certain_rules():
    baskets = repeated([["pen", "ink"], ["ink"], ["pad", "ink"], ["clip"]], [3, 2, 2, 1])
    assert list(orebody.mine_rules(baskets, min_count=2, min_confidence=1.0)) == [
        (("pen",), ("ink",), 3, 3, 7, 3 / 8, 1.0, 8 / 7, 3 / 64),
        (("pad",), ("ink",), 2, 2, 7, 2 / 8, 1.0, 8 / 7, 2 / 64),
    ]


def test_a_confidence_exactly_on_the_threshold_is_kept():
    baskets = repeated([["a", "b"], ["a"], ["b"]], [7, 34, 100])
    assert len(orebody.mine_rules(baskets, min_count=7, min_confidence=7 / 41)) == 1


def test_consequents_may_have_several_items():
    rows = [["drill", "bit", "plug", "screw"], ["screw"], ["plug", "screw"], ["bit"]]
    rules = orebody.mine_rules(repeated(rows, [3, 2, 1, 1]), min_count=3, min_confidence=0.9)
    assert len(rules) == 27
    assert (("drill",), ("bit", "plug", "screw")) in [rule[:2] for rule in rules]


def test_a_long_closed_set_gives_its_rules_without_its_other_subsets():
    closed = orebody.mine_itemsets([range(80)] * 3 + [[0]], min_count=2, kind="closed")
    assert len(orebody.mine_rules(closed, max_consequent=1)) == 80


def test_a_consequent_keeps_the_search_from_itemsets_without_it():
    baskets = [[f"part{j}" for j in range(50)]] * 3 + [["phone", "case"]] * 2
    rules = orebody.mine_rules(baskets, min_count=2, consequent="case")
    assert [rule[:3] for rule in rules] == [(("phone",), ("case",), 2)]


def test_itemsets_cannot_give_rules_below_their_own_threshold():
    itemsets = orebody.mine_itemsets([["a", "b"]] * 3 + [["c", "d"]] * 4, min_count=3)
    assert len(orebody.mine_rules(itemsets, min_count=4)) == 2
    with pytest.raises(orebody.InputError, match="count of 3 or more"):
        orebody.mine_rules(itemsets, min_count=2)
