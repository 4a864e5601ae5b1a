from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orebody
from orebody.itemsets.eclat.driver import CrampedError
from orebody.itemsets.stored import class_tasks, classes, forms
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, random_baskets, small_baskets
from tests.naive.shards import cramped

KINDS = ["all", "closed", "maximal", "generators"]


def same(baskets, room, find=orebody.mine_itemsets, **options):
    """The result from shards, once it has proved to be that from memory, in the same order."""
    with cramped(room) as where:
        found = find(baskets, **options, **where)
    expected = find(
        baskets, **options | {"algorithm": "auto"} if "algorithm" in options else options
    )
    assert list(found) == list(expected)
    assert getattr(found, "min_count", 0) == getattr(expected, "min_count", 0)
    return found


@st.composite
def questions(draw, baskets):
    items = sorted({item for basket in baskets for item in basket})
    required, *others = draw(st.permutations(items))
    options = {
        "kind": draw(st.sampled_from(KINDS)),
        "min_size": draw(st.sampled_from([1, 1, 2, 3])),
    }
    options["max_size"] = draw(st.sampled_from([None, None, *range(options["min_size"], 5)]))
    options["require"] = [required][: draw(st.sampled_from([0, 0, 1]))]
    options["exclude"] = others[: draw(st.sampled_from([0, 0, 1]))]
    if options["kind"] != "maximal" and draw(st.integers(0, 3)) == 3:
        return options | {"top": draw(st.sampled_from([1, 3, 10, 1000]))}
    return options | {"min_count": draw(st.sampled_from([1, 2, 3, 5, 71, 140]))}


@settings(max_examples=120)
@given(
    small_baskets(7),
    st.sampled_from([40, 150, 2000]),
    st.sampled_from(["auto", "eclat"]),
    st.sampled_from([1, 100]),
    st.data(),
)
def test_shards_give_the_itemsets_of_the_definition(baskets, room, algorithm, basket_cost, data):
    options = data.draw(questions(baskets))
    expected = naive.itemsets(baskets, **options)
    with patch.object(forms, "BASKET_COST", basket_cost):
        assert as_dict(same(baskets, room, algorithm=algorithm, **options)) == expected
        with cramped(room) as where:
            n_found = orebody.count_itemsets(baskets, algorithm=algorithm, **options, **where)
    assert n_found == len(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shares", [[0.8] * 20, [0.4] * 70])
def test_dense_baskets_that_fit_as_bits_are_not_split_further(kind, shares):
    baskets = random_baskets(1, 1000, shares, n_copies=2)
    options = {"min_support": shares[0] ** 3, "kind": kind, "algorithm": "eclat"}
    room = 3500 if kind != "maximal" else 7000 if len(shares) == 20 else 15_000
    assert same(baskets, room, **options).stats["groups"] < 20


def test_groups_whose_search_outgrows_its_room_are_made_smaller(monkeypatch):
    def mine_group(n_items, query, folder, group, job, mine=class_tasks.mine_group):
        if sum(section.n_entries for section in group.sections) > 20_000:
            raise CrampedError
        return mine(n_items, query, folder, group, job)

    monkeypatch.setattr(class_tasks, "mine_group", mine_group)
    same(random_baskets(5, 6000, [0.02] * 250), 70_000, min_count=3, algorithm="eclat")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("times", [1, 9])
def test_classes_of_many_items_are_split_until_they_fit(kind, times):
    baskets = random_baskets(1, 500, [0.5] * 4 + [0.03] * 90, n_copies=6) * times
    found = same(baskets, 700, min_count=3 * times, kind=kind, algorithm="eclat")
    assert found.stats["groups"] > 10


def test_groups_of_groups_keep_the_number_of_files_down(monkeypatch):
    monkeypatch.setattr(classes, "GROUPS_A_WAVE", 4)
    same(random_baskets(2, 2000, [0.04] * 100), 1000, min_count=2)


def test_partition_sizes_its_parts_and_needs_no_second_pass_where_they_are_large():
    baskets = orebody.synthetic.quest(60_000, items=100, patterns=50, seed=1)
    stats = same(baskets, 150_000, min_support=0.05).stats
    assert (stats["algorithm"], stats["passes"], len(stats["parts"])) == ("partition", 1, 4)


def test_rows_sorted_by_shop_do_not_explode():
    singles = [[item] for item in range(50)] * 400
    found = same([range(50)] * 300 + singles, 15_000, min_count=700)
    assert (len(found), found.stats["algorithm"]) == (50, "partition")


@pytest.mark.parametrize("min_count", [4, 40])
def test_parts_that_would_explode_give_way_to_classes(min_count):
    singles = [[item] for item in range(60) for _ in range(min_count)]
    found = same([range(60)] * (min_count - 1) + singles * 10, 1000, min_count=min_count)
    assert (len(found), found.stats["algorithm"]) == (60, "eclat")


def test_more_itemsets_than_could_be_stored_are_counted_and_closed():
    baskets = [range(70)] * 200 + [[100 + row % 50] for row in range(500)]
    with cramped(4000) as where:
        assert orebody.count_itemsets(baskets, min_count=100, **where) == 2**70 - 1
    assert len(same(baskets, 4000, min_count=100, kind="closed")) == 1


def test_the_top_is_found_just_above_a_threshold_that_explodes():
    singles = [[item] for item in range(50)] * 10
    assert len(same([range(50)] * 400 + singles, 3000, top=50, memory="50MB")) == 50


@pytest.mark.parametrize("algorithm", ["auto", "eclat"])
def test_limits_hold_across_tasks(algorithm):
    baskets = random_baskets(3, 1000, [0.3] * 12)
    n_found = len(orebody.mine_itemsets(baskets, min_count=20))
    same(baskets, 2000, min_count=20, algorithm=algorithm, max_results=n_found)
    with pytest.raises(orebody.LimitError, match="max_results"):
        same(baskets, 2000, min_count=20, algorithm=algorithm, max_results=n_found - 1)


@pytest.mark.parametrize("min_count", [2, 60])
@pytest.mark.parametrize("sides", [{}, {"consequent": [1]}, {"antecedent": [0, 2, 5]}])
def test_rules_are_the_same(min_count, sides):
    baskets = random_baskets(4, 800, [0.4] * 3 + [0.1] * 6, n_copies=2)
    assert len(
        same(baskets, 1500, orebody.mine_rules, min_count=min_count, min_confidence=0.2, **sides)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 60, "consequent": [1], "min_lift": 50},
        {"min_count": 60, "antecedent": [5]},
        {"min_count": 200, "consequent": [5]},
        {"min_count": 300},
    ],
)
def test_the_report_of_no_rules_is_the_same(options, tmp_path):
    baskets = random_baskets(4, 800, [0.4] * 3 + [0.1] * 6)
    orebody.mine_rules(baskets, **options).save(tmp_path / "memory.html")
    with cramped(1500) as where:
        orebody.mine_rules(baskets, **options, **where).save(tmp_path / "shards.html")
    assert "Nothing to show" in (page := (tmp_path / "memory.html").read_text())
    assert (tmp_path / "shards.html").read_text() == page


def test_baskets_whose_index_would_pass_the_budget_go_to_disk(tmp_path):
    baskets = orebody.synthetic.quest(50_000, seed=2)
    found = orebody.mine_itemsets(baskets, min_support=0.02, memory="4MB", scratch=tmp_path)
    assert len(found.stats["parts"]) > 1
    assert list(found) == list(orebody.mine_itemsets(baskets, min_support=0.02))
    assert not list(tmp_path.iterdir())


def test_a_malformed_code_is_refused_before_it_is_narrowed():
    rows = orebody.Baskets.from_item_lists([[0, 1], [1]]).rows
    baskets = orebody.Baskets((0, 1), rows._replace(codes=np.array([0, 257, 1], np.int32)))
    with cramped(100) as where, pytest.raises(orebody.InputError, match="malformed"):
        orebody.mine_itemsets(baskets, min_count=1, **where)


def test_other_algorithms_refuse_an_executor():
    with cramped(100) as where, pytest.raises(orebody.InputError, match="Partition and Eclat"):
        orebody.mine_itemsets([[1]], min_count=1, algorithm="apriori", **where)
