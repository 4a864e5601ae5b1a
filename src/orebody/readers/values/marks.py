"""The usual ways of writing that a value is missing, true or false."""

from collections.abc import Sequence
from typing import NamedTuple

_ANYWHERE = frozenset(
    ["", "?", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
)
_AMONG_VALUES = frozenset(
    [mark.casefold() for mark in _ANYWHERE]
    + ["-", "--", "\N{EN DASH}", "\N{EM DASH}", "..", "none", "nil", "nat", "n.a.", "-nan"]
    + ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
)

BOOLEANS = {"true": True, "false": False}
_PRESENT = ("true", "t", "yes", "y", "x", "1", "1.0", "\N{CHECK MARK}", "wahr", "vrai", "verdadero")
_ABSENT = ("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso")
FLAGS = dict.fromkeys(_PRESENT, True) | dict.fromkeys(_ABSENT, False)
"""What a one-hot cell may say, in lower case. Excel saves true and false in its own language."""


class MissingMarks(NamedTuple):
    """The marks of a missing value.

    Some, such as "none" and "-", are as likely to be labels, so they count only in a column whose
    other cells are numbers, dates or flags.
    """

    anywhere: frozenset[str] = _ANYWHERE
    among_values: frozenset[str] = _AMONG_VALUES

    def is_missing_value(self, text: str) -> bool:
        return text in self.anywhere or text.casefold() in self.among_values


def missing_marks(given: Sequence[str] | None) -> MissingMarks:
    """The usual marks and those given; only those given if they are none or include ""."""
    if given is None:
        return MissingMarks()
    marks = frozenset(mark.strip() for mark in given)
    if not marks or "" in marks:
        return MissingMarks(marks | {""}, frozenset())
    return MissingMarks(marks | _ANYWHERE)
