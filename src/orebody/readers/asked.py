"""Reading a table's columns as the kinds that were asked for, or else as those that they fit."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.table import Column, Kind
from orebody.readers.frame import Frame
from orebody.readers.names import match_columns


class Asked(NamedTuple):
    """The `kinds` of some columns, and others that are `labelled`.

    Whoever gives the kinds may have no use for the other columns. A doubt there is then none.
    """

    kinds: Mapping[str, Kind]
    labelled: Collection[str] = ()
    is_lenient: bool = False

    @classmethod
    def of(
        cls, types: Mapping[str, Kind] | None, wanted: Sequence[str], labelled: set[str]
    ) -> "Asked":
        given = types or {}
        kinds = {own: given[name] for name, own in match_columns(given, wanted).items()}
        kinds |= {name: given[name] for name in wanted if name in given}
        return cls(kinds, labelled.difference(kinds), types is not None)

    def kind(self, name: str) -> Kind | None:
        return "category" if name in self.labelled else self.kinds.get(name)

    def numeric(self, names: Sequence[str]) -> list[str]:
        """Those of some columns that are to be numbers if their cells are."""
        return [name for name in names if self.kind(name) in (None, "number", "integer")]

    def excuses(self, name: str) -> bool:
        return self.is_lenient and name not in self.kinds

    def read(self, frame: Frame, name: str) -> tuple[Column, list[str]]:
        """A column, and notes on it."""
        try:
            return frame.typed(name, self.kind(name))
        except InputError:
            if not self.excuses(name):
                raise
        try:
            return frame.typed(name, "category")[0], []
        except InputError:  # It is not even text.
            return Column("number", np.full(frame.n_rows, np.nan)), []


def with_integer_labels(column: Column) -> Column:
    """A category of text with integer labels, if they are all plain whole numbers."""
    assert column.labels is not None
    try:
        whole = np.array([int(label) for label in column.labels], np.int64)
    except (ValueError, OverflowError):
        return column
    if list(map(str, whole.tolist())) != list(column.labels):
        return column
    order = np.argsort(whole)
    codes = np.append(np.argsort(order), -1).astype(np.int32)[column.values]
    return Column("category", codes, whole[order])
