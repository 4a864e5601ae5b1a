"""Using a tree: new data, rules, paths and scores."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from orebody import InputError, grow_tree, read_table
from tests.naive.random_tables import random_table, rows_of

SHIPPING = {
    "weight": list(range(1, 16)),
    "fragile": ["no"] * 9 + ["yes", "no", "yes"] + ["no"] * 3,
    "ship": ["post"] * 6 + ["van"] * 3 + ["hand", "van", "hand"] + ["truck"] * 3,
}


@pytest.fixture
def tree():
    return grow_tree(SHIPPING, target="ship", prune=None)


def test_rules_have_their_conditions_merged(tree):
    assert list(map(repr, tree.to_rules())) == [
        "if weight < 6.5 then post (100.0% of 6 rows)",
        "if 6.5 <= weight < 12.5 and fragile in {yes} then hand (100.0% of 2 rows)",
        "if 6.5 <= weight < 12.5 and fragile not in {yes} then van (100.0% of 4 rows)",
        "if weight >= 12.5 then truck (100.0% of 3 rows)",
    ]


def test_a_path_has_every_test_in_order(tree):
    [path] = tree.explain([{"weight": 10, "fragile": "yes"}])
    assert path.premise == "weight >= 6.5 and weight < 12.5 and fragile in {yes}"
    assert (path.turns, path.prediction, path.counts) == ("RLL", "hand", {"hand": 2})


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_any_row_matches_just_the_rule_and_the_path_of_its_leaf(seed):
    columns, labels = random_table(seed, 120, 3, 3, most_labels=30)
    seen = {name: values[:80] for name, values in columns.items()}
    tree = grow_tree(seen, target=labels[:80], prune=None, subset_penalty=0)
    rules, paths = tree.to_rules(), tree.explain(columns)
    assert all(len({c.column for c in rule.conditions}) == len(rule.conditions) for rule in rules)
    for row, path, label in zip(rows_of(columns), paths, tree.predict(columns), strict=True):
        assert [(r.leaf, r.prediction) for r in rules if r.matches(row)] == [(path.leaf, label)]
        assert path.matches(row)
    assert tree.simplified().predict(columns).tolist() == tree.predict(columns).tolist()


def test_simplifying_merges_leaves_that_predict_the_same():
    ages = {"age": list(range(1, 15)), "buys": list("nnnnnynnyyyyyy")}
    tree = grow_tree(ages, target="buys", prune=None, max_depth=2)
    assert (tree.n_leaves, tree.simplified().n_leaves) == (3, 2)
    assert [rule.counts for rule in tree.simplified().to_rules()] == [{"n": 7, "y": 1}, {"y": 6}]
    assert (
        "".join(tree.simplified().predict(ages)) == "".join(tree.predict(ages)) == "n" * 8 + "y" * 6
    )


def test_importances_are_shares_of_the_gini_gain(tree):
    total = 15 - (36 + 16 + 4 + 9) / 15
    assert tree.importances == pytest.approx(
        {"weight": 1 - 8 / 3 / total, "fragile": 8 / 3 / total}
    )


def test_columns_are_matched_by_name(tree):
    rows = pd.DataFrame({"note": [[1], [2]], "Fragile": ["yes", "no"], "weight": [10, 10.5]})
    assert tree.predict(rows).tolist() == ["hand", "van"]


def test_a_missing_column_is_named(tree):
    with pytest.raises(InputError, match=r'no column "fragile".*Did you mean "fragil"'):
        tree.predict({"weight": [1], "fragil": ["no"]})


def test_a_column_that_the_tree_does_not_test_is_not_needed():
    tree = grow_tree({"x": [1, 2], "z": [0, 0], "y": ["a", "b"]}, target="y", prune=None)
    assert tree.predict({"x": [2]}).tolist() == ["b"]


def test_data_without_names_goes_by_position_if_its_width_is_right(tree):
    assert tree.predict([[10, "yes"], [3, "no"]]).tolist() == ["hand", "post"]
    numeric = grow_tree(np.eye(3), target=[0, 1, 1], prune=None)
    for matrix in np.eye(4), sparse.csr_array(np.eye(2)):
        with pytest.raises(InputError, match="columns without names, and the tree was grown on 3"):
            numeric.predict(matrix)


def test_text_where_numbers_were_is_refused(tree):
    with pytest.raises(InputError, match="weight"):
        tree.predict({"weight": ["heavy"], "fragile": ["no"]})
    with pytest.raises(InputError, match='"weight" is of the kind category here'):
        tree.predict(read_table({"weight": ["heavy"], "fragile": ["no"]}))


def test_no_rows_and_empty_columns_are_no_error(tree):
    assert tree.predict_proba(pd.DataFrame(SHIPPING)[:0]).shape == (0, 4)
    assert tree.predict({"weight": [None], "fragile": [None]}).tolist() == ["van"]


def test_a_file_is_read_with_the_types_that_the_tree_was_grown_on(tmp_path):
    (tmp_path / "old.csv").write_text("code,y\n007,a\n7,b\nX1,c\n007,a\n7,b\nX1,c\nX1,c\n")
    (tmp_path / "new.csv").write_text("code,y\n7,b\n7,b\n")
    tree = grow_tree(tmp_path / "old.csv", target="y", prune=None)
    assert tree.score(tmp_path / "new.csv") == 1
    assert tree.predict({"code": ["007", "7"]}).tolist() == ["a", "b"]


@pytest.mark.parametrize("labels", [[3, 70, 5000], [-3, 70, 2**40], [0.5, 1.5, 2.0]])
def test_numbers_as_labels_match_in_any_type(labels, tmp_path):
    tree = grow_tree(
        {"zip": labels * 2 + labels[-1:]}, target=list("abcabcc"), categorical="zip", prune=None
    )
    new = [*labels, 3.5, -1, 1e300]
    (tmp_path / "new.csv").write_text("\n".join(["zip", *map(str, new)]))
    for rows in {"zip": new}, np.array(new)[:, None], tmp_path / "new.csv":
        assert "".join(tree.predict(rows)) == "abcbbb"


def test_a_number_matches_the_text_that_spells_it():
    codes = {"code": ["007", "7", "0501", *["X"] * 5]}
    tree = grow_tree(codes, target=list("abcddddd"), prune=None)
    assert "".join(tree.predict({"code": [7, 501, 8]})) == "bcd"


def test_dates_and_times_stand_in_for_each_other():
    days = [dt.date(2024, 1, day) for day in (1, 2, 3, 4)]
    tree = grow_tree({"day": days}, target=list("aabb"), prune=None)
    assert tree.to_rules()[0].premise == "day < 2024-01-03"
    times = [dt.datetime(2024, 1, 2, 23, 59), dt.datetime(2024, 1, 3), None]
    for rows in {"day": times}, {"day": ["2024-01-02", "2024-01-03", None]}:
        assert "".join(tree.predict(rows)) == "abb"


def test_a_frame_may_mix_sparse_and_dense_columns():
    random = np.random.default_rng(0)
    dense = pd.DataFrame(
        random.random((70_000, 8)) * (random.random((70_000, 8)) < 0.05)
    ).add_prefix("s")
    dense["shop"] = random.choice(["a", "b", "c"], 70_000)
    labels = (dense.iloc[:, :8].sum(axis=1) > 0.5) ^ (dense["shop"] == "b")
    mixed = dense.astype({f"s{j}": pd.SparseDtype(float, 0) for j in range(8)})
    tree = grow_tree(mixed, target=labels, prune=None)
    assert tree.to_json() == grow_tree(dense, target=labels, prune=None).to_json()
    assert tree.score(mixed, labels) == tree.score(dense, labels) == 1


def test_a_chainlike_tree_routes_missing_and_infinite_values():
    x = np.r_[np.arange(400.0), np.nan, np.inf, -np.inf]
    columns, labels = {"x": x, "k": ["p"] * 402 + ["q"]}, np.arange(403) % 2
    tree = grow_tree(columns, target=labels, prune=None)
    assert tree._router._is_chainlike
    assert tree.score(columns, labels) == 1


@pytest.mark.parametrize("k", [2, 4])
def test_an_evaluation_agrees_with_scikit_learn(k):
    columns, labels = random_table(3, 600, 4, k)
    tree = grow_tree(
        {n: x[:300] for n, x in columns.items()}, target=labels[:300], prune=None, max_depth=4
    )
    judged, shares, predicted = (
        tree.evaluate(columns, labels),
        tree.predict_proba(columns),
        tree.predict(columns),
    )
    assert judged.auc == pytest.approx(
        metrics.roc_auc_score(labels, shares[:, 1] if k == 2 else shares, multi_class="ovr")
    )
    assert judged.accuracy == metrics.accuracy_score(labels, predicted)
    matrix = [[judged.confusion.get((a, p), 0) for p in tree.classes] for a in tree.classes]
    assert matrix == metrics.confusion_matrix(labels, predicted).tolist()


def test_a_label_that_is_no_class_counts_as_a_mistake(tree):
    judged = tree.evaluate({"weight": [1, 2], "fragile": ["no", "no"], "ship": ["post", "drone"]})
    assert judged.confusion == {("post", "post"): 1, ("drone", "post"): 1}


def test_labels_that_match_no_class_are_refused(tree):
    with pytest.raises(InputError, match=r'labels "post\." match none of the tree\'s classes'):
        tree.score({"weight": [1], "fragile": ["no"], "ship": ["post."]})


def test_a_tree_that_has_been_used_can_be_pickled(tree):
    expected = tree.predict(SHIPPING).tolist()
    assert pickle.loads(pickle.dumps(tree)).predict(SHIPPING).tolist() == expected
