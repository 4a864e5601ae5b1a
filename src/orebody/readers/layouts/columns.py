"""The layout in which each cell of a plain table is an item such as `column=value`."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from orebody.data.reading import listed
from orebody.data.table import NO_CODE, Column, Kind
from orebody.readers.cells import Cells, side_by_side
from orebody.readers.columns import as_category
from orebody.readers.frame import Frame
from orebody.readers.layouts.ranges import (
    Interval,
    Ranges,
    cut_like,
    even_ranges,
    intervals_by_column,
    ranked,
    shown_value,
)
from orebody.readers.options import Options

DEFAULT_BINS = 4


class Cuts:
    """How a table's numbers and dates are cut: like earlier items, or else into even `ranges`."""

    def __init__(self, options: Options) -> None:
        self.bins = options.bins or DEFAULT_BINS
        self.ranges: dict[str, Ranges | None] = {}
        self._known: Mapping[str, list[Interval]] = intervals_by_column(options.like)

    def needs_ranges(self, name: str, kind: Kind) -> bool:
        return _has_order(kind) and name not in self._known

    def items(self, name: str, column: Column) -> Cells:
        """The item of each cell of a dense column."""
        if ranges := self.ranges.get(name):
            column = ranges.cut(column)
        elif _has_order(column.kind) and name in self._known:
            column = cut_like(column, self._known[name])
        return value_items(name, as_category(column, len(column.values)))

    def notes(self) -> list[str]:
        if not (names := [name for name, ranges in self.ranges.items() if ranges]):
            return []
        return [
            f"Cut {listed(names)} into at most {self.bins} ranges of about as many rows each. "
            "`bins=` sets how many, and `categorical=` keeps a column's values."
        ]


def _has_order(kind: Kind) -> bool:
    return kind not in ("category", "boolean")


def table_items(
    frame: Frame, names: Sequence[str], labelled: Collection[str], options: Options
) -> tuple[Cells, list[str]]:
    """The items of a whole table's rows, and notes on them."""
    cuts, parts, notes = Cuts(options), [], []
    for name in names:
        column, own_notes = frame.typed(name, "category" if name in labelled else None)
        column = column.dense(frame.n_rows)
        if cuts.needs_ranges(name, column.kind):
            cuts.ranges[name] = even_ranges(column.kind, ranked(column), cuts.bins)
        parts.append(cuts.items(name, column))
        notes += own_notes
    return side_by_side(parts, frame.n_rows), notes + cuts.notes()


def value_items(name: str, column: Column) -> Cells:
    """A category column's cells as `column=value`."""
    assert column.labels is not None
    shown = (shown_value(label) for label in column.labels.tolist())
    labels = [None, *(f"{name}={value}" if value else None for value in shown)]
    return Cells(np.arange(len(column.values) + 1), column.values - NO_CODE, labels)
