import numpy as np

from orebody import count_itemsets, read_baskets
from orebody.api import inspection
from orebody.runtime.resources import Resources


def survey(baskets):
    return inspection.survey(read_baskets(baskets), Resources())


def test_each_rung_has_the_itemsets_that_its_support_gives():
    flags = np.random.default_rng(0).random((300, 12)) < 0.3
    found = survey(flags)
    assert [rung.percent for rung in found.ladder] == [30, 20, 10, 5, 2, 1, 0.5]
    for rung in found.ladder:
        assert rung.n_itemsets == count_itemsets(flags, min_support=rung.percent / 100)
    assert found.suggestion.percent == 2


def test_the_ladder_ends_at_a_support_that_gives_too_many():
    found = survey([range(60)] * 4 + [[0]] * 6)
    assert [(rung.n_itemsets, rung.why_not) for rung in found.ladder[-2:]] == [
        (1, ""),
        (None, "over 1,000,000"),
    ]
    assert survey([range(60)] * 4).suggestion is None


def test_the_ladder_ends_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(inspection, "LADDER_SECONDS", 0)
    first, second = survey([[1, 2], [1], [1, 3]] * 10).ladder
    assert (first.n_itemsets, second.n_itemsets) == (1, None)


def test_baskets_with_no_items_have_no_ladder():
    assert survey([[], []]).ladder == survey([]).ladder == []
