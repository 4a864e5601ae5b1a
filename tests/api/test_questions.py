import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.itemsets.query import least_count
from tests.naive.itemsets import as_dict, random_baskets, repeated

FRUIT = repeated(
    [["fig"], ["fig", "date"], ["plum"], ["pear"], ["lime"], ["kiwi"]], [3, 2, 4, 4, 4, 3]
)
FORTY = [range(40)] * 3


@given(st.integers(1, 10**9), st.floats(0, 1, exclude_min=True))
def test_a_support_becomes_the_least_count_that_meets_it(n, support):
    count = least_count(support, n)
    assert (count - 1) / n < support <= count / n
    assert least_count(count / n, n) == count


@pytest.mark.parametrize(("n", "support"), [(50, 0.14), (41, 7 / 41), (100, np.float64(0.07))])
def test_an_itemset_exactly_on_the_threshold_is_kept(n, support):
    baskets = repeated([["kite", "string"], ["glue"], []], [7, 6, n - 13])
    found = orebody.mine_itemsets(baskets, min_support=support)
    assert [itemset.items for itemset in found] == [("kite",), ("string",), ("kite", "string")]


def test_a_share_may_be_written_as_a_percentage():
    rules = orebody.mine_rules(FRUIT, min_support="10%", min_confidence="40 %")
    assert list(rules) == list(orebody.mine_rules(FRUIT, min_count=2, min_confidence=0.4))
    assert len(rules) == 2
    assert "at 0.7% " in orebody.best_rules(FRUIT, alpha="0.7%").notes[0]


@pytest.mark.parametrize("name", ["mine_itemsets", "count_itemsets", "mine_rules", "best_rules"])
def test_the_readers_options_may_be_passed_along(name):
    orders = {"id": sorted([*range(40)] * 2), "what": list("abcd") * 20, "other": [1] * 80}
    find, reading = getattr(orebody, name), {"basket": "id", "item": "what"}
    found = find(orders, min_count=2, **reading)
    assert found
    assert repr(found) == repr(find(orebody.read_baskets(orders, **reading), min_count=2))


def test_itemsets_take_no_readers_options():
    with pytest.raises(orebody.InputError, match="`sep=` says how to read baskets"):
        orebody.mine_rules(orebody.mine_itemsets(FRUIT, min_count=2), sep=",")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give one of"),
        ({"min_support": 0.1, "top": 3}, "not more"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": -0.1}, "above 0"),
        ({"min_support": float("nan")}, "not nan"),
        ({"min_support": "0.01"}, "must be a number"),
        ({"min_support": "101%"}, "such as '5%', not '101%'"),
        ({"min_support": "x%"}, "not 'x%'"),
        ({"min_suport": 0.1}, 'mine_itemsets has no option min_suport. Did you mean "min_support"'),
        ({"min_count": 1, "baskit": "id"}, 'Did you mean "basket"'),
        ({"min_support": 5}, "5% is 0.05. For 5 baskets, pass `min_count=5`"),
        ({"min_count": 0}, "1 or more"),
        ({"min_count": 0.5}, "whole number"),
        ({"min_count": 1, "min_size": 3, "max_size": 2}, "is above"),
        ({"min_count": 1, "kind": "Closed"}, "'closed'"),
        ({"min_count": 1, "algorithm": "lcm"}, "'eclat'"),
        ({"top": 1, "kind": "maximal"}, "depends on the threshold"),
        ({"min_count": 1, "threads": 0}, "threads"),
        ({"min_count": 1, "memory": "lots"}, "512MB"),
        ({"min_count": 1, "device": "gpu"}, "'cpu'"),
    ],
)
def test_a_bad_option_is_named_before_any_file_is_read(options, message):
    with pytest.raises(orebody.InputError, match=re.escape(message)):
        orebody.mine_itemsets("no such file", **options)


@pytest.mark.parametrize(
    ("mine", "option"),
    [
        (orebody.mine_itemsets, "require"),
        (orebody.count_itemsets, "exclude"),
        (orebody.mine_rules, "consequent"),
    ],
)
def test_an_unknown_item_names_the_nearest(mine, option):
    with pytest.raises(orebody.InputError, match=r'no item "Plums"\. Did you mean "plum"'):
        mine(FRUIT, min_count=1, **{option: ["Plums"]})


def test_an_item_cannot_be_both_required_and_excluded():
    with pytest.raises(orebody.InputError, match='"fig" is both'):
        orebody.mine_itemsets(FRUIT, min_count=1, require="fig", exclude=["fig", "kiwi"])


def test_an_empty_result_gives_the_highest_support(caplog):
    itemsets = orebody.mine_itemsets(FRUIT, min_support=0.5)
    for result in (
        itemsets,
        orebody.mine_rules(itemsets),
        orebody.mine_rules(FRUIT, min_support=0.5),
    ):
        assert list(result) == []
        assert '25%: "fig" is in 5 of 20 baskets' in " ".join(repr(result).split())
    assert caplog.text.count("highest support is 25%") == 3


def test_no_rules_from_single_items_gives_the_highest_support_of_a_pair():
    assert "pair is 10%, or 2 baskets" in orebody.mine_rules(FRUIT, min_count=3).notes[1]


@pytest.mark.parametrize(
    ("options", "notes"),
    [
        ({"consequent": "c"}, ["No two items that the other options allow are together in 20"]),
        ({"exclude": "b"}, ["No two items that the other options allow", "or 3 baskets."]),
        ({"exclude": ["b", "d"]}, ["No two items that the other options allow"]),
        ({"exclude": list("abcd")}, ["No basket holds an item that is not excluded."]),
        ({"max_size": 1}, ["`max_size=1` allows none"]),
    ],
)
def test_no_rules_is_not_blamed_on_the_baskets_where_an_option_is_the_cause(options, notes):
    baskets = [["a", "b"]] * 30 + [["c"]] * 30 + [["a", "d"]] * 3
    found = orebody.mine_rules(baskets, min_count=20, **options).notes
    assert all(part in note for part, note in zip(notes, found, strict=True))


def suggestions(error):
    found = re.findall(r"`(\w+)=([^`]+)`", str(error).partition("would work")[2])
    return [{name: int(value) if value.isdigit() else value.strip('"')} for name, value in found]


@pytest.mark.parametrize(
    ("baskets", "limit", "expected"),
    [
        (FORTY, {}, {"max_size", "kind"}),
        ([range(3000)] * 2, {"min_size": 2}, {"max_size", "kind"}),
        (random_baskets(0, 200, [0.9] * 60), {"memory": "4MB"}, {"min_count", "max_size"}),
        (random_baskets(0, 200, [0.9] * 60), {"max_results": 5000}, {"min_count", "max_size"}),
    ],
)
def test_too_many_itemsets_are_refused_with_options_that_work(
    baskets, limit, expected, monkeypatch
):
    monkeypatch.setattr("orebody.api.advice.TRIAL_SECONDS", 60)
    with pytest.raises(orebody.LimitError) as refusal:
        orebody.mine_itemsets(baskets, min_count=2, **limit)
    options = suggestions(refusal.value)
    assert {name for option in options for name in option} == expected
    for option in options:
        assert len(orebody.mine_itemsets(baskets, **{"min_count": 2} | limit | option))


def test_max_results_is_inclusive_and_stops_a_count_too():
    assert len(orebody.mine_itemsets(FRUIT, min_count=1, max_results=7)) == 7
    assert len(orebody.mine_rules(FRUIT, min_count=1, min_confidence=0, max_results=2)) == 2
    with pytest.raises(orebody.LimitError, match="more than 6 itemsets"):
        orebody.mine_itemsets(FRUIT, min_count=1, max_results=6)
    with pytest.raises(orebody.LimitError, match="more than 1 rule"):
        orebody.mine_rules(FRUIT, min_count=1, min_confidence=0, max_results=1)
    with pytest.raises(orebody.LimitError):
        orebody.count_itemsets(random_baskets(0, 200, [0.9] * 90), min_count=2, max_results=10**6)


def test_the_budget_covers_the_searchs_record_as_well_as_the_result():
    baskets = orebody.read_baskets(random_baskets(0, 4000, [0.9] * 16))
    n_itemsets = 2**16 - 1
    assert len(orebody.mine_itemsets(baskets, min_count=1, memory=25 * n_itemsets)) == n_itemsets
    with pytest.raises(orebody.LimitError, match="memory="):
        orebody.mine_itemsets(baskets, min_count=1, memory=18 * n_itemsets)


def test_too_many_rules_are_refused_before_they_are_made():
    with pytest.raises(orebody.LimitError, match=r"rules.*`max_consequent=1`"):
        orebody.mine_rules([range(20)], min_count=1, memory="200MB")


def test_an_itemset_takes_at_most_16_bytes():
    baskets = orebody.read_baskets(random_baskets(0, 200, [0.9] * 20))
    orebody.mine_itemsets(baskets, min_count=100)
    tracemalloc.start()
    itemsets = orebody.mine_itemsets(baskets, min_count=60)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 8 < held / len(itemsets) <= 16


def test_calls_from_several_threads_do_not_disturb_each_other():
    baskets = orebody.read_baskets(random_baskets(1, 500, [0.5] * 16))

    def mine(min_count):
        return as_dict(orebody.mine_itemsets(baskets, min_count=min_count))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(mine, range(20, 36))) == list(map(mine, range(20, 36)))
