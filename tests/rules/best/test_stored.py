import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orebody
from orebody.rules.best import stored
from tests.naive.itemsets import random_baskets
from tests.naive.shards import cramped


def planted(seed):
    """Items that follow from one, two, three and four others."""
    baskets = random_baskets(seed, 1500, [0.5] * 9 + [0.05] * 9, n_copies=2)
    causes = {100: {0}, 101: {1, 2}, 102: {3, 4, 5}, 103: {5, 6, 7, 8}}
    return [it + [item for item, cause in causes.items() if cause <= set(it)] for it in baskets]


@settings(max_examples=25)
@given(
    st.integers(0, 100),
    st.fixed_dictionaries(
        {"top": st.sampled_from([1, 10, 500]), "max_size": st.sampled_from([2, 3, 4, None])},
        optional={
            "min_count": st.just(100),
            "consequent": st.just([102, 103]),
            "exclude": st.just([0, 5]),
            "min_confidence": st.just(0.9),
        },
    ),
)
def test_shards_give_the_best_rules_of_memory(seed, options):
    baskets = planted(seed)
    with cramped(6000) as where:
        found = orebody.best_rules(baskets, **options, **where)
    expected = orebody.best_rules(baskets, **options)
    assert (list(found), found.notes) == (list(expected), expected.notes)


@pytest.mark.parametrize("room", [1, 5000, 30_000, 10**6])
def test_questions_that_do_not_fit_in_one_table_are_asked_in_turn_or_loaded(monkeypatch, room):
    monkeypatch.setattr(stored, "MOST_BITS", 10)
    monkeypatch.setattr(stored, "LOADED_BYTES", 10**9 // room)
    with cramped(20_000) as where:
        found = orebody.best_rules(planted(0), top=500, max_size=5, memory=10**9, **where)
    assert list(found) == list(orebody.best_rules(planted(0), top=500, max_size=5))
    assert max(len(rule.antecedent) for rule in found) == 4


def test_an_item_with_more_triples_than_a_table_holds_has_its_baskets_loaded(monkeypatch):
    monkeypatch.setattr(stored, "MOST_BITS", 3)
    with cramped(20_000) as where:
        found = orebody.best_rules(planted(0), max_size=3, **where)
    expected = orebody.best_rules(planted(0), max_size=3)
    assert (list(found), found.stats) == (list(expected), expected.stats)


def test_one_item_with_more_questions_and_baskets_than_fit_is_refused(monkeypatch):
    monkeypatch.setattr(stored, "MOST_BITS", 3)
    monkeypatch.setattr(stored, "LOADED_BYTES", 10**9)
    with cramped(20_000) as where, pytest.raises(orebody.LimitError, match="memory="):
        orebody.best_rules(planted(0), memory=10**9, **where)
