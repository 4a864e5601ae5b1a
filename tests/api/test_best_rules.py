"""What `best_rules` tells its user, and what it refuses."""

import numpy as np
import pytest

import orebody

PAIRS = [["tea", "milk"], ["jam", "toast"], ["egg"]] * 30


def test_a_short_result_says_why_and_states_the_size_limit():
    rules = orebody.best_rules(PAIRS, max_size=3)
    assert [rule[:2] for rule in rules] == [(("jam",), ("toast",)), (("milk",), ("tea",))]
    assert "at most 3 items" in rules.notes[0]
    assert "2 rules, not 100" in rules.notes[1]
    assert "at most 3 items" in " ".join(repr(rules).split())
    assert len(rules.significant()) == 2


def test_a_full_result_says_that_there_may_be_more():
    assert "may be more" in orebody.best_rules(PAIRS, top=1).notes[1]


@pytest.mark.parametrize(
    ("baskets", "options", "reason"),
    [
        ([["tea", "milk"]] * 50, {}, "in some baskets but not in all"),
        ([[], []], {}, "in some baskets but not in all"),
        (PAIRS[:6], {}, "takes more baskets"),
        ([["tea"], ["jam"]] * 50, {}, "more often than chance"),
        (PAIRS, {"min_support": 0.5}, "the other options"),
        (PAIRS, {"consequent": "egg"}, "the other options"),
    ],
)
def test_an_empty_result_says_why(baskets, options, reason, caplog):
    rules = orebody.best_rules(baskets, **options)
    assert list(rules) == []
    assert reason in rules.notes[0]
    assert "at most 4 items" in caplog.text


def test_a_consequent_that_fills_the_list_is_named():
    flags = np.random.default_rng(0).random((6000, 15)) < 0.05
    flags[:, 7] = flags.any(axis=1)
    rules = orebody.best_rules(flags, top=12)
    assert '`exclude="7"`' in rules.notes[-1]
    assert len(orebody.best_rules(flags, exclude="7")) == 0


def test_saved_best_rules_keep_their_order_notes_and_adjusted_p(tmp_path):
    rules = orebody.best_rules([*PAIRS, ["jam"], ["rare"]])
    rules.save(tmp_path / "best.json")
    loaded = orebody.load(tmp_path / "best.json")
    assert (list(loaded), loaded.notes) == (list(rules), rules.notes)
    assert np.array_equal(loaded.measure("adjusted_p"), rules.measure("adjusted_p"))


@pytest.mark.parametrize(
    "options",
    [{"top": 0}, {"alpha": 0}, {"alpha": 5}, {"max_size": 1}, {"min_lift": -1}, {"min_count": 0}],
    ids=str,
)
def test_an_option_out_of_range_is_refused_before_the_file_is_read(options):
    with pytest.raises(orebody.InputError, match=next(iter(options))):
        orebody.best_rules("absent.csv", **options)


def test_more_rules_than_max_results_is_an_error():
    with pytest.raises(orebody.LimitError, match="max_results"):
        orebody.best_rules(PAIRS, max_results=1)
