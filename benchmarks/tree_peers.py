"""The other exact tree learners, each called in the quickest way that we know."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from benchmarks.table_cases import Case

UNLIMITED_DEPTH = 10_000
FOLDS, STRENGTHS = 5, 25


class Peer(NamedTuple):
    """`fit` returns a model, and `predict` its classes for the case's own rows."""

    name: str
    fit: Callable[[], Any]
    predict: Callable[[Any], Any]


def scikit_learn(case: "Case") -> Peer:
    from sklearn.tree import DecisionTreeClassifier

    matrix = sparse.csc_matrix(case.matrix) if case.is_sparse else case.matrix
    return Peer(
        "scikit-learn",
        lambda: DecisionTreeClassifier(random_state=0).fit(matrix, case.y),
        lambda model: model.predict(case.matrix),
    )


def yggdrasil(case: "Case", threads: int, with_subsets: bool) -> Peer:
    """A forest of one tree, on all rows and columns."""
    import ydf

    ydf.verbose(0)
    columns = {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(case.matrix.T)}
    labelled = [f"x{j}" for j in case.categorical if with_subsets]
    columns |= {name: np.nan_to_num(columns[name], nan=-1).astype(np.int32) for name in labelled}
    learner = ydf.RandomForestLearner(
        label="y",
        features=[(name, ydf.Semantic.CATEGORICAL) for name in labelled] or None,
        include_all_columns=bool(labelled),
        min_vocab_frequency=1,
        num_trees=1,
        bootstrap_training_dataset=False,
        compute_oob_performances=False,
        num_candidate_attributes=-1,
        max_depth=-1,
        min_examples=1,
        sorting_strategy="IN_NODE",
        max_num_scanned_rows_to_infer_semantic=1000,
        num_threads=threads,
    )

    def predict(model: Any) -> Any:
        shares = model.predict(columns, num_threads=threads)
        best = shares.argmax(1) if shares.ndim == 2 else (shares > 0.5).astype(int)
        return np.array(model.label_classes(), int)[best]

    return Peer("YDF", lambda: learner.train(columns | {"y": case.y}), predict)


def xgboost(case: "Case", threads: int) -> Peer:
    """With two classes, one unregularised round on squared error is a gini tree."""
    import xgboost as xgb

    matrix = sparse.csr_matrix(case.matrix) if case.is_sparse else case.matrix
    settings = {"tree_method": "exact", "objective": "reg:squarederror", "base_score": 0.5}
    settings |= {"max_depth": UNLIMITED_DEPTH, "eta": 1, "reg_lambda": 0, "min_child_weight": 0}
    return Peer(
        "XGBoost",
        lambda: xgb.train(settings | {"nthread": threads}, xgb.DMatrix(matrix, case.y), 1),
        lambda model: model.inplace_predict(matrix) > 0.5,
    )


def peers(case: "Case", threads: int) -> list[Peer]:
    """Those that can do the job. YDF takes minutes on the sparse shapes and on the large code."""
    found = [scikit_learn(case)]
    if case.y.max() == 1:
        found.append(xgboost(case, threads))
    if not case.is_sparse:
        found.append(yggdrasil(case, threads, with_subsets=False))
        if case.categorical and case.y.max() == 1:
            found.append(yggdrasil(case, threads, with_subsets=True))
    return found


def encoded(case: "Case") -> Any:
    """The matrix with a one-hot column for each label, but codes for columns of over 50 labels."""
    columns = []
    for j, column in enumerate(case.matrix.T):
        labels = np.unique(column[~np.isnan(column)])
        is_spread = j in case.categorical and 2 < len(labels) <= 50
        columns.append(column[:, None] == labels if is_spread else column[:, None])
    return np.hstack(columns).astype(np.float32)


def tuned_scikit_learn(matrix: Any, y: Any) -> Any:
    """The tree whose `ccp_alpha` does best in cross-validation.

    Each fold is grown once and pruned harder and harder, which is what a grid search would find.
    """
    from sklearn.model_selection import KFold
    from sklearn.tree import DecisionTreeClassifier

    alphas, right = np.r_[0, np.geomspace(0.3 / len(y), 0.05, STRENGTHS - 1)], np.zeros(STRENGTHS)
    for seen, unseen in KFold(FOLDS, shuffle=True, random_state=0).split(matrix):
        model, rows = (
            DecisionTreeClassifier(random_state=0).fit(matrix[seen], y[seen]),
            matrix[unseen],
        )
        for i, alpha in enumerate(alphas):
            model.set_params(ccp_alpha=alpha)._prune_tree()
            right[i] += (model.predict(rows) == y[unseen]).sum()
    return DecisionTreeClassifier(random_state=0, ccp_alpha=alphas[right.argmax()]).fit(matrix, y)
