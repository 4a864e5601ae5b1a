"""How one file writes its values, for the columns that do not show it themselves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from orebody.readers.options import Options
from orebody.readers.values.dates import read_moment
from orebody.readers.values.marks import MissingMarks, missing_marks
from orebody.readers.values.numbers import read_spelled


@dataclass(frozen=True)
class Conventions:
    """The options, and the first rows of a file, as evidence.

    `separator` is None for a format that stores numbers as numbers, in which a lone point is
    always a decimal point.
    """

    options: Options = field(default_factory=Options)
    separator: str | None = None
    rows: Sequence[Sequence[str]] = ()

    @cached_property
    def marks(self) -> MissingMarks:
        return missing_marks(self.options.missing)

    def decimal_mark(self, has_commas: bool) -> str | None:
        """The decimal mark of a column of such as 1.234 or 1,234, or None if it is in doubt."""
        if self.separator is None and not has_commas:
            return "."
        if self.separator == ",":
            return None if "," in self._decimal_marks else "."
        if len(self._decimal_marks) == 1:
            return min(self._decimal_marks)
        return None if self._decimal_marks or has_commas or self.separator == ";" else "."

    def has_decimal_point(self) -> bool:
        """Whether a column of such as 1.234 is surely one of decimals."""
        return (self.options.decimal or self.decimal_mark(has_commas=False)) == "."

    def date_order(self) -> str | None:
        """The order of a column of such as 01/02/2024, or None if it is in doubt."""
        orders = self._shown(lambda cell: read_moment(cell).under)
        return min(orders) if len(orders) == 1 else None

    @cached_property
    def _decimal_marks(self) -> set[str]:
        marks = self._shown(lambda cell: read_spelled(cell).under, only_with=",")
        if not marks and self.separator == ",":
            return marks
        return marks | self._shown(lambda cell: read_spelled(cell).under, only_with=".")

    def _shown(self, read: Callable[[str], Mapping[str, object]], only_with: str = "") -> set[str]:
        """The readings that are the only one to fit all the cells of some column."""
        shown: set[str] = set()
        if not any(only_with in "".join(row) for row in self.rows):
            return shown
        for column in zip(*self.rows, strict=False):
            fitting = None
            for cell in set(column):
                if only_with in cell and not self.marks.is_missing_value(cell):
                    fitting = set(read(cell)) if fitting is None else fitting & set(read(cell))
                    if not fitting:
                        break
            if fitting and len(fitting) == 1:
                shown |= fitting
        return shown
