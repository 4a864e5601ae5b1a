import pytest

import orebody
from tests.naive import rule_uses as naive


def test_a_longer_rule_that_is_no_more_confident_is_dropped():
    baskets = [["torch", "battery", "map"]] * 3 + [["torch", "battery"], ["battery"]] * 2
    rules = orebody.mine_rules(
        baskets + [["map"]] * 4, min_count=2, min_confidence=0.7, max_consequent=1
    )
    assert len(rules) == 4
    assert {rule[:5] for rule in rules.without_redundant()} == {
        (("battery",), ("torch",), 5, 7, 5),
        (("torch",), ("battery",), 5, 5, 7),
        (("battery", "map"), ("torch",), 3, 3, 5),
    }


@pytest.mark.parametrize("seed", range(8))
def test_only_the_rules_that_are_present_make_others_redundant(seed):
    rules = orebody.mine_rules(naive.random_baskets(seed), min_count=3, min_confidence=0.3)
    unseen = rules.evaluate(naive.random_baskets(seed + 1, n_baskets=6))
    for some in (rules, rules.sort("lift")[::3], rules[[0, 0, 1]], rules[:0], unseen):
        expected = [rule[:3] for rule in naive.without_redundant(some)]
        assert [rule[:3] for rule in some.without_redundant()] == expected


def test_a_consequent_with_many_rules_is_searched_alike():
    baskets = naive.random_baskets(0, n_baskets=200, n_items=70)
    rules = orebody.mine_rules(baskets, min_count=3, min_confidence=0, max_size=3, consequent=5)
    assert list(rules.without_redundant()) == naive.without_redundant(rules)
