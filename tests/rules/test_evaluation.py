import csv
from math import isnan

import numpy as np
import pytest

import orebody
from tests.naive import rule_uses as naive

OLD = [["boot", "sock"]] * 4 + [["boot"]] + [["hat", "scarf"]] * 3 + [["sock"]] * 2
NEW = [["boot", "sock"], ["boot"], ["boot", "glove"], ["boot"], ["sock"], ["scarf"]]


@pytest.fixture
def scored():
    return orebody.mine_rules(OLD, min_count=2, min_confidence=0.6).evaluate(NEW)


def test_every_rule_stays_and_what_is_undefined_is_not_zero(scored):
    by_item = {rule.antecedent[0]: rule for rule in scored}
    assert {item: rule[2:5] for item, rule in by_item.items()} == {
        "boot": (1, 4, 2),
        "sock": (1, 2, 4),
        "hat": (0, 0, 1),
        "scarf": (0, 1, 0),
    }
    assert (by_item["boot"].confidence, by_item["boot"].lift) == (0.25, 0.75)
    assert by_item["scarf"].confidence == 0
    assert all(map(isnan, [by_item["hat"].confidence, by_item["hat"].lift, by_item["scarf"].lift]))
    assert scored.n_baskets == 6
    assert '"hat"' in scored.notes[-1]
    assert scored.sort("confidence")[-1].antecedent == ("hat",)
    assert len(scored.filter(min_lift=0)) == 2


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_rules_that_count_zero_are_saved_and_loaded(scored, tmp_path, suffix):
    scored.save(tmp_path / f"scored.{suffix}")
    loaded = orebody.load(tmp_path / f"scored.{suffix}")
    assert [rule[:5] for rule in loaded] == [rule[:5] for rule in scored]
    assert loaded.notes == scored.notes
    assert np.array_equal(loaded.measure("adjusted_p"), scored.measure("adjusted_p"))


def test_rules_that_count_zero_are_exported(scored, tmp_path):
    scored.save(tmp_path / "scored.csv")
    rows = list(csv.DictReader((tmp_path / "scored.csv").read_text().splitlines()))
    counts = [rule.count for rule in scored]
    assert [int(row["count"]) for row in rows] == counts
    assert scored.to_arrow()["count"].to_pylist() == list(scored.to_pandas()["count"]) == counts
    assert "{hat} => {scarf}" in repr(scored)


@pytest.mark.parametrize("seed", range(8))
def test_counts_are_those_of_the_new_baskets(seed):
    rules = orebody.mine_rules(naive.random_baskets(seed), min_count=3).sort("lift")[::2]
    new = naive.random_baskets(seed + 100, n_baskets=1 + 30 * seed, n_items=5 + seed)
    assert [rule[:5] for rule in rules.evaluate(new)] == naive.evaluate(rules, new)


def test_baskets_that_share_no_item_and_no_rules_at_all_are_counted(scored):
    assert not scored.evaluate([["x"], []]).measure("antecedent_count").any()
    assert len(scored[:0].evaluate(NEW)) == 0


def test_rules_over_integers_fit_a_file_of_their_digits(tmp_path):
    (tmp_path / "new.dat").write_text("2 10\n10 2 3\n10 4\n")
    rules = orebody.mine_rules([[2, 10]] * 3, min_count=1).evaluate(tmp_path / "new.dat")
    assert {rule[:4] for rule in rules} == {((2,), (10,), 2, 2), ((10,), (2,), 2, 3)}
