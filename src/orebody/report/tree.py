"""The report of a tree."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.tree import LEAF, Model
from orebody.export.tree_conditions import Merged, narrowed
from orebody.export.tree_sql import checked_dialect
from orebody.report.diagram import MAP_LEVELS, VALUES_SHOWN, branches
from orebody.report.rendering import render
from orebody.report.wording import origin
from orebody.trees.nodes import Profile

if TYPE_CHECKING:
    from orebody.results.tree import Tree
    from orebody.results.tree_evaluation import Evaluation
    from orebody.results.tree_rules import LeafRule

LEAVES_IN_NOTEBOOK = 150
MOST_COLUMNS = 20
MOST_IN_MATRIX = 30
MOST_MISTAKES = 15
LONGEST_SQL = 500_000

Confusion = Mapping[tuple[Any, Any], int]


class Anatomy(NamedTuple):
    """What a tree keeps to itself, and its report needs."""

    model: Model
    found: Profile
    path_to: Callable[[int], "LeafRule"]


class Leaf(NamedTuple):
    rule: "LeafRule"
    conditions: list[str]
    colour: int


class Verdict(NamedTuple):
    """A confusion matrix with a row for each of `labels` or, if they are many, its mistakes."""

    rows: int
    accuracy: float
    baseline: float
    commonest: Any
    auc: float | None
    labels: list[Any]
    matrix: list[list[int]]
    mistakes: list[tuple[tuple[Any, Any], int]]


def page(
    tree: "Tree",
    anatomy: Anatomy,
    judged: "Evaluation | None",
    by_second_tree: bool,
    dialect: str,
    max_rows: int | None,
) -> str:
    """The report. Unless the tree was `judged`, its confusion matrix is of the training rows."""
    model, found, _ = anatomy
    dialect, drawn = checked_dialect(dialect), branches(model, found, max_rows)
    used = [pair for pair in tree.importances.items() if pair[1]]
    return render(
        "tree.html",
        result=tree,
        origin=origin(tree.reading),
        n_rows=int(found.rows[0]),
        branches=drawn,
        is_drawn_whole=len(drawn) == len(found.rows),
        levels=min(tree.depth, MAP_LEVELS),
        rows=_largest_leaves(anatomy, max_rows),
        importances=used[:MOST_COLUMNS],
        n_used=len(used),
        verdict=_on_training_rows(model, found) if judged is None else _on_new_rows(judged, model),
        judge="training" if judged is None else "second tree" if by_second_tree else "this tree",
        is_weighted=len(set(model.weights.tolist())) > 1,
        dialect=dialect,
        **_sql(tree, dialect, max_rows),
    )


def notebook(tree: "Tree", model: Model, found: Profile, remarks: list[str]) -> str:
    """The report's outline, with no script."""
    drawn = branches(model, found, LEAVES_IN_NOTEBOOK)
    return render("notebook_tree.html", result=tree, branches=drawn, remarks=remarks)


def _largest_leaves(anatomy: Anatomy, most: int | None) -> list[Leaf]:
    model, found, path_to = anatomy
    nodes = np.flatnonzero(model.nodes.column == LEAF)
    leaves = []
    for node in nodes[np.argsort(-found.rows[nodes], kind="stable")[:most]].tolist():
        rule = path_to(node)
        merged: Merged = reduce(narrowed, rule.conditions, {})
        conditions = [condition.describe(VALUES_SHOWN) for condition in merged.values()]
        leaves.append(Leaf(rule, conditions, int(found.majority[node])))
    return leaves


def _sql(tree: "Tree", dialect: str, max_rows: int | None) -> dict[str, str]:
    """The whole expression or the reason for none, since a part of it would predict wrongly."""
    try:
        sql = tree.to_sql(dialect)
    except InputError as error:
        return {"sql": "", "why_no_sql": str(error)}
    if max_rows is not None and len(sql) > LONGEST_SQL:
        why = f"It has {len(sql):,} characters: save the tree as a .sql file to get it."
        return {"sql": "", "why_no_sql": why}
    return {"sql": sql, "why_no_sql": ""}


def _on_new_rows(judged: "Evaluation", model: Model) -> Verdict:
    return _verdict(judged.confusion, model, judged.commonest, judged.auc)


def _on_training_rows(model: Model, found: Profile) -> Verdict:
    nodes, classes = model.nodes, model.classes.tolist()
    predicted = np.repeat(found.majority, np.diff(nodes.count_starts)).tolist()
    confusion: Counter[tuple[Any, Any]] = Counter()
    cells = zip(nodes.count_classes.tolist(), predicted, nodes.count_rows.tolist(), strict=True)
    for actual, prediction, rows in cells:
        confusion[classes[actual], classes[prediction]] += rows
    return _verdict(confusion, model, classes[nodes.counts(0, len(classes)).argmax()], None)


def _verdict(confusion: Confusion, model: Model, commonest: Any, auc: float | None) -> Verdict:
    labels = list(dict.fromkeys([*model.classes.tolist(), *(actual for actual, _ in confusion)]))
    rows = sum(confusion.values())
    wrong = Counter({pair: n for pair, n in confusion.items() if pair[0] != pair[1]})
    guessed = sum(n for (actual, _), n in confusion.items() if actual == commonest)
    labels = labels if len(labels) <= MOST_IN_MATRIX else []
    matrix = [[confusion.get((actual, predicted), 0) for predicted in labels] for actual in labels]
    accuracy, mistakes = (rows - wrong.total()) / rows, wrong.most_common(MOST_MISTAKES)
    return Verdict(rows, accuracy, guessed / rows, commonest, auc, labels, matrix, mistakes)
