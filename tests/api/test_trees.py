"""What `grow_tree` makes of tables as users have them, and how it refuses."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from orebody import InputError, LimitError, grow_tree
from orebody.api.problems import read_problem
from orebody.runtime.resources import Resources
from orebody.trees.settings import Settings

INSURANCE = {
    "Age": [23, 17, 43, 68, 32, 20],
    "CarType": ["family", "sports", "sports", "family", "truck", "family"],
    "Risk": ["high", "high", "high", "low", "low", "high"],
}


def textbook(columns, labels, **options):
    return grow_tree(columns, target=labels, prune=None, subset_penalty=0, **options)


def root_of(tree):
    return json.loads(tree.to_json())["nodes"][0]


def noisy_rows(n, seed=0):
    """Two columns that say something, an id and a code that say nothing, and labels."""
    random = np.random.default_rng(seed)
    columns = {
        "id": [f"{seed}-{i}" for i in range(n)],
        "code": [f"c{code}" for code in random.integers(0, 10_000, n)],
        "x": random.random(n),
        "z": random.random(n),
    }
    return columns, (columns["x"] + columns["z"] > 1) ^ (random.random(n) < 0.1)


def test_the_insurance_example_gives_the_published_tree(tmp_path):
    pd.DataFrame(INSURANCE).to_csv(tmp_path / "risks.csv", index=False)
    pd.DataFrame(INSURANCE).to_parquet(tmp_path / "risks.parquet")
    frames = pd.DataFrame(INSURANCE).astype({"CarType": "category"}), pl.DataFrame(INSURANCE)
    for source in INSURANCE, *frames, tmp_path / "risks.csv", tmp_path / "risks.parquet":
        tree = grow_tree(source, target="Risk", prune=None)
        assert [rule.premise for rule in tree.to_rules()] == [
            "Age < 27.5",
            "Age >= 27.5 and CarType in {sports}",
            "Age >= 27.5 and CarType not in {sports}",
        ]
        assert tree.predict(source).tolist() == INSURANCE["Risk"]


def test_one_test_separates_a_group_of_categories():
    tree = textbook(
        {"colour": ["amber", "blue", "cyan", "dun"] * 3}, ["yes", "no"] * 6, max_depth=1
    )
    assert root_of(tree)["in"] == ["amber", "cyan"]
    assert tree.predict([{"colour": "cyan"}, {"colour": "dun"}]).tolist() == ["yes", "no"]


def test_seventy_categories_and_three_classes_need_two_tests():
    depots = {"depot": [f"d{i:02}" for i in range(70)]}
    zones = ["north", "south", "north", "east", "north", "south", "north"] * 10
    tree = textbook(depots, zones)
    assert (tree.n_leaves, tree.depth, len(root_of(tree)["in"])) == (3, 2, 30)
    assert tree.predict(depots).tolist() == zones


def test_a_label_never_seen_follows_the_larger_child():
    tree = textbook({"route": ["air"] * 3 + ["sea"] * 2 + ["rail"] * 2}, ["no"] * 5 + ["yes"] * 2)
    assert tree.predict({"route": ["rail", "barge", "air", None]}).tolist() == ["yes"] + ["no"] * 3


def test_of_equally_good_columns_the_first_wins():
    columns = {"width": [1, 2, 3, 7, 8, 9], "height": [10, 20, 30, 70, 80, 90]}
    for threads in (1, 2, 5):
        assert root_of(textbook(columns, list("ssslll"), threads=threads))["column"] == "width"


def test_missing_values_alone_are_a_test_that_says_so():
    tree = textbook({"score": [2.0, None, 5.0, None, 9.0, None, 4.0]}, list("pfpfpfp"))
    assert tree.to_text() == "score is not missing -> p  (4 rows)\nscore is missing -> f  (3 rows)"
    assert "".join(tree.predict({"score": [None, 1e6, -1e6, np.inf]})) == "fppp"


def test_missing_values_may_join_the_smaller_side_and_the_path_says_so():
    temperatures = {"temp": [10.0, 12.0, None, None, 30.0, 31.0, 33.0, 35.0, 36.0]}
    tree = textbook(temperatures, ["on"] * 4 + ["off"] * 5)
    paths = tree.explain({"temp": [None, 11.0, 32.0]})
    assert [(path.turns, path.prediction) for path in paths] == [("L", "on")] * 2 + [("R", "off")]
    assert paths[0].premise == "temp < 21 or missing"


def test_a_missing_label_is_tried_alone_among_more_values_than_are_enumerated():
    random = np.random.default_rng(0)
    codes = [f"v{i}" for i in range(12) for _ in range(8)]
    labels = [*(["a", "b", "c", "d"] * 24), *["rare"] * 15]
    tree = textbook({"code": [*random.permutation(codes), *[None] * 15]}, labels, max_depth=1)
    assert (root_of(tree)["in"], root_of(tree)["missing"]) == ([], "left")


def test_a_test_is_kept_that_only_changes_the_probabilities():
    fraud = ["yes"] * 4 + ["no"] * 6 + ["yes"] + ["no"] * 29
    tree = textbook({"night": [1] * 10 + [0] * 30}, fraud)
    assert tree.predict({"night": [1, 0]}).tolist() == ["no", "no"]
    assert tree.predict_proba({"night": [1, 0]}).tolist() == [[0.6, 0.4], [29 / 30, 1 / 30]]


def test_an_id_or_a_meaningless_code_does_not_win():
    columns, labels = noisy_rows(20_000)
    tree = grow_tree(columns, target=labels)
    assert tree.importances["id"] + tree.importances["code"] < 0.01
    assert tree.score(*noisy_rows(5000, seed=1)) > 0.88


def test_a_meaningless_code_does_not_win_under_class_weights():
    columns, _ = noisy_rows(50_000)
    rare = np.random.default_rng(1).random(50_000) < 0.03 * columns["x"] ** 2
    tree = grow_tree(columns, target=rare, class_weight="balanced", max_depth=1, prune=None)
    assert root_of(tree)["column"] == "x"


def test_a_code_of_ten_thousand_values_is_used_when_it_carries_the_signal():
    random = np.random.default_rng(0)
    codes = random.integers(0, 10_000, 120_000)
    labels = (random.random(10_000) < 0.5)[codes] ^ (random.random(120_000) < 0.1)
    matrix = np.c_[random.random(120_000), codes]
    tree = grow_tree(matrix[:100_000], target=labels[:100_000], categorical=[1])
    assert tree.score(matrix[100_000:], labels[100_000:]) > 0.88


def test_a_class_of_one_per_cent_is_ranked():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(60_000, 6))
    rare = random.random(60_000) < 1 / (1 + np.exp(5.6 - matrix[:, 0] - matrix[:, 1]))
    tree = grow_tree(matrix[:40_000], target=rare[:40_000])
    assert 0.007 < rare.mean() < 0.013
    assert tree.stats["prune"] == "mdl"
    assert tree.evaluate(matrix[40_000:], rare[40_000:]).auc > 0.75


def test_class_weights_move_the_prediction():
    columns, labels = {"night": [1] * 10 + [0] * 30}, [1] * 4 + [0] * 6 + [1] + [0] * 29
    for weights in "balanced", {1: 7}, {"0": 0.5, "1": 3.5}:
        tree = textbook(columns, labels, class_weight=weights)
        assert tree.predict_proba({"night": [1]}).tolist() == [[6 / 34, 28 / 34]]


def test_rows_without_a_target_are_left_out_and_counted(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,\n3,a\n8,b\n9,NA\n10,b\n")
    tree = grow_tree(tmp_path / "t.csv", target="y", prune=None)
    assert (tree.stats["rows"], tree.stats["rows_without_target"]) == (4, 2)
    assert "Left out 2 rows with no target (lines 3, 6)." in repr(tree)
    assert tree.evaluate(tmp_path / "t.csv").rows == 4


def test_the_target_may_be_a_position_or_a_series_of_the_frame():
    frame = pd.DataFrame(INSURANCE)
    for target in -1, 2, "risk", frame["Risk"]:
        tree = grow_tree(frame, target=target, prune=None)
        assert (tree.target, tree.columns) == ("Risk", ("Age", "CarType"))
    assert grow_tree(frame, target="Risk", columns=["Age"], prune=None).columns == ("Age",)


def test_a_category_that_no_row_has_is_no_class():
    labels = pd.Categorical(list("abab"), categories=["z", "b", "a"])
    assert textbook(pd.DataFrame({"x": [1, 2, 1, 2], "y": labels}), "y").classes == ("a", "b")


@pytest.mark.parametrize(
    ("columns", "options", "reason"),
    [
        ({"x": [1, 2], "y": "aa"}, {}, "every row has the same class"),
        ({"x": [1, 1], "y": "ab"}, {}, "no column tells any two rows apart"),
        ({"x": [1, 2], "y": "ab"}, {"min_leaf": 2}, "lower `min_leaf=`"),
        ({"x": [1, 2], "y": "ab"}, {"max_leaves": 1}, "allows no more"),
    ],
)
def test_a_single_leaf_says_why(columns, options, reason):
    tree = grow_tree(
        {name: list(values) for name, values in columns.items()}, target="y", **options
    )
    assert reason in repr(tree)
    assert tree.predict({"other": [0, 0]}).tolist() == ["a", "a"]


def test_pruning_to_a_single_leaf_warns_and_says_what_to_try():
    with pytest.warns(UserWarning, match="grew to 3 leaves, but pessimistic.*Try more rows"):
        grow_tree({"x": [1, 2, 3, 4, 5], "y": list("aabaa")}, target="y")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("Rsk", 'no column "Rsk". Did you mean "Risk"'),
        (7, "position 7"),
        (None, "must be a column's name"),
        (["a", "b"], "has 2 labels, and the table has 6 rows"),
        ([None] * 6, "No row has a value"),
        ([0.5, 1.7, 2.1, 3.3, 4.9, 5.2], "is continuous"),
        (list("abcdef"), "is unique to each row"),
        (np.arange(6), "is unique to each row"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused_with_the_reason(target, message):
    with pytest.raises(InputError, match=message):
        grow_tree(INSURANCE, target=target)


def test_amounts_that_repeat_are_continuous_unless_declared_to_be_labels():
    table = {"x": np.arange(300), "price": np.arange(300) // 3 * 1000}
    with pytest.raises(InputError, match="continuous: it has 100 distinct values in 300 rows"):
        grow_tree(table, target="price")
    assert len(textbook(table, "price", categorical=["price"]).classes) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prune": "hard"}, "prune must be one of"),
        ({"max_depth": -1}, "max_depth must be a whole number"),
        ({"max_leaves": 0}, "max_leaves must be a whole number"),
        ({"min_leaf": 0.5}, "min_leaf must be a whole number"),
        ({"subset_penalty": float("nan")}, "subset_penalty must be from 0"),
        ({"class_weight": "even"}, 'must be "balanced"'),
        ({"class_weight": {"hihg": 2}}, 'Did you mean "high"'),
        ({"class_weight": {"high": 0}}, "must be above 0"),
        ({"algorithm": "id3"}, "algorithm must be one of"),
        ({"columns": []}, 'no column but "Risk"'),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        grow_tree(INSURANCE, target="Risk", **options)


def test_weights_too_far_apart_are_refused_and_not_distorted():
    with pytest.raises(LimitError, match="too far apart"):
        grow_tree(INSURANCE, target="Risk", class_weight={"low": 1e-12})


def test_held_out_rows_are_stratified_and_do_not_depend_on_the_order():
    columns, labels = noisy_rows(1000)
    frame = pd.DataFrame(columns | {"y": labels})
    judged = []
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        with read_problem(rows, "y", Resources()) as problem:
            judged.append(problem.hold_out(0.3, Settings(), Resources()))
    assert judged[0] == judged[1]
    assert judged[0].rows in (298, 299, 300)
    assert judged[0].baseline == pytest.approx(max(labels.mean(), 1 - labels.mean()), abs=0.004)


def test_a_plain_array_needs_no_arrow_or_scipy(python):
    script = (
        "import sys, numpy as np, orebody\n"
        "x = np.arange(40.0).reshape(20, 2)\n"
        "orebody.grow_tree(x, target=np.arange(20) // 10).predict(x)\n"
        "print({'pyarrow', 'duckdb', 'pandas', 'scipy.sparse', 'scipy.stats'} & set(sys.modules))"
    )
    assert python("-c", script).stdout == "set()\n"


def test_a_target_that_a_file_without_a_header_lacks_gets_the_ways_to_name_it(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("item,y\nmilk,y\njam,n\nmilk,y\n")
    with pytest.raises(InputError, match=r'`header=True`.*`target="column2"`'):
        grow_tree(path, target="y")
    assert grow_tree(path, target="y", header=True, prune=None).n_leaves == 2
