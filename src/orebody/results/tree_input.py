"""New rows, made to fit a tree: its columns found by name, with its kinds and its codes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import InputError, did_you_mean
from orebody.data.reading import listed
from orebody.data.stored_table import StoredTable
from orebody.data.table import NO_CODE, NO_INTEGER, Column, Kind, Table
from orebody.data.tree import NO_HALVES, Feature, Model, Nodes
from orebody.readers.columns import as_category, default_names
from orebody.readers.names import match_columns
from orebody.readers.table import read_table

_NUMERIC = ("number", "integer", "boolean")
_RESOURCES = {"threads", "memory", "scratch", "executor", "progress"}
_UNSEEN = -1
_MICROSECONDS_A_DAY = 86_400_000_000

Recode = Callable[[Column, NDArray[Any]], Ints]


def recoded(model: Model, codes_of: Callable[[int, NDArray[Any]], NDArray[Any]]) -> Nodes:
    """A tree's nodes with other codes in its subsets, given a feature's number and labels."""
    nodes = model.nodes
    codes, owners = nodes.subset_codes.copy(), nodes.subset_columns()
    for which, feature in enumerate(model.features):
        if feature.labels is not None:
            own = owners == which
            codes[own] = codes_of(which, feature.labels)[codes[own]]
    return nodes._replace(subset_codes=codes)


def remembering() -> Recode:
    """`recoding` for the pieces of one table, which share their labels."""
    known: dict[int, tuple[object, Ints]] = {}

    def recode(column: Column, labels: NDArray[Any]) -> Ints:
        if known.get(key := id(labels), [None])[0] is not column.labels:
            known[key] = column.labels, recoding(column, labels)
        return known[key][1]

    return recode


class Intake:
    """Reads new data for one tree."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._positions = np.array([feature.position for feature in model.features], np.int64)
        self._takes_numbers = all(map(_takes_numbers, model.features))

    def routed_nodes(self) -> Nodes:
        """The tree's nodes, with the codes that `fitted` gives to labels."""
        features = self._model.features
        return recoded(self._model, lambda which, labels: _codes(features[which], labels))

    @cached_property
    def _types(self) -> dict[str, Kind]:
        """Integers are read as numbers, so that 2.5 is no error, unless floats would blur them."""
        nodes = self._model.nodes
        exact = set(nodes.column[np.abs(nodes.ceiling) >= NO_HALVES].tolist())
        labels: dict[str, Kind] = {self._model.target: "category"}
        return labels | {
            f.name: "number" if f.kind == "integer" and which not in exact else f.kind
            for which, f in enumerate(self._model.features)
        }

    def read(
        self, source: Any, options: dict[str, Any], also: list[str] | None
    ) -> Table | StoredTable:
        """Read a source with the types that the tree was grown on.

        Unless `also` is None, a frame has only those columns and the tested ones converted.
        """
        is_numbers = isinstance(source, np.ndarray) and source.dtype.kind in "biuf"
        if is_numbers or isinstance(source, Table | StoredTable):
            return read_table(source, **options)
        names = getattr(source, "columns", ()) if hasattr(source, "dtypes") else ()
        if also is not None and options.keys() <= _RESOURCES:
            wanted = [*(feature.name for feature in self._model.features), *also]
            if wanted and set(wanted) <= set(names) and len(set(names)) == len(names):
                options = options | {"columns": wanted}
        return read_table(source, types=self._types, **options)

    def fitted(self, table: Table, recode: Recode) -> tuple[Table, Longs]:
        """A table with the tested columns as the tree needs them, and where it has them."""
        positions = self._find_columns(table)
        if self._takes_numbers and not table.separate:
            return table, positions
        features = zip(self._model.features, positions.tolist(), strict=True)
        columns = [_fitted(feature, table.column(j), len(table), recode) for feature, j in features]
        names = tuple(feature.name for feature in self._model.features)
        return Table(names, len(table), dict(enumerate(columns))), np.arange(len(columns))

    def _find_columns(self, table: Table) -> Longs:
        """By name; or by position, if the table has no names and is as wide as the tree's was."""
        model, width = self._model, len(table.columns)
        if table.columns[:1] == ("column1",) and table.columns == default_names(width):
            if width == len(model.columns):
                return self._positions
            has_target = width == len(model.columns) + 1 and model.target in table.positions
            if table.matrix is not None and not has_target:
                raise InputError(
                    f"The data has {width:,} columns without names, and the tree was grown on "
                    f"{len(model.columns):,}. Give those in the same order, or pass `names=`."
                )
        tested = [feature.name for feature in model.features]
        found = match_columns(tested, table.columns)
        grown_on = set(model.columns)  # "A_1" may stand for "a1", unless it is a column of its own.
        found = {name: own for name, own in found.items() if own == name or own not in grown_on}
        if absent := [name for name in tested if name not in found]:
            hint = did_you_mean(absent[0], [name for name in table.columns if name not in grown_on])
            if table.reading.header is False:
                hint = " The file has no header, so name its columns with `names=`."
            raise InputError(
                f"The data has no column {listed(absent)}, which the tree tests.{hint}"
            )
        return np.array([table.positions[found[name]] for name in tested], np.int64)


def _takes_numbers(feature: Feature) -> bool:
    """Whether numbers can be routed as they are. Small whole labels serve as their own codes."""
    if feature.labels is None:
        return feature.kind in _NUMERIC
    labels = feature.labels
    return labels.dtype.kind == "i" and len(labels) > 0 and 0 <= labels[0] <= labels[-1] < 2**31


def _codes(feature: Feature, labels: NDArray[Any]) -> NDArray[Any]:
    return labels if _takes_numbers(feature) else np.arange(len(labels))


def _fitted(feature: Feature, column: Column, n_rows: int, recode: Recode) -> Column:
    if column.kind in _NUMERIC and _takes_numbers(feature):
        return column
    if feature.labels is not None:
        column, labels = as_category(column, n_rows), feature.labels
        codes = np.append(_codes(feature, labels), [_UNSEEN, np.nan])
        return Column("number", codes[recode(column, labels)].take(column.values))
    if column.kind == feature.kind:
        return column
    missing = column.dense(n_rows).is_missing()
    if missing.all():
        return Column("number", np.full(n_rows, np.nan))
    if {column.kind, feature.kind} == {"date", "timestamp"}:
        convert = np.floor_divide if feature.kind == "date" else np.multiply
        moments = convert(column.values, _MICROSECONDS_A_DAY)
        return Column(feature.kind, np.where(missing, NO_INTEGER, moments))
    if column.labels is not None and column.labels.dtype != object and feature.kind in _NUMERIC:
        return Column("number", np.append(column.labels, np.nan)[column.values])
    raise InputError(
        f'The column "{feature.name}" is of the kind {column.kind} here, '
        f"and was of the kind {feature.kind} when the tree was grown."
    )


def recoding(column: Column, labels: NDArray[Any]) -> Ints:
    """For each code of a category column, and for NO_CODE, its code among other labels.

    One that is not there gets `len(labels)`. Labels match by their text if their types differ, as
    when a file's "7" meets a frame's 7.
    """
    own, known = np.asarray(column.labels), labels.tolist()
    values = own.tolist()
    codes = {label: code for code, label in enumerate(known)}
    if own.dtype == object != labels.dtype:
        values = [_parsed(text) for text in values]
    elif labels.dtype == object != own.dtype:  # Of "7" and "007", the number 7 means the shorter.
        codes = {_parsed(text): codes[text] for text in sorted(known, key=len, reverse=True)}
    return np.array([*(codes.get(value, len(known)) for value in values), NO_CODE], np.int32)


def _parsed(text: str) -> object:
    """The number or truth value that a text spells, or else the text."""
    for parse in int, float:
        try:
            return parse(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.casefold(), text)
