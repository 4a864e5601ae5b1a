"""A tree's predictions as a file, which is written as the rows go through the tree."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.errors import InputError
from orebody.data.stored_table import StoredTable
from orebody.data.table import Column, Table
from orebody.export.table_files import save_pieces
from orebody.readers.names import find_columns, match_columns
from orebody.results.tree import Tree
from orebody.results.tree_evaluation import Judge
from orebody.runtime.files import FilePath


class Wanted(NamedTuple):
    """What is written beside each prediction."""

    kept: Sequence[str]
    proba: bool
    explain: bool


def save_predictions(
    tree: Tree,
    table: Table | StoredTable,
    wanted: Wanted,
    path: FilePath | None,
    options: dict[str, Any],
) -> Judge | None:
    """Write a row for each of the table's. If it has the target, a judge has seen them all."""
    names = find_columns(wanted.kept, table.columns, table.reading.source)
    target = match_columns([tree.target], table.columns).get(tree.target)
    judge, premises = Judge(tree._model, tree._profile), dict[int, str]()

    def written() -> Iterator[dict[str, Column]]:
        for piece, leaves in tree._routed(table, options):
            columns = {name: piece.column(name).dense(len(piece)) for name in names}
            outcomes = _outcomes(tree, leaves, wanted.proba)
            if wanted.explain:
                outcomes["rule"] = _rules(tree, leaves, premises)
            for name in outcomes.keys() & columns.keys():
                raise InputError(f'`keep=` names "{name}", which is a column of the result too.')
            if target is not None:
                judge.add(leaves, piece.column(target))
            yield columns | outcomes

    save_pieces(written(), path)
    return None if target is None else judge


def _outcomes(tree: Tree, leaves: Ints, proba: bool) -> dict[str, Column]:
    labels = np.array(tree.classes, object if isinstance(tree.classes[0], str) else None)
    columns = {"prediction": Column("category", tree._profile.majority.take(leaves), labels)}
    if proba:
        shares = zip(tree.classes, tree._shares(leaves).T, strict=True)
        columns |= {f"p({label})": Column("number", share) for label, share in shares}
    return columns


def _rules(tree: Tree, leaves: Ints, premises: dict[int, str]) -> Column:
    if not premises:
        premises.update((rule.leaf, rule.premise) for rule in tree.to_rules())
    places = np.searchsorted(list(premises), leaves).astype(np.int32)
    return Column("category", places, np.array(list(premises.values()), object))
