"""Frames, Arrow streams, dicts of columns and lists of rows: sources whose columns have types."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from orebody.data.errors import InputError
from orebody.data.reading import Reading, quoted
from orebody.data.table import Column
from orebody.data.text import counted
from orebody.readers import fields, limits
from orebody.readers.cells import side_by_side
from orebody.readers.columns import column_from_numpy
from orebody.readers.fields import Field, Words
from orebody.readers.frame import LINE, Frame
from orebody.readers.heading import Head, Heading, renamed
from orebody.readers.matrices import is_sparse
from orebody.readers.names import match_columns
from orebody.readers.objects import cells_from_objects, is_missing
from orebody.readers.options import Options
from orebody.readers.values.conventions import Conventions
from orebody.runtime.resources import Resources

UNNAMED_INDEX = "__index_level_"
"""How the name begins that Arrow gives to the row labels of a pandas frame."""

HEAD_ROWS = 200
_HEAD_COLUMNS = 300


@dataclass(frozen=True)
class TypedSheet:
    """Named columns, each fetched only if it is wanted.

    `labels` are the columns' names as the source has them, which need not be strings.
    """

    labels: Sequence[Any]
    n_rows: int
    fetch: Callable[[int], Field]
    reading: Reading
    options: Options
    labelled: tuple[int, ...] = ()

    @cached_property
    def _names(self) -> tuple[str, ...]:
        own = ["" if label is None else str(label) for label in self.labels]
        return renamed(own, self.options, self.reading.source)

    @cached_property
    def head(self) -> Head:
        """The top of the first columns. That is enough to tell the layout of a wide frame."""
        n_rows = min(self.n_rows, HEAD_ROWS)
        names, options = self._names[:_HEAD_COLUMNS], self.options
        if options.basket and options.item:
            wanted = set(match_columns(options.named_columns, names).values())
        else:
            wanted = set(names) - set(match_columns(options.ignore or (), names).values())
        fetched = {name: self.fetch(at) for at, name in enumerate(names) if name in wanted}
        columns = [
            _first_cells(fetched[name], n_rows) if name in fetched else [""] * n_rows
            for name in names
        ]
        lists = tuple(name for name, field in fetched.items() if fields.is_list(field))
        rows = list(map(list, zip(*columns, strict=True)))
        return Head(rows, range(1, n_rows + 1), self._names, lists)

    def heading(self) -> Heading:
        return Heading(self._names)

    def conventions(self, heading: Heading) -> Conventions:
        return Conventions(self.options)

    def frame(self, heading: Heading, wanted: Sequence[str], as_labels: bool) -> Frame:
        position_of = {name: position for position, name in enumerate(heading.names)}
        columns = {name: self.fetch(position_of[name]) for name in wanted}
        reading = replace(self.reading, rows=self.n_rows).noting(*heading.notes)
        return Frame(columns, self.n_rows, reading, self.conventions(heading))

    def lines(self, heading: Heading, wanted: Sequence[str], items: Sequence[str]) -> Frame:
        frame = self.frame(heading, [*wanted, *items], as_labels=True)
        parts = [fields.as_cells(frame.columns[name], name, self.n_rows) for name in items]
        columns = {name: frame.columns[name] for name in wanted}
        return replace(frame, columns={**columns, LINE: side_by_side(parts, self.n_rows)})

    def item_labels(self, names: Sequence[str]) -> Sequence[Any]:
        """Columns that are named by integers give integer items, as those of a matrix do."""
        if self.options.names is not None:
            return names
        labels = [at if label is None else label for at, label in enumerate(self.labels)]
        if self.reading.format or not all(isinstance(label, int | np.integer) for label in labels):
            return names
        label_of = dict(zip(self._names, labels, strict=True))
        return [int(label_of[name]) for name in names]


def _first_cells(field: Field, n_rows: int) -> list[str]:
    if fields.is_list(field):
        return ["[]"] * n_rows
    if isinstance(field, Words):
        texts = field.texts.take(np.arange(n_rows) if field.codes is None else field.codes[:n_rows])
        return [text.strip() for text in texts.decode()]
    if isinstance(field, Column):
        assert field.rows is not None
        stored = field.rows < n_rows
        top = field._replace(values=field.values[stored], rows=field.rows[stored])
        values = top.dense(n_rows).values.tolist()
    else:
        values = fields.python_values(field[:n_rows])
    return ["" if value is None or value != value else str(value).strip() for value in values]


def is_pandas(source: object, kind: str = "DataFrame") -> bool:
    return "pandas" in sys.modules and isinstance(source, getattr(sys.modules["pandas"], kind))


def open_memory(source: Any, options: Options, for_baskets: bool) -> TypedSheet:
    """The sheet of anything in memory that has rows and columns."""
    options.refuse(["sep", "skip", "encoding", "sheet"], "data in memory")
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if is_pandas(source, "Series"):
        source = source.to_frame(source.name if source.name is not None else "")
    if is_pandas(source):
        return _pandas_sheet(source, options, for_baskets)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return arrow_sheet(arrow_table(source), options)
    if isinstance(source, Mapping):
        return _columns_sheet(list(source), list(source.values()), "the dict", options)
    if is_sparse(source):
        return _sparse_sheet(source.tocsc(copy=True), options)
    if isinstance(source, np.ndarray) and source.dtype.names:
        columns = [source[name] for name in source.dtype.names]
        return _columns_sheet(source.dtype.names, columns, "the array", options)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        columns = list(np.asanyarray(source).T if hasattr(source, "mask") else np.asarray(source).T)
        return _columns_sheet([None] * len(columns), columns, "the array", options)
    if isinstance(source, Iterable) and not isinstance(source, bytes | bytearray):
        return _rows_sheet(list(source), options)
    raise InputError(
        f"Cannot read data from {quoted(source)}, of type {type(source).__name__}. "
        "Pass a path, a frame, a dict of columns, a matrix or a list of lists."
    )


def arrow_table(source: Any) -> Any:
    try:
        stream = hasattr(source, "__arrow_c_stream__")
        data = (
            source
            if isinstance(source, pa.Table)
            else (pa.chunked_array(source) if stream else pa.chunked_array([pa.array(source)]))
        )
    except pa.ArrowException as error:
        raise InputError(f"Cannot read the frame: {error}") from error
    if isinstance(data, pa.Table):
        return data
    if pa.types.is_struct(data.type):
        return pa.Table.from_arrays(data.flatten(), [field.name for field in data.type])
    return pa.table([data], [getattr(source, "name", "") or ""])


def arrow_sheet(table: Any, options: Options) -> TypedSheet:
    table = table.drop_columns([n for n in table.column_names if n.startswith(UNNAMED_INDEX)])

    def fetch(position: int) -> Field:
        return plain_arrow(table.column(position))

    return TypedSheet(table.column_names, table.num_rows, fetch, Reading("the frame", ""), options)


def plain_arrow(array: Any) -> Any:
    """An array in a type that all of Arrow's functions take. Many refuse the newer views."""
    plain = _plain_type(array.type)
    return array if plain == array.type else array.cast(plain)


def _plain_type(of: Any) -> Any:
    if pa.types.is_string_view(of):
        return pa.large_string()
    if pa.types.is_float16(of):
        return pa.float32()
    if pa.types.is_dictionary(of):
        return pa.dictionary(of.index_type, _plain_type(of.value_type), of.ordered)
    is_list = pa.types.is_list(of) or pa.types.is_large_list(of) or pa.types.is_fixed_size_list(of)
    if is_list and _plain_type(of.value_type) != of.value_type:
        return pa.large_list(_plain_type(of.value_type))
    return of


def _pandas_sheet(frame: Any, options: Options, for_baskets: bool) -> TypedSheet:
    """A named index is a column only if an option asks for it."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    asked = set(match_columns(options.named_columns, list(map(str, levels))).values())
    if moved := [name for name in levels if str(name) in asked]:
        frame = frame.reset_index(moved)
    labels = [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else label
        for label in frame.columns
    ]
    arrays = [series.array for _, series in frame.items()]
    unfilled = [
        array
        for array in arrays
        if hasattr(array, "sp_index") and not _is_zero_filled(array, for_baskets)
    ]
    limits.check_memory(
        "A sparse frame whose gaps are not zeros (use fillna(0) if they are meant to be)",
        8 * len(unfilled) * len(frame),
    )

    @cache
    def fetch(position: int) -> Field:
        array, name = arrays[position], str(labels[position])
        if not hasattr(array, "sp_index"):
            is_numpy = type(array).__name__ == "NumpyExtensionArray"
            return field_of(np.asarray(array) if is_numpy else array, name)
        if _is_zero_filled(array, for_baskets):
            return column_from_numpy(array.sp_values, name, array.sp_index.to_int_index().indices)
        return field_of(array.to_dense(), name)

    layout = "onehot" * any(hasattr(array, "sp_index") for array in arrays)
    return TypedSheet(labels, len(frame), fetch, Reading("the frame", layout), options)


def _is_zero_filled(array: Any, for_baskets: bool) -> bool:
    """Whether a sparse array's gaps are zeros. In a basket, a missing value is as good as one."""
    if array.sp_values.dtype.kind not in "biuf":
        return False
    return for_baskets if is_missing(array.fill_value) else not array.fill_value


def _sparse_sheet(matrix: Any, options: Options) -> TypedSheet:
    matrix.sum_duplicates()

    def fetch(position: int) -> Field:
        span = slice(matrix.indptr[position], matrix.indptr[position + 1])
        return column_from_numpy(matrix.data[span], "", matrix.indices[span])

    n_rows, width = matrix.shape
    return TypedSheet([None] * width, n_rows, fetch, Reading("the matrix", "onehot"), options)


def _columns_sheet(
    labels: Sequence[Any], columns: Sequence[Any], source: str, options: Options
) -> TypedSheet:
    for label, column in zip(labels, columns, strict=True):
        if isinstance(column, str | bytes) or not hasattr(column, "__len__"):
            raise InputError(
                f"A dict holds columns, and {quoted(label)} is a single value. "
                "For one row, pass a list that holds the dict."
            )
        if len(column) != len(columns[0]):
            raise InputError(
                f"The column {quoted(label)} has {counted(len(column), 'value')}, and "
                f"{quoted(labels[0])} has {len(columns[0]):,}. "
                "If the dict's values are baskets, pass list(its.values())."
            )
    fetch = cache(lambda position: field_of(columns[position], str(labels[position])))
    return TypedSheet(
        labels, len(columns[0]) if columns else 0, fetch, Reading(source, ""), options
    )


def _rows_sheet(rows: list[Any], options: Options) -> TypedSheet:
    """Rows that are dicts or named tuples name their columns, and so does a header."""
    if rows and all(isinstance(row, Mapping) for row in rows):
        labels: list[Any] = list(dict.fromkeys(key for row in rows for key in row))
        columns: list[Any] = [[row.get(label) for row in rows] for label in labels]
        return _columns_sheet(labels, columns, "the list", options)
    if options.layout == "text" and all(isinstance(row, str) or is_missing(row) for row in rows):
        return _columns_sheet(["text"], [rows], "the list", options)
    for number, row in enumerate(rows, 1):
        if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
            raise InputError(
                f"Row {number} is {quoted(row)}, and a row is a list of values. "
                "For one row, pass a list that holds it."
            )
        if len(row) != len(rows[0]) and options.layout != "lines":
            raise InputError(
                f"Row {number} has {counted(len(row), 'value')}, and row 1 has {len(rows[0])}."
            )
    columns = list(zip_longest(*rows))
    labels = list(getattr(rows[0], "_fields", [None] * len(columns))) if rows else []
    if options.header:
        labels, columns = [column[0] for column in columns], [column[1:] for column in columns]
    return _columns_sheet(labels, columns, "the list", options)


def field_of(values: Any, name: str) -> Field:
    """A column of Python or NumPy values. One that mixes numbers and words is taken as text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return plain_arrow(values)
    if hasattr(values, "__arrow_c_stream__") and not is_pandas(values, "Series"):
        return plain_arrow(pa.chunked_array(values))
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        values = list(values)
    else:
        # Ranges from `pd.cut`, periods and UUIDs mean nothing in the form that Arrow stores.
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return plain_arrow(array)
        values = values.array if is_pandas(values, "Series") else values
        if hasattr(values, "rename_categories"):
            return pa.array(values.rename_categories(str))
        return pa.array([None if is_missing(value) else str(value) for value in values])
    if any(isinstance(value, list | tuple | set | frozenset | np.ndarray) for value in values):
        return cells_from_objects(values, Resources())
    if any(isinstance(value, Mapping | complex) for value in values):
        raise InputError(
            f"The column {quoted(name)} holds values that are no numbers, dates or text. "
            "Leave it out with `ignore=`."
        )
    return Words.of("" if is_missing(value) else str(value) for value in values)
