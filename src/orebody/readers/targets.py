"""A table's target: finding it, and making classes of its values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints
from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.data.stored_table import StoredTable
from orebody.data.table import NO_CODE, Column, Table
from orebody.data.text import counted
from orebody.readers.columns import as_category, column_from_numpy
from orebody.readers.names import default_name, find_columns, match_columns
from orebody.readers.table import read_table

FEW_CLASSES = 20
FEW_FRACTIONS = 10
"""So many distinct values, whole or not, are taken as classes unless each row has its own."""

ROWS_PER_NUMBER = 5
"""More whole numbers than that are classes only if each has this many rows on average."""


def names_column(target: Any) -> bool:
    """Whether a target is a column's name or position, and not an array of labels."""
    return isinstance(target, str | int | np.integer)


def find_target(table: Table | StoredTable, target: Any) -> tuple[str, Column]:
    """The name and the values of a target. Those of a stored table's column stay on disk."""
    if names_column(target):
        name = str(target)
        if not isinstance(target, str) and name not in table.positions:
            if not -len(table.columns) <= target < len(table.columns):
                raise InputError(f"`target=` is position {target}, where there is no column.")
            name = table.columns[target]
        is_unnamed = table.reading.header is False and default_name(0) in table.positions
        if is_unnamed and not match_columns([name], table.columns):
            raise InputError(
                f"{table.reading.source} was read as having no header, so it has no column "
                f"{quoted(name)}. Pass `header=True` if its first row names the columns; if not, "
                f"pass `names=`, or a target such as `target={quoted(table.columns[-1])}`."
            )
        [name] = find_columns([name], table.columns, table.reading.source)
        return name, table.outline(table.positions[name])
    if not hasattr(target, "__len__") or len(getattr(target, "shape", [0])) != 1:
        raise InputError(
            "`target=` must be a column's name, or an array with a label for each row."
        )
    if len(target) != len(table):
        labels, rows = counted(len(target), "label"), counted(len(table), "row")
        raise InputError(f"`target=` has {labels}, and the table has {rows}.")
    own = getattr(target, "name", None)
    name = own if own and isinstance(own, str) else "target"
    while name != own and name in table.positions:
        name += "_"
    if isinstance(target, np.ndarray) and target.dtype != object:
        return name, column_from_numpy(target, name)
    return name, read_table({name: target}).column(0)


def classes_of(column: Column, n_rows: int) -> tuple[NDArray[Any], Ints]:
    """The labels that occur, ascending, and each row's place among them, or NO_CODE."""
    _, codes, labels, *_ = as_category(column, n_rows)
    assert labels is not None
    if column.kind != "category":
        return labels, codes
    occurs = np.zeros(len(labels) + 1, bool)
    occurs[codes] = True
    if occurs[:-1].all():
        return labels, codes
    places = np.append(np.cumsum(occurs[:-1]) - 1, NO_CODE).astype(np.int32)
    return labels[occurs[:-1]], places[codes]


def check_classes(name: str, column: Column, classes: NDArray[Any], n_rows: int) -> None:
    """Refuse a target that is a measurement or an id. `n_rows` counts the rows that have one."""
    n, spread = len(classes), f"{len(classes):,} distinct values in {counted(n_rows, 'row')}"
    is_id = n == n_rows > 4 or n > max(FEW_CLASSES, 0.9 * n_rows)
    if column.kind != "category":
        has_fractions = classes.dtype.kind == "f"
        most = FEW_FRACTIONS if has_fractions else max(FEW_CLASSES, n_rows / ROWS_PER_NUMBER)
        if (is_id and has_fractions) or (n > most and not is_id):
            raise InputError(
                f'The target "{name}" is continuous: it has {spread}. A tree predicts classes, '
                "not amounts, so cut it into ranges first. If the values are classes after all, "
                "name the column in `categorical=`."
            )
    if is_id:
        raise InputError(
            f'The target "{name}" is {"" if n == n_rows else "almost "}unique to each row: it has '
            f"{spread}, as an id or a continuous amount would. A tree needs classes that repeat."
        )
