"""Growing a tree from anything that holds a table."""

import os
import warnings
from typing import Any

from orebody.api.devices import cpu_only
from orebody.api.problems import read_problem
from orebody.results.tree import Tree
from orebody.runtime.resources import Resources
from orebody.trees.settings import ClassWeight, Settings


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
    scratch: str | os.PathLike[str] | None = None,
    executor: Any = None,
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
        algorithm: "sprint", or "scalparc", in which each worker holds only its share of the probe.
        memory: The most that a process may grow by. Past it, the lists are kept on disk.
        scratch: The folder for those, which every worker must be able to reach.
        executor: A Dask `Client`, or any `concurrent.futures.Executor`, to do the work.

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
    resources = Resources(threads, memory, scratch=scratch, executor=executor, progress=progress)
    with read_problem(table, target, resources, **reading) as problem:
        tree = problem.grow(settings, resources)
    if tree.n_leaves == 1 and tree.stats["leaves_grown"] > 1 and max_leaves != 1:
        warnings.warn(tree.notes[0], stacklevel=2)
    return tree
