"""Growth on disk against growth in memory, with buffers of a few entries."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from orebody import InputError, LimitError, ScratchError, grow_tree, read_table
from orebody.api.problems import read_problem
from orebody.data.stored import ArrayWriter
from orebody.runtime.resources import Resources
from orebody.synthetic import agrawal
from orebody.trees import sprint
from orebody.trees.disk import piles, presort, room, subtrees, targets
from orebody.trees.settings import Settings
from tests.naive.random_tables import random_table
from tests.stored_tables import store_table

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a single leaf")

seeds = st.integers(0, 2**32)
options = st.fixed_dictionaries(
    {
        "prune": st.sampled_from([None, None, "pessimistic", "mdl"]),
        "subset_penalty": st.sampled_from([1.25, 0]),
        "min_leaf": st.sampled_from([1, 1, 5]),
        "max_depth": st.sampled_from([None, None, 3]),
        "max_leaves": st.sampled_from([None, None, 6]),
        "class_weight": st.sampled_from([None, "balanced"]),
    }
)
cramped = st.fixed_dictionaries(
    {
        "n_workers": st.sampled_from([1, 2, 3]),
        "block": st.sampled_from([11, 40, 1000]),
        "memory": st.sampled_from([1500, 6000, 30_000]),
        "algorithm": st.sampled_from(["sprint", "scalparc"]),
        "counted": st.booleans(),
    }
)


@contextmanager
def tiny(n_workers=2, block=40, memory=6000, algorithm="sprint", counted=True):
    """The options that put a small table on disk, in many piles, blocks and subtrees."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(n_workers) as executor:
        patch.setattr(room, "LEAST_MEMORY", memory)
        patch.setattr(room.Room, "block", block)
        patch.setattr(piles, "SAMPLED_PER_PILE", 3)
        patch.setattr(subtrees, "LEAST_BUSH", 20)
        patch.setattr(presort, "most_codes", lambda *_: 256 * counted)
        yield {"executor": executor, "memory": 1, "algorithm": algorithm}


def assert_same_tree(table, target, limits, **options):
    expected = grow_tree(table, target=target, **options)
    with tiny(**limits) as elsewhere:
        found = grow_tree(table, target=target, **options, **elsewhere)
    assert (expected.stats["on_disk"], found.stats["on_disk"]) == (False, True)
    assert found.to_json() == expected.to_json()
    assert found.stats["leaves_grown"] == expected.stats["leaves_grown"]
    return expected, found


@settings(max_examples=60)
@given(seeds, st.integers(5, 250), st.sampled_from([2, 2, 3, 9]), options, cramped)
def test_every_option_gives_the_tree_that_memory_gives(seed, n, k, options, limits):
    columns, labels = random_table(seed, n, 4, min(k, n // 2), most_labels=30)
    assert_same_tree(columns, labels, limits, **options)


@settings(max_examples=15)
@given(seeds, st.sampled_from([0.03, 0.4, 1]), cramped)
def test_a_sparse_matrix_stays_sparse_and_gives_the_same_tree(seed, density, limits):
    random = np.random.default_rng(seed)
    matrix = random.integers(-4, 5, (200, 6)) * (random.random((200, 6)) < density) / 2
    matrix[random.random(matrix.shape) < 0.02] = np.nan
    y = (np.nansum(matrix[:, :4], 1) > 0) ^ (random.random(200) < 0.1)
    _, found = assert_same_tree(
        sparse.csr_array(matrix), y, limits, prune="mdl" if seed % 2 else None
    )
    assert found.stats["entries"] == len(y) + np.count_nonzero(matrix)


@settings(max_examples=6)
@given(seeds, st.sampled_from([2, 4]), st.sampled_from([None, 8]))
def test_cross_validation_deals_the_same_folds(seed, k, max_leaves):
    columns, labels = random_table(seed, 150, 3, k)
    options = {"prune": "cv", "max_leaves": max_leaves, "class_weight": "balanced"}
    assert_same_tree(columns, labels, {"memory": 12_000}, **options)


@settings(max_examples=10)
@given(seeds, st.sampled_from([0.1, 0.5]), st.sampled_from([200, 6000]))
def test_the_same_rows_are_held_out_and_judged_alike(seed, share, memory):
    columns, labels = random_table(seed, 150, 3, 3, most_labels=20)
    columns["y"] = [None if row % 7 == 0 else label for row, label in enumerate(labels)]

    def judged(algorithm="sprint", **given):
        with read_problem(columns, "y", resources := Resources(**given)) as problem:
            return problem.hold_out(share, Settings(max_depth=3, algorithm=algorithm), resources)

    with tiny(memory=memory) as elsewhere:
        assert judged(**elsewhere) == judged()


@pytest.mark.parametrize("labels", [["no", "yes"], [3, 7], [0.5, np.inf], [False, True]])
def test_a_stored_table_has_the_same_classes_and_leaves_out_the_same_rows(labels, tmp_path):
    columns, names = random_table(5, 200, 4, 2)
    columns["y"] = [None if i % 9 == 4 else labels[name == "c1"] for i, name in enumerate(names)]
    table = read_table(columns)
    stored = store_table(table, str(tmp_path), None, rows_a_shard=30)
    for target in ("y", -1, columns["y"]):
        expected, found = (grow_tree(own, target=target, prune=None) for own in (table, stored))
        assert found.to_json() == expected.to_json()
        assert found.reading.left_out == expected.reading.left_out != ()
        assert found.stats["rows_without_target"] == expected.stats["rows_without_target"]


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (np.arange(300) / 7, InputError, "is continuous"),
        (np.full(300, np.nan), InputError, "No row has a value"),
        ([f"c{row // 10}" for row in range(300)], LimitError, "over 25 classes"),
    ],
)
def test_a_target_that_is_no_use_is_refused_on_disk_too(y, error, message, monkeypatch):
    monkeypatch.setattr(targets, "MOST_CLASSES", 25)
    with tiny() as elsewhere, pytest.raises(error, match=message):
        grow_tree({"x": range(300)}, target=y, **elsewhere)


def test_a_table_whose_lists_do_not_fit_goes_to_disk_by_itself(tmp_path):
    table = agrawal(60_000, function=5)
    expected = grow_tree(table, target="group")
    for memory in ("2MB", "4MB"):
        found = grow_tree(table, target="group", memory=memory, scratch=tmp_path)
        assert found.stats["on_disk"]
        assert found.stats["sliced_levels"] > 1
        assert found.to_json() == expected.to_json()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("algorithm", ["sprint", "scalparc"])
def test_whichever_scratch_file_is_changed_the_tree_is_right_or_refused(algorithm, monkeypatch):
    columns, labels = random_table(3, 120, 4, 2)
    expected, close = grow_tree(columns, target=labels, max_depth=3).to_json(), ArrayWriter.__exit__
    refused = 0

    def close_and_damage(self, *error):
        close(self, *error)
        if next(countdown) == 0:
            path = Path(self.path)
            path.write_bytes(bytes(byte ^ 0x55 for byte in path.read_bytes()))

    monkeypatch.setattr(ArrayWriter, "__exit__", close_and_damage)
    for victim in range(0, 60, 2):
        countdown = count(-victim)
        with tiny(memory=1500, algorithm=algorithm) as elsewhere:
            try:
                found = grow_tree(columns, target=labels, max_depth=3, **elsewhere)
                assert found.to_json() == expected
            except ScratchError:
                refused += 1
    assert refused > 10


def test_every_task_may_run_twice():
    class Twice(ThreadPoolExecutor):
        def submit(self, task, *arguments):
            return super().submit(lambda: (task(*arguments), task(*arguments))[1])

    columns, labels = random_table(4, 150, 4, 3)
    for algorithm, prune in ("sprint", "cv"), ("scalparc", "mdl"):
        with tiny(algorithm=algorithm) as elsewhere, Twice(2) as elsewhere["executor"]:
            found = grow_tree(columns, target=labels, prune=prune, **elsewhere)
        assert found.to_json() == grow_tree(columns, target=labels, prune=prune).to_json()


def test_only_the_pruned_tree_has_to_fit(monkeypatch):
    random = np.random.default_rng(0)
    x, y = random.random((30_000, 2)), random.integers(0, 2, 30_000)
    expected = grow_tree(x, target=y, prune="mdl")
    monkeypatch.setattr(sprint, "NODES_THAT_ALWAYS_FIT", 100)
    found = grow_tree(x, target=y, prune="mdl", memory="2500kB")
    assert found.to_json() == expected.to_json()
    with pytest.raises(LimitError, match="more than the memory budget holds"):
        grow_tree(x, target=y, prune=None, memory="2500kB")


def test_histograms_that_would_rival_the_budget_are_refused():
    matrix = sparse.random_array((4000, 2000), density=0.01, rng=0, format="csc")
    with pytest.raises(LimitError, match="class histograms"):
        grow_tree(matrix, target=[f"c{row % 800}" for row in range(4000)], memory="1MB")


def test_scalparc_divides_the_probe_and_pays_for_it_in_questions():
    table, stats = agrawal(6400, function=2), {}
    for algorithm in ("sprint", "scalparc"):
        for n in (1, 4):
            with ThreadPoolExecutor(n) as executor:
                tree = grow_tree(table, target="group", algorithm=algorithm, executor=executor)
            stats[algorithm, n] = tree.stats["probe_bytes"], tree.stats["bytes_exchanged"]
    assert stats["sprint", 1] == stats["scalparc", 1] == (808, 0)
    assert (stats["sprint", 4][0], stats["scalparc", 4][0]) == (808, 208)
    assert 0 < stats["sprint", 4][1] < stats["scalparc", 4][1]


@pytest.mark.parametrize("prune", [None, "pessimistic", "cv"])
@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"x": [1.5]}, "a"),
        ({"x": [1, 2, 3]}, "aaa"),
        ({"x": [0, 0, 0, 0], "y": [None] * 4}, "abab"),
        ({"x": list("pq") * 20}, "ab" * 20),
        ({"x": np.arange(6).astype("M8[D]"), "y": [True, False, None] * 2}, "aabbab"),
    ],
)
def test_the_least_tables_work_on_more_workers_than_rows(columns, labels, prune):
    limits = {"n_workers": 5, "algorithm": "scalparc"}
    assert_same_tree(columns, list(labels), limits, prune=prune)
