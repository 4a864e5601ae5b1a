import copy
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import InputError, grow_tree, load
from tests.naive.random_tables import random_table

SAVED = Path(__file__).with_name("tree_version_1.json")
ROWS = {
    "age": [23, 17, 43, 68, 32, None, 50, 50, 50, 50],
    "car": ["family", "sports", "sports", "family", None, "truck", "van", "van", "van", "van"],
    "since": np.array([0, 0, 0, 0, 0, 0, 19000, 19010, 19020, 19030], "M8[D]"),
}


def refuse_constant(word):
    raise AssertionError(f"{word} is not JSON")


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([None, "balanced"]))
def test_a_saved_tree_is_the_same_tree(tmp_path_factory, seed, weights):
    columns, labels = random_table(seed, 150, 4, 3, most_labels=90)
    tree = grow_tree(columns, target=labels, prune=None, subset_penalty=0, class_weight=weights)
    tree.save(path := tmp_path_factory.getbasetemp() / "tree.json")
    json.loads(path.read_text(), parse_constant=refuse_constant)
    loaded = load(path)
    assert (loaded.to_json(), loaded.to_text()) == (tree.to_json(), tree.to_text())
    assert np.array_equal(loaded.predict_proba(columns), tree.predict_proba(columns))


@pytest.mark.parametrize("labels", [["1", "x"], [1, 2**62], [False, True], [0.5, np.inf]])
def test_labels_keep_their_types(labels, tmp_path):
    tree = grow_tree({"k": labels}, target=labels, categorical="k", prune=None)
    tree.save(tmp_path / "tree.json")
    predicted = load(tmp_path / "tree.json").predict({"k": labels}).tolist()
    assert [(label, type(label)) for label in predicted] == [(x, type(x)) for x in labels]


def test_a_file_of_version_1_opens():
    assert "".join(load(SAVED).predict(ROWS)) == "hhhllhllmm"


def test_a_file_of_version_1_is_written_again_to_the_byte():
    assert load(SAVED).to_json() == SAVED.read_text()


def test_a_file_names_only_the_labels_that_its_tests_do():
    names = {"name": [f"person {i}" for i in range(40)], "x": range(40)}
    assert "person" not in grow_tree(names, target=np.arange(40) // 20).to_json()


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def test_a_damaged_file_is_refused_or_else_works(tmp_path):
    """Kernels follow a tree's links unchecked, so no edit may get past the loader unsafely."""
    whole, refused = json.loads(SAVED.read_text()), 0
    for *path, key in places(whole):
        for value in (None, -1, 0, 99, 2**70, 1.5, "x", [], [[]], {}, float("nan")):
            part = document = copy.deepcopy(whole)
            for step in path:
                part = part[step]
            part[key] = value
            (tmp_path / "tree.json").write_text(json.dumps(document))
            try:
                tree = load(tmp_path / "tree.json")
                assert tree.predict_proba(ROWS).sum(1) == pytest.approx(1)
                assert tree.to_text() and tree.to_sql()  # noqa: PT018
            except InputError:
                refused += 1
    assert refused > 500


def test_an_unknown_suffix_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match=r"end it in \.json, \.sql"):
        load(SAVED).save(tmp_path / "tree.pickle")
    assert not list(tmp_path.iterdir())
