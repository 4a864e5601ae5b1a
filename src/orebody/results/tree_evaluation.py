"""How well a tree does on rows whose classes are known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.text import counted, printable
from orebody.data.tree import Model
from orebody.data.widths import WIDTH, aligned, shortened, width_of, wrapped
from orebody.trees.nodes import Profile

MOST_IN_MATRIX = 10
LEAST_OF_A_LABEL = 10
MISTAKES_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The outcome of predicting some rows.

    `confusion[actual, predicted]` counts rows by their labels, and lacks the pairs that never
    occur. `auc` is the mean over the classes present of each one's area under the ROC curve
    against the rest; None if there is only one. `baseline` is the accuracy of always guessing
    `commonest`, the commonest class in training.
    """

    rows: int
    accuracy: float
    auc: float | None
    commonest: Any
    baseline: float
    confusion: Mapping[tuple[Any, Any], int]

    def __repr__(self) -> str:
        lines = list(
            wrapped(
                f"Accuracy on {counted(self.rows, 'row')}: {self.accuracy:.1%}, against "
                f'{self.baseline:.1%} for always guessing "{printable(self.commonest)}"'
            )
        )
        if self.auc is not None:
            lines.append(f"AUC: {self.auc:.3f}, against 0.5")
        labels = list(dict.fromkeys(pair[side] for side in (0, 1) for pair in self.confusion))
        table = self._matrix(labels) if self._fits(labels) else self._mistakes()
        return "\n".join([*lines, *aligned(table, "<" + ">" * (len(table[0]) - 1))])

    def _fits(self, labels: list[Any]) -> bool:
        """Whether the matrix fits a terminal with its counts whole and its labels recognisable."""
        if len(labels) > MOST_IN_MATRIX:
            return False
        least = max(LEAST_OF_A_LABEL, len(f"{self.rows:,}"))
        table = [[shortened(cell, least) for cell in row] for row in self._matrix(labels)]
        return max(map(width_of, aligned(table, ">" * len(table[0]), 10 * WIDTH))) <= WIDTH

    def _matrix(self, labels: list[Any]) -> list[list[str]]:
        return [["actual \\ predicted", *map(printable, labels)]] + [
            [printable(actual), *(f"{self.confusion.get((actual, p), 0):,}" for p in labels)]
            for actual in labels
        ]

    def _mistakes(self) -> list[list[str]]:
        wrong = [(pair, rows) for pair, rows in self.confusion.items() if pair[0] != pair[1]]
        wrong.sort(key=lambda mistake: -mistake[1])
        return [["commonest mistakes", "predicted", "rows"]] + [
            [*map(printable, pair), f"{rows:,}"] for pair, rows in wrong[:MISTAKES_SHOWN]
        ]


def evaluate(model: Model, found: Profile, leaves: Ints, y: Longs, labels: list[Any]) -> Evaluation:
    """Judge rows by their leaves. `y` counts in `labels`, which begin with the tree's classes."""
    predicted, n = found.majority[leaves], len(labels)
    pairs, counts = np.unique(y * n + predicted, return_counts=True)
    confusion = {
        (labels[pair // n], labels[pair % n]): rows
        for pair, rows in zip(pairs.tolist(), counts.tolist(), strict=True)
    }
    commonest = int(model.nodes.counts(0, len(model.classes)).argmax())
    return Evaluation(
        rows=len(y),
        accuracy=float(np.mean(y == predicted)),
        auc=_auc(model, found, leaves, y),
        commonest=labels[commonest],
        baseline=float(np.mean(y == commonest)),
        confusion=confusion,
    )


def _auc(model: Model, found: Profile, leaves: Ints, y: Longs) -> float | None:
    """The rows of a leaf share a score, so leaves are ranked and not rows. Ties count half."""
    nodes, n_nodes, areas = model.nodes, len(model.nodes.column), []
    owners = np.repeat(np.arange(n_nodes), np.diff(nodes.count_starts))
    reaching, sizes = np.bincount(leaves, minlength=n_nodes), np.bincount(y)
    by_class = np.split(leaves[np.argsort(y, kind="stable")], np.cumsum(sizes))
    for c in np.flatnonzero((sizes > 0) & (sizes < len(y))).tolist():
        own = np.flatnonzero(nodes.count_classes == c)
        shares = nodes.count_rows[own] / found.weight[owners[own]]
        ranks = np.zeros(n_nodes, np.int64)
        ranks[owners[own]] = np.unique(shares, return_inverse=True)[1] + 1
        everyone = np.bincount(ranks, reaching)
        hits = np.bincount(ranks[by_class[c]], minlength=len(everyone))
        others = everyone - hits
        areas.append(hits @ (np.cumsum(others) - others / 2) / (hits.sum() * others.sum()))
    return float(np.mean(areas)) if areas else None
