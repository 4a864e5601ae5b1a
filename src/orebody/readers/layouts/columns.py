"""The layouts in which columns name the items: one-hot, and a plain table as `column=value`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.data.table import NO_CODE, Column
from orebody.readers import fields
from orebody.readers.cells import Cells, from_occurrences, side_by_side
from orebody.readers.columns import as_category
from orebody.readers.frame import Frame
from orebody.readers.layouts.ranges import cut_evenly, cut_like, shown_value, spans_by_column
from orebody.readers.names import is_id_name, is_total_name
from orebody.readers.values.marks import FLAGS
from orebody.readers.values.numbers import is_code, read_spelled

DEFAULT_BINS = 4

_SURE_ROWS = 12


@dataclass
class ColumnItems:
    """Makes items of a frame's columns. `labelled` are those known to hold labels."""

    frame: Frame
    labelled: Collection[str]
    notes: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)

    def onehot(self, names: Sequence[str], labels: Sequence[Any]) -> Cells:
        """Each column is the item with its label, in the rows where it is true or above 0.

        A column of other labels gives `column=value`, and one that is a row's id gives nothing.
        """
        rows, items, valued = [], [], []
        totals = self._totals(names[-1])
        for name, label in zip(names, labels, strict=True):
            column = self._amounts(name)
            if self._is_id(name, column, is_first=name == names[0]):
                self.ids.append(name)
            elif column.kind == "category":
                valued.append(name)
            else:
                present = column.values > 0
                rows.append(
                    np.flatnonzero(present) if column.rows is None else column.rows[present]
                )
                items.append(label)
                if totals is not None and name != names[-1]:
                    totals -= _with_zeros(column, self.frame.n_rows)
        if totals is not None and len(items) > 1 and np.allclose(totals, 0):
            del rows[-1], items[-1]
            self.notes.append(f"Left out {quoted(names[-1])}, which adds up the other columns.")
        if self.ids:
            self.notes.append(f"Left out {listed(self.ids)}, which only identifies each row.")
        if valued:
            self.notes.append(f"The labels in {listed(valued)} gave items such as column=value.")
        parts = [self._values(name, self._amounts(name)) for name in valued]
        n_rows = self.frame.n_rows
        return side_by_side([from_occurrences(rows, items, n_rows), *parts], n_rows)

    def _totals(self, name: str) -> NDArray[np.float64] | None:
        """The values of a column that is named as a pivot table's totals are."""
        if is_total_name(name) and (column := self._amounts(name)).kind != "category":
            return _with_zeros(column, self.frame.n_rows)
        return None

    def _amounts(self, name: str) -> Column:
        """A one-hot column as numbers, or as a category if it is not one."""
        if not fields.is_text(self.frame.columns[name]):
            column, _ = self.frame.typed(name)
            return column if column.kind in ("number", "integer", "boolean") else self._labels(name)
        text = self.frame.text(name)
        codes, texts = text.words.encoded()
        cells = [cell.strip() for cell in texts.decode()]
        is_missing = self.frame.conventions.marks.is_missing_value
        flags = FLAGS | {name.casefold(): True}
        amounts = [np.nan if is_missing(cell) else flags.get(cell.casefold()) for cell in cells]
        if None in amounts and (name in self.labelled or any(map(is_code, cells))):
            return self._labels(name)
        for position, cell in enumerate(cells):
            if amounts[position] is None:  # Either decimal mark gives the same sign.
                amounts[position] = next(iter(read_spelled(cell).under.values()), None)
        if None not in amounts:
            return Column("number", np.array(amounts, float).take(codes))
        known = np.array([amount is not None and amount == amount for amount in amounts])
        strays = np.array([amount is None for amount in amounts])
        if known[codes].sum() < strays[codes].sum():
            return self._labels(name)
        row = int(np.argmax(strays[codes]))
        raise InputError(
            f"The column {quoted(name)} has {quoted(cells[codes[row]])} at "
            f"{self.frame.reading.places.name(row)} of {self.frame.reading.source}, which is not "
            "yes, no or a quantity. Correct it, or pass `missing=`; if the column is no item, "
            f"pass `ignore={quoted(name)}`."
        )

    def _labels(self, name: str) -> Column:
        return self.frame.text(name).category()

    def _is_id(self, name: str, column: Column, is_first: bool) -> bool:
        """Whether a column differs in each row, and is no quantity by its place or name."""
        n_rows = self.frame.n_rows
        if column.rows is not None or n_rows < 2:
            return False
        if column.labels is not None:
            if len(column.labels) == n_rows and name not in self.labelled:
                return True
            is_doubtful = is_id_name(name)
        elif is_id_name(name) or (is_first and n_rows >= _SURE_ROWS):
            values = column.values[~column.is_missing()]
            if values.max(initial=0) <= 1:
                return False
            if (values % 1 == 0).all() and len(np.unique(values)) == n_rows:
                return True
            is_doubtful = is_id_name(name) and int(np.count_nonzero(values)) >= 0.9 * n_rows
        else:
            return False
        if is_doubtful:
            raise InputError(
                f"The column {quoted(name)} looks like an id, and has repeats or gaps. Pass "
                f"`basket={quoted(name)}` to join its rows, or `ignore={quoted(name)}`."
            )
        return False

    def table(self, names: Sequence[str], bins: int, like: Sequence[str]) -> Cells:
        """Each cell is the item `column=value`. Numbers and dates are first cut into ranges."""
        parts, cut, known = [], [], spans_by_column(like)
        for name in names:
            if name in self.labelled:
                column, notes = self.frame.typed(name, "category")
            else:
                column, notes = self.frame.typed(name)
            self.notes += notes
            column = column.dense(self.frame.n_rows)
            has_order = column.kind not in ("category", "boolean")
            if has_order and name in known:
                column = cut_like(column, known[name])
            elif has_order and (ranges := cut_evenly(column, bins)):
                column = ranges
                cut.append(name)
            parts.append(self._values(name, as_category(column, self.frame.n_rows)))
        if cut:
            self.notes.append(
                f"Cut {listed(cut)} into at most {bins} ranges of about as many rows each. "
                "`bins=` sets how many, and `categorical=` keeps a column's values."
            )
        return side_by_side(parts, self.frame.n_rows)

    def _values(self, name: str, column: Column) -> Cells:
        assert column.labels is not None
        shown = (shown_value(label) for label in column.labels.tolist())
        labels = [None, *(f"{name}={value}" if value else None for value in shown)]
        return Cells(np.arange(self.frame.n_rows + 1), column.values - NO_CODE, labels)


def _with_zeros(column: Column, n_rows: int) -> NDArray[np.float64]:
    column = column.dense(n_rows)
    return np.where(column.is_missing(), 0, column.values).astype(np.float64)
