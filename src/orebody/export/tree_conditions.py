"""What a tree's tests say about a row, in terms of the table's own values."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from orebody.data.table import Kind
from orebody.data.text import printable
from orebody.data.tree import NO_HALVES, Model

_UNITS = {"date": "D", "timestamp": "us"}


@dataclass(frozen=True)
class Condition:
    """A condition on one column.

    A value meets it if `lower <= value < upper`, it is among `values`, and it is not among
    `excluded`; None sets no limit. So `values=()` lets no value through. A missing value meets it
    if `missing`. `mentions_missing` is whether that is worth saying: whether the column had any
    in training.
    """

    column: str
    kind: Kind
    missing: bool
    lower: Any = None
    upper: Any = None
    values: tuple[Any, ...] | None = None
    excluded: tuple[Any, ...] = ()
    mentions_missing: bool = True

    def holds(self, value: Any) -> bool:
        """Whether a value meets the condition. None and NaN are missing."""
        if value is None or value != value:
            return self.missing
        return bool(
            (self.lower is None or self.lower <= value)
            and (self.upper is None or value < self.upper)
            and (self.values is None or value in self.values)
            and value not in self.excluded
        )

    def __and__(self, other: "Condition") -> "Condition":
        """The one condition that says both, which are on the same column."""
        values, excluded = self.values, {*self.excluded, *other.excluded}
        if other.values is not None:
            values = other.values if values is None else tuple({*values} & {*other.values})
        return replace(
            self,
            missing=self.missing and other.missing,
            lower=max((end for end in (self.lower, other.lower) if end is not None), default=None),
            upper=min((end for end in (self.upper, other.upper) if end is not None), default=None),
            values=None if values is None else tuple(sorted({*values} - excluded)),
            excluded=tuple(sorted(excluded)) if values is None else (),
        )

    def __str__(self) -> str:
        return self._words

    @cached_property
    def _words(self) -> str:
        """Many leaves' rules share a condition."""
        return self.describe()

    def describe(self, max_values: int | None = None) -> str:
        """The condition in words, naming at most so many values of a subset."""
        name, words = printable(self.column), self._about_values(max_values)
        if self.values == ():
            return f"{name} is missing"
        if not words:
            return f"{name} is not missing"
        return words + (" or missing" if self.missing and self.mentions_missing else "")

    def _about_values(self, most: int | None) -> str:
        name, lower, upper = printable(self.column), _show(self.lower), _show(self.upper)
        if self.values or self.excluded:
            labels = self.values or self.excluded
            shown = ", ".join(map(_show_label, labels[:most]))
            more = f" and {len(labels) - most:,} more" if most and len(labels) > most else ""
            return f"{name} {'in' if self.values else 'not in'} {{{shown}{more}}}"
        if self.kind == "boolean" and (lower or upper):
            return f"{name} is {'true' if lower else 'false'}"
        if upper:
            return f"{lower} <= {name} < {upper}" if lower else f"{name} < {upper}"
        return f"{name} >= {lower}" if lower else ""


def _show(limit: Any) -> str:
    if isinstance(limit, np.datetime64):
        return moment_text(limit)
    return "" if limit is None else repr(limit).removesuffix(".0")


def _show_label(label: Any) -> str:
    """A label, in quotes if it could be misread in a list."""
    text = printable(label)
    return repr(label) if text != text.strip() or not text or {*text} & {*",{}"} else text


def moment_text(moment: np.datetime64) -> str:
    """A date or a time in ISO 8601, without the zeros that it would end in.

    >>> moment_text(np.datetime64("2024-02-29T12:00:00.500000"))
    '2024-02-29 12:00:00.5'
    """
    text = str(moment).replace("T", " ")
    return text.rstrip("0").removesuffix(".").removesuffix(" 00:00:00") if "." in text else text


def exact_threshold(kind: Kind, threshold: float, ceiling: int) -> float | int | None:
    """A test's threshold as an exact number; None if it only sets missing values apart."""
    if math.isnan(threshold):
        return None
    return ceiling if kind in _UNITS or abs(ceiling) >= NO_HALVES else threshold


def branches(model: Model, node: int) -> tuple[Condition, Condition]:
    """What holds of the rows that a test sends left, and of those that it sends right."""
    nodes = model.nodes
    feature, missing_left = model.features[nodes.column[node]], bool(nodes.missing_left[node])
    side = partial(Condition, feature.name, feature.kind, mentions_missing=feature.has_missing)
    left, right = partial(side, missing_left), partial(side, not missing_left)
    if feature.labels is not None:
        labels = tuple(feature.labels[nodes.subset(node)].tolist())
        return left(values=labels), right(excluded=labels)
    limit: Any = exact_threshold(feature.kind, nodes.threshold.item(node), nodes.ceiling.item(node))
    if limit is None:
        return left(), right(values=())
    if feature.kind in _UNITS:
        limit = np.int64(limit).view(f"M8[{_UNITS[feature.kind]}]")
    return left(upper=limit), right(lower=limit)


Merged = dict[str, Condition]


def narrowed(merged: Merged, condition: Condition) -> Merged:
    """Conditions, one for each column, with one more merged in."""
    before = merged.get(condition.column)
    return merged | {condition.column: before & condition if before else condition}
