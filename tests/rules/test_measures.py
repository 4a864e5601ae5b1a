from itertools import product
from math import inf, isnan, sqrt

import numpy as np
import pytest
from scipy import stats

import orebody
from orebody.rules.measures import MEASURES, Counts, measure
from tests.naive import best_rules as naive

SHOP = [["paint", "brush"]] * 6 + [["paint"]] * 2 + [["brush"]] * 3
SHOP += [["tape", "roller"]] * 4 + [["tape"]] * 5


def of(name, both, x, y, n):
    return measure(name, Counts(*np.array([[both], [x], [y]], float), float(n)))[0]


def tables(n):
    for both, x, y in product(range(n + 1), repeat=3):
        if max(x + y - n, 0) <= both <= min(x, y):
            yield both, x, y, n


@pytest.mark.parametrize(
    ("name", "brush_to_paint", "roller_to_tape"),
    [
        ("both", 6, 4),
        ("antecedent_only", 3, 0),
        ("consequent_only", 2, 5),
        ("neither", 9, 11),
        ("support", 0.3, 0.2),
        ("confidence", 2 / 3, 1),
        ("lift", 5 / 3, 20 / 9),
        ("leverage", 0.12, 0.11),
        ("conviction", 1.8, inf),
        ("coverage", 0.45, 0.2),
        ("jaccard", 6 / 11, 4 / 9),
        ("cosine", sqrt(0.5), 2 / 3),
        ("kulczynski", 17 / 24, 13 / 18),
        ("imbalance_ratio", 1 / 11, 5 / 9),
        ("zhang", (2 / 3 - 2 / 11) / (2 / 3), 1 - 5 / 16),
        ("certainty", (2 / 3 - 0.4) / 0.6, 1),
        ("odds_ratio", 9, inf),
        ("phi", 0.4923659639173309, 0.5527707983925666),
        ("chi_squared", 4.848484848484849, 6.111111111111111),
        ("fisher_p", 0.03989045010716837, 0.026006191950464396),
        ("fisher_p_greater", 0.03989045010716837, 0.026006191950464396),
        ("adjusted_p", 24 * 0.03989045010716837, 24 * 0.026006191950464396),
    ],
)
def test_a_rule_has_its_table_and_each_measure(name, brush_to_paint, roller_to_tape):
    rules = orebody.mine_rules(SHOP, min_count=2, min_confidence=0.4)
    values = [rules.filter(antecedent=item).measure(name)[0] for item in ("brush", "roller")]
    assert values == pytest.approx([brush_to_paint, roller_to_tape], rel=1e-13)


def test_fishers_p_and_g_are_exact_on_every_small_table():
    for table in (*tables(1), *tables(9), *list(tables(70))[::23]):
        assert of("fisher_p", *table) == pytest.approx(naive.fisher_p(*table), rel=1e-12, abs=0)
        assert of("g_statistic", *table) == pytest.approx(naive.g_statistic(*table), abs=1e-12)


@pytest.mark.parametrize("both", [1, 2, 9, 40])
def test_fishers_p_keeps_its_digits_among_two_billion_baskets(both):
    table = both, 60, 50_000_000, 2_000_000_000
    x, y, n = table[1:]
    expected = float(naive.fisher_p(both, x, y, n))
    assert of("fisher_p", *table) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_lower_bound_of_lift_is_wilsons():
    low = stats.binomtest(7, 9, alternative="greater").proportion_ci(method="wilson").low
    assert of("lift_lower_bound", 7, 9, 20, 100) == pytest.approx(low / 0.2)
    assert of("lift_lower_bound", 0, 9, 20, 100) == 0


@pytest.mark.filterwarnings("error")
def test_measures_are_undefined_just_where_the_manual_says():
    for both, x, y, n in tables(5):
        is_constant = x in (0, n) or y in (0, n)
        undefined = {
            "confidence": x == 0,
            **dict.fromkeys(["lift", "cosine", "kulczynski", "lift_lower_bound"], x * y == 0),
            **dict.fromkeys(["conviction", "certainty"], x == 0 or y == n),
            **dict.fromkeys(["jaccard", "imbalance_ratio"], x == y == 0),
            "zhang": x in (0, n) or y == 0,
            **dict.fromkeys(["odds_ratio", "phi", "chi_squared"], is_constant),
        }
        for name in MEASURES:
            assert isnan(of(name, both, x, y, n)) == undefined.get(name, False), (name, both, x, y)


def test_sorting_puts_the_best_first_unless_told_otherwise():
    rules = orebody.mine_rules(SHOP, min_count=2, min_confidence=0.4)
    p_values = sorted(rules.measure("fisher_p"))
    assert list(rules.sort("fisher_p").measure("fisher_p")) == p_values
    assert list(rules.sort("fisher_p", descending=True).measure("fisher_p")) == p_values[::-1]
    assert rules.sort(["odds_ratio", "coverage"])[0].antecedent == ("tape",)
    assert len(rules.filter(max_fisher_p=0.03, min_conviction=2)) == 1


def test_the_significant_rules_of_noise_are_just_the_planted_ones():
    flags = np.random.default_rng(0).random((2000, 30)) < 0.2
    flags[:600, 1] = flags[:600, 0]
    rules = orebody.mine_rules(flags, min_count=5, min_confidence=0, max_size=2)
    assert len(rules.filter(max_fisher_p=0.05)) > 10
    assert {rule[:2] for rule in rules.significant()} == {((0,), (1,)), ((1,), (0,))}
    assert np.array_equal(rules[:5].measure("adjusted_p"), rules.measure("adjusted_p")[:5])
    with pytest.raises(orebody.InputError, match="alpha"):
        rules.significant(5)


def test_rules_counted_in_new_baskets_allow_for_their_own_number():
    rules = orebody.mine_rules(SHOP, min_count=2, min_confidence=0.4)[:3].evaluate(SHOP)
    assert rules.measure("adjusted_p") == pytest.approx(3 * rules.measure("fisher_p"))
