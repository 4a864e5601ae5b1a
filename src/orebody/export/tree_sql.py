"""A tree as one SQL expression.

It is one flat CASE, since databases limit nesting. At each test the smaller subtree's leaves come
first, under the test's condition. The other subtree needs none, for it gets only the rows that
are left. So a WHEN has at most log2(leaves) conditions, however deep the tree is.
"""

import math
from typing import Any

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.errors import InputError, check_choice
from orebody.data.tree import LEAF, Model
from orebody.export.tree_conditions import Condition, Merged, branches, moment_text, narrowed

DIALECTS = ("duckdb", "sqlite", "postgresql")

_NAN = "CAST('NaN' AS DOUBLE PRECISION)"
_PLAIN_LENGTH = 16


def checked_dialect(dialect: str) -> str:
    dialect = "postgresql" if dialect == "postgres" else dialect
    check_choice("dialect", dialect, DIALECTS)
    return dialect


def to_sql(model: Model, majority: Ints, dialect: str) -> str:
    """The expression for the class that `majority` gives each leaf."""
    nodes, writer, lines = model.nodes, _Writer(model, checked_dialect(dialect)), []
    classes: Any = [writer.literal(label) for label in model.classes.tolist()]
    if not model.features:
        return str(classes[majority[0]])
    waiting: list[tuple[int, Merged]] = [(0, {})]
    while waiting:
        node, merged = waiting.pop()
        if nodes.column[node] == LEAF:
            test = " AND ".join(map(writer.condition, merged.values()))
            lines.append(f"  {f'WHEN {test} THEN' if test else 'ELSE'} {classes[majority[node]]}")
        else:
            sides = zip((node + 1, nodes.right(node)), branches(model, node), strict=True)
            (smaller, side), (larger, _) = sorted(sides, key=lambda s: nodes.end[s[0]] - s[0])
            waiting += [(larger, merged), (smaller, narrowed(merged, side))]
    return "\n".join(["CASE", *lines, "END"])


class _Writer:
    def __init__(self, model: Model, dialect: str) -> None:
        self._dialect = dialect
        self._features = {feature.name: feature for feature in model.features}

    def condition(self, condition: Condition) -> str:
        """True for just the rows that meet the condition; false or NULL for the others.

        DuckDB and PostgreSQL hold NaN apart from NULL, and above every number. SQLite has none.
        """
        name, feature = self._name(condition.column), self._features[condition.column]
        is_numeric = feature.kind in ("number", "integer") or (
            feature.labels is not None and feature.labels.dtype.kind in "if"
        )
        has_nan = is_numeric and self._dialect != "sqlite"
        passes_nan = condition.upper is None and condition.values is None
        missing = [f"{name} IS NULL"] + [f"{name} = {_NAN}"] * (has_nan and not passes_nan)
        if condition.values == ():
            return f"({' OR '.join(missing)})"
        present = self._about_values(name, condition) or [f"{name} IS NOT NULL"]
        if condition.missing:
            return f"({' OR '.join([' AND '.join(present), *missing])})"
        return " AND ".join(present + [f"{name} <> {_NAN}"] * (has_nan and passes_nan))

    def _about_values(self, name: str, condition: Condition) -> list[str]:
        if labels := condition.values or condition.excluded:
            listed = ", ".join(map(self.literal, labels))
            return [f"{name} {'IN' if condition.values else 'NOT IN'} ({listed})"]
        limits = [
            pair
            for pair in ((">=", condition.lower), ("<", condition.upper))
            if pair[1] is not None
        ]
        if condition.kind == "boolean":
            return [name if sign == ">=" else f"NOT {name}" for sign, _ in limits]
        if condition.kind not in ("date", "timestamp"):
            return [f"{name} {sign} {self.literal(limit)}" for sign, limit in limits]
        if self._dialect == "sqlite":  # It keeps them as ISO 8601 text, which sorts as time does.
            return [f"replace({name}, 'T', ' ') {sign} '{moment_text(at)}'" for sign, at in limits]
        if self._features[condition.column].zoned:
            texts = [(sign, np.datetime_as_string(at)) for sign, at in limits]
            return [f"{name} {sign} TIMESTAMPTZ '{text}+00'" for sign, text in texts]
        kind = condition.kind.upper()
        return [f"{name} {sign} {kind} '{moment_text(at)}'" for sign, at in limits]

    def _name(self, name: str) -> str:
        """SQLite would take an unknown name in double quotes for text, and so give no error."""
        return _quoted(name, "`" if self._dialect == "sqlite" else '"')

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            if self._dialect == "postgresql" and "\\" in value:  # So no setting changes its sense.
                return "E" + _quoted(value.replace("\\", "\\\\"), "'")
            return _quoted(value, "'")
        if isinstance(value, float):
            return self._float(value)
        return str(value).upper()

    def _float(self, value: float) -> str:
        text = repr(value)
        if math.isinf(value):
            if self._dialect == "sqlite":
                return text.replace("inf", "9e999")
            return _NAN.replace("NaN", text.replace("inf", "Infinity"))
        if self._dialect == "duckdb" and "e" not in text:
            return f"{text}e0"  # Otherwise a DECIMAL, which a FLOAT column would round.
        if self._dialect == "sqlite" and ("e" in text or len(text) > _PLAIN_LENGTH):
            return _as_binary_fraction(value)
        return text


def _as_binary_fraction(value: float) -> str:
    """A float as exact arithmetic, for SQLite may read a long literal one step off."""
    fraction, exponent = math.frexp(value)
    whole_steps, rest = divmod(abs(exponent - 53), 62)
    sign = "*" if exponent > 53 else "/"
    scaling = "".join(f" {sign} {2**bits}" for bits in [rest, *[62] * whole_steps])
    return f"({int(fraction * 2**53)} * 1.0{scaling} /* {value!r} */)"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
