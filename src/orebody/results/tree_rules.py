"""A leaf of a tree, read as a rule."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from orebody.data.table import Column
from orebody.data.text import counted, printable
from orebody.data.tree import Model
from orebody.export.tree_conditions import Condition, Merged, branches, narrowed
from orebody.trees.nodes import Profile


@dataclass(frozen=True, repr=False)
class LeafRule:
    """The conditions that lead to a leaf, and what it predicts.

    `leaf` is its number among the nodes, `turns` spells the way there, such as "LRR", `counts`
    has its training rows by class, and `probability` is that of the prediction.
    """

    conditions: tuple[Condition, ...]
    prediction: Any
    probability: float
    counts: Mapping[Any, int]
    leaf: int
    turns: str

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def premise(self) -> str:
        """The conditions in words."""
        words = [str(condition) for condition in self.conditions]
        if len(words) > 1:
            words = [f"({text})" if text.endswith(" or missing") else text for text in words]
        return " and ".join(words) or "always"

    def matches(self, row: Mapping[str, Any]) -> bool:
        """Whether a row, given as values by column name, meets every condition."""
        return all(condition.holds(row[condition.column]) for condition in self.conditions)

    def __repr__(self) -> str:
        opening = f"if {self.premise} then" if self.conditions else "always"
        share = f"{self.probability:.1%} of {counted(self.rows, 'row')}"
        return f"{opening} {printable(self.prediction)} ({share})"


def write_rules(rules: Sequence[LeafRule], file: BinaryIO) -> None:
    """Write rules as CSV."""
    from orebody.export.table_files import text_column, write_table

    columns = {
        "leaf": Column("integer", np.array([rule.leaf for rule in rules])),
        "premise": text_column([rule.premise for rule in rules]),
        "prediction": text_column([str(rule.prediction) for rule in rules]),
        "probability": Column("number", np.array([rule.probability for rule in rules])),
        "rows": Column("integer", np.array([rule.rows for rule in rules])),
    }
    write_table(columns, file, "csv")


class Rulebook:
    """Makes the rules of one tree."""

    def __init__(self, model: Model, found: Profile) -> None:
        self._model, self._found, self._ends = model, found, model.nodes.end.tolist()
        self._branches: dict[int, tuple[Condition, Condition]] = {}

    def rules(self, leaves: Sequence[int]) -> Iterator[LeafRule]:
        """The rules of some ascending leaves, with their conditions merged by column."""
        waiting: list[tuple[int, Merged, str]] = [(0, {}, "")]
        for leaf in leaves:
            node, merged, turns = waiting.pop()
            while node != leaf:
                if leaf < self._ends[node]:
                    left, right = self._branches_of(node)
                    waiting.append((self._ends[node + 1], narrowed(merged, right), turns + "R"))
                    waiting.append((node + 1, narrowed(merged, left), turns + "L"))
                node, merged, turns = waiting.pop()
            yield self._rule(leaf, merged.values(), turns)

    def path_to(self, leaf: int) -> LeafRule:
        """A leaf's rule with a condition for each test on the way, in order."""
        node, conditions, turns = 0, [], []
        while node != leaf:
            goes_right = leaf >= self._ends[node + 1]
            conditions.append(self._branches_of(node)[goes_right])
            turns.append("LR"[goes_right])
            node = self._ends[node + 1] if goes_right else node + 1
        return self._rule(leaf, conditions, "".join(turns))

    def _branches_of(self, node: int) -> tuple[Condition, Condition]:
        if node not in self._branches:
            self._branches[node] = branches(self._model, node)
        return self._branches[node]

    def _rule(self, leaf: int, conditions: Iterable[Condition], turns: str) -> LeafRule:
        classes, found = self._model.classes, self._found
        counts = self._model.nodes.counts(leaf, len(classes))
        present = zip(classes[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)
        prediction = classes.item(found.majority[leaf])
        probability = float(found.majority_weight[leaf] / found.weight[leaf])
        return LeafRule(tuple(conditions), prediction, probability, dict(present), leaf, turns)
