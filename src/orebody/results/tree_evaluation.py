"""How well a tree does on rows whose classes are known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import InputError
from orebody.data.reading import listed
from orebody.data.table import NO_CODE, Column
from orebody.data.text import counted, printable
from orebody.data.tree import Model
from orebody.data.widths import WIDTH, aligned, shortened, width_of, wrapped
from orebody.readers.columns import as_category
from orebody.results.tree_input import remembering
from orebody.trees.nodes import Profile
from orebody.trees.routing import arrivals_of
from orebody.trees.sums import Summing, Sums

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


class Judge:
    """Counts rows by their leaves and their labels, a piece of a table at a time."""

    def __init__(self, model: Model, found: Profile) -> None:
        self._model, self._found, self._recode = model, found, remembering()
        self._strangers: dict[Any, int] = {}
        """The labels that are none of the tree's classes, numbered after those as they are met."""
        self._arrivals = Summing()

    def add(self, leaves: Ints, target: Column) -> None:
        """Rows without a target are left out."""
        column, known = as_category(target, len(leaves)), len(self._model.classes)
        y = self._recode(column, self._model.classes).astype(np.int64)[column.values]
        if (is_strange := y == known).any():
            codes, places = np.unique(column.values[is_strange], return_inverse=True)
            met, labels = self._strangers, np.asarray(column.labels)[codes].tolist()
            y[is_strange] += np.array([met.setdefault(label, len(met)) for label in labels])[places]
        has_target = y != NO_CODE
        self._arrivals.add(arrivals_of(leaves[has_target], y[has_target], len(self._found.rows)))

    def verdict(self) -> Evaluation:
        classes, others = self._model.classes.tolist(), sorted(self._strangers)
        (cells, rows), n_nodes = self._arrivals.total(), len(self._found.rows)
        if not len(cells):
            raise InputError("No row has a target to compare the predictions with.")
        if cells[0] // n_nodes >= len(classes):
            raise InputError(
                f"The labels {listed(others)} match none of the tree's classes, "
                f"which are {listed(classes)}."
            )
        arrivals = Sums(cells, rows)
        if others:
            ranks = np.argsort([self._strangers[label] for label in others])
            y = np.r_[: len(classes), len(classes) + ranks][cells // n_nodes]
            arrivals = Sums(y * n_nodes + cells % n_nodes, rows).merged()
        return evaluate(self._model, self._found, arrivals, [*classes, *others])


def evaluate(model: Model, found: Profile, arrivals: Sums, labels: list[Any]) -> Evaluation:
    """Judge rows by their leaves. Their classes count in `labels`, which begin with the tree's."""
    (y, leaves), rows, n = np.divmod(arrivals.keys, len(found.rows)), arrivals.counts, len(labels)
    predicted, total = found.majority[leaves], int(rows.sum())
    pairs, counts = Sums(y * n + predicted, rows).merged()
    confusion = {
        (labels[pair // n], labels[pair % n]): count
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
    }
    commonest = int(model.nodes.counts(0, len(model.classes)).argmax())
    return Evaluation(
        rows=total,
        accuracy=int(rows[y == predicted].sum()) / total,
        auc=_auc(model, found, y, leaves, rows),
        commonest=labels[commonest],
        baseline=int(rows[y == commonest].sum()) / total,
        confusion=confusion,
    )


def _auc(model: Model, found: Profile, y: Longs, leaves: Longs, rows: Longs) -> float | None:
    """The rows of a leaf share a score, so leaves are ranked and not rows. Ties count half."""
    nodes, n_nodes, areas = model.nodes, len(model.nodes.column), []
    owners = np.repeat(np.arange(n_nodes), np.diff(nodes.count_starts))
    reaching, sizes = np.bincount(leaves, rows, n_nodes), np.bincount(y, rows)
    for c in np.flatnonzero((sizes > 0) & (sizes < rows.sum())).tolist():
        own, met = np.flatnonzero(nodes.count_classes == c), slice(*np.searchsorted(y, [c, c + 1]))
        shares = nodes.count_rows[own] / found.weight[owners[own]]
        ranks = np.zeros(n_nodes, np.int64)
        ranks[owners[own]] = np.unique(shares, return_inverse=True)[1] + 1
        everyone = np.bincount(ranks, reaching)
        hits = np.bincount(ranks[leaves[met]], rows[met], len(everyone))
        others = everyone - hits
        areas.append(hits @ (np.cumsum(others) - others / 2) / (hits.sum() * others.sum()))
    return float(np.mean(areas)) if areas else None
