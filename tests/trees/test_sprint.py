"""Growth against brute force, and one tree however the work is divided."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from orebody import grow_tree
from orebody.synthetic import agrawal
from orebody.trees import presort, sprint
from tests.naive.random_tables import random_table, rows_of
from tests.naive.trees import check_every_node, leaf_of, purity

seeds = st.integers(0, 2**32)
options = st.fixed_dictionaries(
    {
        "subset_penalty": st.sampled_from([1.25, 0, 0.5]),
        "min_leaf": st.sampled_from([1, 1, 2, 5]),
        "max_depth": st.sampled_from([None, None, 2]),
    }
)


def grow(columns, labels, slicing=None, counted=None, **options):
    """An unpruned tree. `counted` forces every column that can be to be counted, or none."""
    with pytest.MonkeyPatch.context() as patch:
        if slicing:
            patch.setattr(sprint, "_plan", lambda *_: sprint.Slicing(*slicing))
        if counted is not None:
            patch.setattr(presort, "most_codes", lambda *_: 256 * counted)
        return grow_tree(columns, target=labels, **{"prune": None} | options)


def nodes_of(tree):
    return json.loads(tree.to_json())["nodes"]


@settings(max_examples=250)
@given(seeds, st.integers(5, 40), st.integers(2, 4), options, st.booleans(), st.booleans())
def test_every_node_is_the_best_that_brute_force_finds(seed, n, k, options, counted, weighted):
    columns, labels = random_table(seed, n, 4, k)
    weights = {labels[0]: 7} if weighted and len(set(labels)) > 1 else None
    tree = grow(columns, labels, counted=counted, class_weight=weights, **options)
    limits = options["subset_penalty"], options["min_leaf"], options["max_depth"]
    check_every_node(tree, columns, labels, *limits, weights)


@settings(max_examples=12)
@given(seeds, st.sampled_from([1, 30]), st.sampled_from([1, 3]))
def test_skipping_blocks_of_two_classes_misses_no_cut(seed, min_leaf, weight):
    columns, labels = random_table(seed, 400, 2, 2)
    limits = {"min_leaf": min_leaf, "max_depth": 2}
    tree = grow(columns, labels, counted=False, class_weight={"c0": weight}, **limits)
    check_every_node(tree, columns, labels, weights={"c0": weight}, **limits)


@settings(max_examples=60)
@given(seeds, st.integers(20, 600), st.sampled_from([2, 2, 3, 9]), options)
def test_lists_and_count_matrices_give_one_tree(seed, n, k, options):
    columns, labels = random_table(seed, n, 5, k, most_labels=70)
    trees = {grow(columns, labels, counted=c, **options).to_json() for c in (True, False, None)}
    assert len(trees) == 1


@settings(max_examples=40)
@given(seeds, st.integers(12, 500), st.sampled_from([2, 2, 3, 9]), options, st.booleans())
def test_one_two_and_five_slices_give_one_tree(seed, n, k, options, counted):
    columns, labels = random_table(seed, n, 5, k, most_labels=14)
    whole = grow(columns, labels, **options).to_json()
    for slicing in (1, n // 3), (2, n // 8), (5, n // 20):
        assert grow(columns, labels, slicing, counted, **options).to_json() == whole


def test_threads_share_a_large_table_and_give_the_same_tree():
    table = agrawal(150_000, function=5)
    trees = [grow(table, "group", threads=threads) for threads in (1, 2, 5)]
    assert [tree.stats["slices"] for tree in trees] == [1, 2, 5]
    assert trees[2].stats["sliced_levels"] > 0
    assert len({tree.to_json() for tree in trees}) == 1


@settings(max_examples=30)
@given(seeds, st.integers(2, 5), st.sampled_from([None, "pessimistic", "mdl", "cv"]))
@pytest.mark.filterwarnings("ignore:The tree is a single leaf")
def test_the_order_of_the_rows_does_not_matter(seed, k, prune):
    columns, labels = random_table(seed, 200, 4, k, most_labels=25)
    order = np.random.default_rng(seed).permutation(200)
    shuffled = {name: [values[i] for i in order] for name, values in columns.items()}
    again = grow(shuffled, [labels[i] for i in order], prune=prune)
    assert again.to_json() == grow(columns, labels, prune=prune).to_json()


@settings(max_examples=40)
@given(seeds, st.sampled_from([0.02, 0.3, 1]), st.sampled_from([None, "mdl", "cv"]))
@pytest.mark.filterwarnings("ignore:The tree is a single leaf")
def test_every_form_of_a_matrix_gives_one_tree_and_one_prediction(seed, density, prune):
    random = np.random.default_rng(seed)
    matrix = random.integers(-4, 5, (300, 12)) * random.integers(1, 40, (300, 12)) ** (seed % 2)
    matrix *= random.random(matrix.shape) < density
    y = (matrix[:, :4].sum(1) > 0) ^ (random.random(300) < 0.1)
    floats = matrix.astype(float)
    forms = [floats, np.asfortranarray(floats, np.float32), np.repeat(floats, 2, 1)[:, ::2]]
    forms += [sparse.csr_array(floats), sparse.csc_matrix(floats.astype(np.float32))]
    trees = [grow(form, y, prune=prune) for form in forms]
    assert len({tree.to_json() for tree in trees}) == 1
    whole = grow(matrix, y, prune=prune)
    assert grow(sparse.coo_array(matrix), y, prune=prune).to_json() == whole.to_json()
    expected = [
        leaf_of(nodes_of(trees[0]), dict(zip(whole.columns, r, strict=True))) for r in matrix[:20]
    ]
    for form in (*forms, matrix, sparse.coo_array(matrix)):
        assert trees[0].leaves(form)[:20].tolist() == expected


@settings(max_examples=60)
@given(seeds, st.sampled_from([4, 200]))
def test_new_rows_reach_the_leaves_that_the_saved_tests_name(seed, most_labels):
    columns, labels = random_table(seed, 400, 4, 3, most_labels)
    seen = {name: values[:300] for name, values in columns.items()}
    tree = grow(seen, labels[:300], subset_penalty=0)
    nodes = nodes_of(tree)
    assert tree.leaves(columns).tolist() == [leaf_of(nodes, row) for row in rows_of(columns)]


@pytest.mark.parametrize(
    "values",
    [
        [1.0 + i * 1e-9 for i in range(6)],
        [1.0 + i * 2**-52 for i in range(6)],
        [1_700_000_000 + i for i in range(6)],
        [2**62 + i for i in range(6)],
        [-1.7e308, -1e308, 1e308, 1.5e308, 1.6e308, 1.7e308],
        [-np.inf] * 3 + [np.inf] * 3,
        [-1e-323, -5e-324, -0.0, 5e-324, 1e-323, 1.5e-323],
    ],
)
def test_values_however_close_or_large_split_where_they_should(values):
    tree = grow({"x": values}, list("aaabbb"))
    assert tree.n_leaves == 2
    assert "".join(tree.predict({"x": values})) == "aaabbb"


def test_close_values_are_told_apart_beside_far_ones():
    """The far ones leave the packed sort no bits for the close ones."""
    x = np.r_[1 + np.random.default_rng(0).permutation(20_000) * 2**-52, -1e308, 1e308]
    tree = grow(x[:, None], x >= 1 + 12_345 * 2**-52)
    assert nodes_of(tree)[0]["below"] == 1 + 12_345 * 2**-52
    assert tree.n_leaves == 2


def test_a_tie_that_floats_would_break_goes_to_the_first_column():
    """Both tests score 16/3. As floats, one has 2/2 + 26/6 and the other 4/2 + 20/6."""
    assert 2 / 2 + 26 / 6 != 4 / 2 + 20 / 6
    labels, a, b = list("xxxxxxyy"), [0, 1, 1, 1, 1, 1, 0, 1], [0, 0, 1, 1, 1, 1, 1, 1]
    for copies in (1, 1001):
        for columns in ({"a": a, "b": b}, {"b": b, "a": a}):
            tree = grow({name: x * copies for name, x in columns.items()}, labels * copies)
            assert nodes_of(tree)[0]["column"] == next(iter(columns))


def test_a_lead_too_small_for_the_float_filter_still_wins():
    n, counts = 1_000_001, {"a": (499_000, 499_001), "b": (500_000, 500_001)}
    y = np.arange(2 * n) >= n
    columns = {name: np.r_[np.arange(n) < i, np.arange(n) < j] for name, (i, j) in counts.items()}
    scores = {
        name: sum(purity("xy", {"x": i, "y": j}) for i, j in [(x, y), (n - x, n - y)])
        for name, (x, y) in counts.items()
    }
    assert 0 < scores["a"] - scores["b"] < 1e-11
    for order in ("ab", "ba"):
        tree = grow({name: columns[name] for name in order}, y, max_depth=1)
        assert nodes_of(tree)[0]["column"] == "a"


def test_two_classes_get_the_best_subset_of_more_values_than_are_enumerated():
    random = np.random.default_rng(1)
    columns = {"code": [f"v{i}" for i in np.r_[:12, random.integers(0, 12, 28)]]}
    labels = random.choice(["a", "b"], 40).tolist()
    check_every_node(grow(columns, labels, max_depth=1), columns, labels, max_depth=1)


@pytest.mark.filterwarnings("ignore:The tree is a single leaf")
def test_a_tree_five_thousand_levels_deep_works_throughout():
    x = np.arange(5001.0)[:, None]
    tree = grow(x, np.arange(5001) % 2)
    assert (tree.depth, tree.score(x, np.arange(5001) % 2)) == (5000, 1)
    assert len(tree.to_rules()) == tree.simplified().n_leaves == tree.to_sql().count("THEN") + 1
    assert len(tree.explain(x[-1:])[0].conditions) == 5000
    assert all(len(text) < 10**7 for text in (tree.to_text(), tree.to_dot(), tree.to_svg()))
    for prune in ("pessimistic", "mdl", "cv"):
        assert grow(x, np.arange(5001) % 2, prune=prune).n_leaves <= 2


def test_a_wide_sparse_matrix_is_never_made_dense():
    matrix = sparse.random_array((100_000, 50_000), density=1e-5, rng=0, format="csr")
    y = matrix[:, [3, 40_000]].sum(1) > 0
    tree = grow(matrix, y, memory="100MB")
    assert tree.stats["entries"] == matrix.nnz
    assert tree.score(matrix, y) == 1


def test_ctrl_c_stops_growth_that_would_take_many_minutes(python):
    """The interpreter cannot exit until the kernel's thread has returned."""
    script = (
        "import signal, numpy as np, orebody\n"
        "x, y = np.arange(2e6)[:, None], np.arange(2_000_000) % 2\n"
        "orebody.grow_tree(x[:9], target=y[:9], prune=None)\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.5)\n"
        "orebody.grow_tree(x, target=y, threads=1)"
    )
    assert python("-c", script).stderr.endswith("KeyboardInterrupt\n")
