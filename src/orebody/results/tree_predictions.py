"""A tree's predictions as a table, which is made as the rows go through the tree."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.errors import InputError
from orebody.data.stored_table import StoredTable
from orebody.data.table import Column, Table
from orebody.readers.names import find_columns, match_columns
from orebody.results.tree import Tree
from orebody.results.tree_evaluation import Judge


class Wanted(NamedTuple):
    """What is written beside each prediction."""

    kept: Sequence[str]
    proba: bool
    explain: bool


class Predictions:
    """A row for each of a table's, in pieces. If it has the target, the `judge` sees them all."""

    def __init__(
        self, tree: Tree, table: Table | StoredTable, wanted: Wanted, options: dict[str, Any]
    ) -> None:
        self._tree, self._wanted, self._routed = tree, wanted, tree._routed(table, options)
        self._kept = find_columns(wanted.kept, table.columns, table.reading.source)
        self._target = match_columns([tree.target], table.columns).get(tree.target, "")
        self._premises: dict[int, str] = {}
        self.judge = Judge(tree._model, tree._profile) if self._target else None

    def __iter__(self) -> Iterator[dict[str, Column]]:
        for piece, leaves in self._routed:
            columns = {name: piece.column(name).dense(len(piece)) for name in self._kept}
            outcomes = _outcomes(self._tree, leaves, self._wanted.proba)
            if self._wanted.explain:
                outcomes["premise"] = self._explained(leaves)
            for name in outcomes.keys() & columns.keys():
                raise InputError(f'`keep=` names "{name}", which is a column of the result too.')
            if self.judge:
                self.judge.add(leaves, piece.column(self._target))
            yield columns | outcomes

    def _explained(self, leaves: Ints) -> Column:
        """Only the leaves that rows reach are put into words, each once."""
        is_reached, premises = np.bincount(leaves) > 0, self._premises
        reached = np.flatnonzero(is_reached).tolist()
        rules = self._tree._rulebook.rules([leaf for leaf in reached if leaf not in premises])
        premises.update((rule.leaf, rule.premise) for rule in rules)
        codes = np.cumsum(is_reached, dtype=np.int32).take(leaves) - 1
        return Column("category", codes, np.array([premises[leaf] for leaf in reached], object))


def _outcomes(tree: Tree, leaves: Ints, proba: bool) -> dict[str, Column]:
    labels = np.array(tree.classes, object if isinstance(tree.classes[0], str) else None)
    columns = {"prediction": Column("category", tree._profile.majority.take(leaves), labels)}
    if proba:
        shares = zip(tree.classes, tree._shares(leaves).T, strict=True)
        columns |= {f"p({label})": Column("number", share) for label, share in shares}
    return columns
