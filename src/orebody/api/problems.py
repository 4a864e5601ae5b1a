"""The rows of a table that have a target, ready to learn from: in memory, or on disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Longs
from orebody.data.errors import InputError, LimitError
from orebody.data.reading import Reading
from orebody.data.stored_table import StoredTable
from orebody.data.table import NO_CODE, Column, Table
from orebody.readers.table import read_table
from orebody.readers.targets import check_classes, classes_of, find_target
from orebody.results.tree import Tree
from orebody.results.tree_evaluation import Evaluation
from orebody.results.tree_pieces import borrowed
from orebody.runtime.resources import Resources
from orebody.trees.anywhere import AnyExamples, can_copy, folds
from orebody.trees.examples import BYTES_PER_ROW, Examples, fits, size_of
from orebody.trees.fit import fit
from orebody.trees.settings import Settings

NO_TARGET = "with no target"

LEFT_BY_READING = 50_000_000
"""The libraries that reading in pieces loads, and what they keep for themselves."""


@dataclass(frozen=True)
class Problem:
    examples: AnyExamples
    classes: NDArray[Any]
    target: str
    reading: Reading
    rows_without_target: int = 0

    def grow(self, settings: Settings, resources: Resources) -> Tree:
        model, stats, notes = fit(self.examples, self.classes, self.target, settings, resources)
        stats["rows_without_target"] = self.rows_without_target
        return Tree(model, stats, self.reading, notes)

    def hold_out(self, share: float, settings: Settings, resources: Resources) -> Evaluation | None:
        """Grow a tree without a share of each class's rows, and judge it on those.

        Each class keeps a row to learn from. None if that leaves no row to hold out.
        """
        from orebody.trees.folds import held_out

        with folds(self.examples, partial(held_out, share), 1, resources) as pairs:
            for seen, unseen in pairs:
                tree = replace(self, examples=seen).grow(settings, resources)
                return tree._judge(unseen, resources)
        return None


@contextmanager
def read_problem(
    source: Any, target: Any, resources: Resources, **options: Any
) -> Iterator[Problem]:
    """Read a table and its target. Any scratch files last for the block."""
    if isinstance(target, str) and (columns := options.get("columns")) is not None:
        options["columns"] = [*([columns] if isinstance(columns, str) else columns), target]
    table = read_table(source, **resources.keywords(), **options)
    with borrowed(table, source), ExitStack() as stack:
        name, column = find_target(table, target)
        positions = np.delete(np.arange(len(table.columns)), table.positions.get(name, []))
        held = held_by(table, source)
        if isinstance(table, Table) and _stays_in_memory(table, column, held, resources):
            problem = _in_memory(table, positions, name, column, held)
        else:
            problem = stack.enter_context(_on_disk(table, positions, name, column, held, resources))
        if not len(positions):
            raise InputError(f'The table has no column but "{name}" to predict it from.')
        yield problem


def held_by(table: Table | StoredTable, source: Any) -> int:
    """The bytes that reading a table took from the budget."""
    if table is source or (isinstance(source, np.ndarray) and source.dtype.kind == "f"):
        return 0
    return LEFT_BY_READING if isinstance(table, StoredTable) else size_of(table)


def _stays_in_memory(table: Table, target: Column, held: int, resources: Resources) -> bool:
    if resources.executor is not None or not fits(held + BYTES_PER_ROW * len(table), resources):
        return False
    return can_copy(table, held, resources) or not target.is_missing().any()


def _check(name: str, column: Column, classes: NDArray[Any], n_labelled: int) -> None:
    if not n_labelled:
        raise InputError(f'No row has a value in "{name}", so there is nothing to learn from.')
    check_classes(name, column, classes, n_labelled)


def _in_memory(table: Table, positions: Longs, name: str, column: Column, held: int) -> Problem:
    classes, y = classes_of(column, len(table))
    unlabelled = np.flatnonzero(y == NO_CODE)
    _check(name, column, classes, len(y) - len(unlabelled))
    examples = Examples(table, positions, y, len(classes), held)
    if len(unlabelled):
        examples = examples.take(y != NO_CODE)
    reading = table.reading.leaving_out(NO_TARGET, unlabelled)
    return Problem(examples, classes, name, reading, len(unlabelled))


@contextmanager
def _on_disk(
    table: Table | StoredTable,
    positions: Longs,
    name: str,
    column: Column,
    held: int,
    resources: Resources,
) -> Iterator[Problem]:
    """If `column` lacks the target's values, they are in the table's shards."""
    from orebody.trees.disk import targets
    from orebody.trees.disk.shards import StoredExamples, site, sources_of

    for j in range(len(table.columns)) if isinstance(table, StoredTable) else ():
        if table.kinds[j] == "category" and table.outline(j).labels is None:
            raise LimitError(
                f'The column "{table.columns[j]}" has too many labels to learn from. '
                "Read the table again, and name it in `ignore=`."
            )
    with site(resources, held) as here:
        sources, folder = sources_of(table, here.room), here.room.folder
        is_given = isinstance(table, Table) or len(column.values) == len(table)
        parts = targets.targets_of(sources, column if is_given else table.positions[name], folder)
        values, rows = targets.distinct_values(parts, here)
        distinct = column._replace(values=values.astype(column.values.dtype), rows=None)
        classes, codes = classes_of(distinct, len(values))
        _check(name, column, classes, int(rows.sum()))
        if len(classes) > targets.MOST_CLASSES:
            raise LimitError(
                f'"{name}" has over {targets.MOST_CLASSES:,} classes, which is too many for a '
                "table on disk. Raise `memory=`, or join some classes."
            )
        labelled, firsts = targets.classify(parts, distinct.values, codes, here)
        examples = StoredExamples.of(table, positions, labelled, held)
        reading, n_left_out = (
            table.reading.leaving_out(NO_TARGET, firsts),
            len(table) - examples.n_rows,
        )
        if n_left_out:
            *others, last = reading.left_out
            reading = replace(reading, left_out=(*others, last._replace(n_rows=n_left_out)))
        yield Problem(examples, classes, name, reading, n_left_out)
