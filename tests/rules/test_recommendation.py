import numpy as np
import pandas as pd
import pytest

import orebody
from tests.naive import rule_uses as naive

MEALS = (
    [["pasta", "sauce", "cheese"]] * 4
    + [["pasta", "sauce"]] * 3
    + [["pasta"], ["cheese", "wine"], ["cheese", "wine"], ["wine"]]
)
NEW = [["pasta"], ["pasta", "cheese"], ["wine", "unheard-of"], ["pasta", "sauce", "cheese"], []]


@pytest.fixture
def rules():
    return orebody.mine_rules(MEALS, min_count=2, max_consequent=1)


def pairs(found, by="confidence"):
    return [(one.item, getattr(one, by)) for one in found]


def test_each_missing_item_comes_once_with_its_best_confidence(rules):
    expected = [[("sauce", 0.875), ("cheese", 0.5)], [("sauce", 1)], [("cheese", 2 / 3)], [], []]
    assert [pairs(rules.recommend(basket)) for basket in NEW] == expected
    assert list(map(pairs, rules.recommend(NEW))) == expected
    assert rules.recommend(NEW[1]) == [("sauce", 1, 11 / 7, 4, ("cheese", "pasta"))]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("by", ["confidence", "lift"])
def test_recommendations_are_those_of_trying_every_rule(seed, by):
    n_items = 60 if seed % 3 == 0 else 9
    old, new = (naive.random_baskets(seed + j, 60, n_items + j) for j in (0, 1))
    new += [basket[-2:] for basket in new]
    mined = orebody.mine_rules(old, min_count=4, min_confidence=0.1)
    for rules in (mined, mined[::3], mined.evaluate(new[:9]), mined[:0]):
        records = list(rules)
        expected = [naive.recommend(records, basket, by) for basket in new]
        for n in (1, 3, None):
            found = [pairs(one, by) for one in rules.recommend(new, n, by=by)]
            assert found == [one[:n] for one in expected]


def test_threads_and_the_order_of_the_rules_change_nothing():
    baskets = naive.random_baskets(0, 20_000, 14)
    one, many = (
        orebody.mine_rules(baskets, min_count=300, min_confidence=0, threads=n) for n in (1, 3)
    )
    assert one.recommend(baskets, 4).to_arrow() == many[::-1].recommend(baskets, 4).to_arrow()


def test_a_filtered_result_recommends_only_from_its_own_rules(rules):
    assert len(rules.recommend(["pasta"])) == 2
    assert pairs(rules.filter(consequent="cheese").recommend(["pasta"])) == [("cheese", 0.5)]


@pytest.mark.parametrize("form", [set, tuple, iter, np.array, pd.Series, lambda items: items[0]])
def test_one_basket_comes_in_any_flat_form(rules, form):
    assert rules.recommend(form(["pasta"])) == rules.recommend([" pasta "])
    assert len(rules.recommend(form(["pasta"]))) == 2


def test_many_baskets_are_indexed_shown_and_exported(rules):
    found = rules.recommend(NEW, 1)
    assert (len(found), found[-3][0].item, found[3:], found[::4][1]) == (5, "cheese", [[], []], [])
    assert repr(found).splitlines()[:2] == [
        "3 recommendations for 3 of 5 baskets",
        "  1  sauce (88%)",
    ]
    frame = found.to_pandas()
    assert frame[["basket", "rank", "item", "antecedent"]].to_numpy().tolist() == [
        [1, 1, "sauce", "{pasta}"],
        [2, 1, "sauce", "{cheese, pasta}"],
        [3, 1, "cheese", "{wine}"],
    ]
    assert found.to_polars()["confidence"].to_list() == [0.875, 1, 2 / 3]
    assert rules.recommend([["jam"]]).to_arrow().num_rows == 0


def test_baskets_whose_labels_miss_the_rules_are_warned_of(rules, caplog):
    rules.recommend(NEW)
    assert not caplog.text
    rules.recommend([["PASTA"], ["WINE"]])
    assert 'No new basket holds "cheese", "pasta"' in caplog.text
    rules.recommend([["Pasta"], ["wine"]])
    assert 'spell "Pasta" in another letter case' in caplog.messages[-1]
    assert 'spell "Pasta"' in rules.evaluate([["Pasta"], ["wine"]]).notes[-1]


def test_recommendations_go_by_the_ids_that_were_kept(rules):
    orders = {"order": [70, 8, None, 70], "dish": ["pasta", "wine", "wine", "cheese"]}
    baskets = orebody.read_baskets(orders, basket="order", item="dish", keep_ids=True)
    table = rules.recommend(baskets).to_arrow().to_pydict()
    assert dict(zip(table["order"], table["item"], strict=True)) == {"70": "sauce", "8": "cheese"}


@pytest.mark.parametrize(
    ("options", "message"), [({"n": 0}, "n must be"), ({"by": "lifts"}, 'mean "lift"')]
)
def test_a_bad_option_is_named(rules, options, message):
    with pytest.raises(orebody.InputError, match=message):
        rules.recommend(["pasta"], **options)
