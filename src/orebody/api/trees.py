"""Growing a tree from anything that holds a table."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.api.devices import cpu_only
from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.data.table import NO_CODE
from orebody.readers.table import read_table
from orebody.readers.targets import check_classes, classes_of, find_target
from orebody.results.tree import Tree
from orebody.results.tree_evaluation import Evaluation
from orebody.runtime.resources import Resources
from orebody.trees.fit import fit
from orebody.trees.settings import ClassWeight, Settings
from orebody.trees.sprint import Examples


def grow_tree(
    table: Any,
    *,
    target: Any,
    prune: str | None = "auto",
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_leaf: int = 1,
    subset_penalty: float = 1.25,
    class_weight: ClassWeight = None,
    algorithm: str = "sprint",
    threads: int | None = None,
    memory: int | str | None = None,
    device: str = "cpu",
    progress: bool | None = None,
    **reading: Any,
) -> Tree:
    """Grow and prune a decision tree that predicts one column from the others.

    Args:
        table: A `Table`, or anything that `read_table` takes. Its options may be passed here.
        target: The column to predict, by name or position, or an array with each row's label.
            Rows without one are left out, and counted in the tree's `.reading` and `.stats`.
        prune: "pessimistic", "mdl", "cv" or None. "auto" is "mdl" if one class has 90% of the
            rows, and otherwise "pessimistic".
        max_depth: The most tests on the way to a leaf.
        max_leaves: The most leaves. The tests that gain most are made first.
        min_leaf: The fewest rows in a leaf.
        subset_penalty: How strongly a column with many labels is held back. 0 is the textbook.
        class_weight: "balanced", or weights by label, with 1 for the labels not named.

    >>> risks = {
    ...     "Age": [23, 17, 43, 68, 32, 20],
    ...     "CarType": ["family", "sports", "sports", "family", "truck", "family"],
    ...     "Risk": ["high", "high", "high", "low", "low", "high"],
    ... }
    >>> print(grow_tree(risks, target="Risk", prune=None).to_text())
    Age < 27.5 -> high  (3 rows)
    Age >= 27.5
    |  CarType in {sports} -> high  (1 row)
    |  CarType not in {sports} -> low  (2 rows)
    """
    limits = max_depth, max_leaves, min_leaf
    settings = Settings(prune, *limits, subset_penalty, class_weight, algorithm)
    cpu_only(device, "Trees are grown")
    resources = Resources(threads, memory, progress=progress)
    problem = Problem.read(table, target, threads=threads, progress=progress, **reading)
    tree = problem.grow(settings, resources)
    if tree.n_leaves == 1 and tree.stats["leaves_grown"] > 1 and max_leaves != 1:
        warnings.warn(tree.notes[0], stacklevel=2)
    return tree


@dataclass(frozen=True)
class Problem:
    """The rows of a table that have a target, ready to learn from."""

    examples: Examples
    classes: NDArray[Any]
    target: str
    reading: Reading
    rows_without_target: int = 0

    @classmethod
    def read(cls, source: Any, target: Any, **options: Any) -> "Problem":
        if isinstance(target, str) and (columns := options.get("columns")) is not None:
            options["columns"] = [*([columns] if isinstance(columns, str) else columns), target]
        table = read_table(source, **options)
        name, column = find_target(table, target)
        classes, y = classes_of(column, len(table))
        unlabelled = np.flatnonzero(y == NO_CODE)
        if len(unlabelled) == len(y):
            raise InputError(f'No row has a value in "{name}", so there is nothing to learn from.')
        check_classes(name, column, classes, len(y) - len(unlabelled))
        positions = np.delete(np.arange(len(table.columns)), table.positions.get(name, []))
        if not len(positions):
            raise InputError(f'The table has no column but "{name}" to predict it from.')
        examples = Examples(table, positions, y, len(classes))
        if len(unlabelled):
            examples = examples.take(y != NO_CODE)
        reading = table.reading.leaving_out("with no target", unlabelled)
        return cls(examples, classes, name, reading, len(unlabelled))

    def grow(self, settings: Settings, resources: Resources) -> Tree:
        model, stats, notes = fit(self.examples, self.classes, self.target, settings, resources)
        stats["rows_without_target"] = self.rows_without_target
        return Tree(model, stats, self.reading, notes)

    def hold_out(self, share: float, settings: Settings, resources: Resources) -> Evaluation | None:
        """Grow a tree without a share of each class's rows, and judge it on those.

        Each class keeps a row to learn from. None if that leaves no row to hold out.
        """
        from orebody.trees.folds import held_out

        unseen = held_out(self.examples, share)
        if not unseen.any():
            return None
        tree = replace(self, examples=self.examples.take(~unseen)).grow(settings, resources)
        rows = self.examples.take(unseen)
        return tree.evaluate(rows.table, self.classes[rows.y], threads=resources.threads)
