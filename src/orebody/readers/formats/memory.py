"""Frames, Arrow streams, dicts of columns and lists of rows: sources whose columns have types."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from orebody.data.errors import InputError
from orebody.data.reading import Reading, quoted
from orebody.data.text import counted
from orebody.readers import limits
from orebody.readers.columns import column_from_numpy
from orebody.readers.fields import Field, Words
from orebody.readers.formats.typed_sheet import TypedSheet
from orebody.readers.matrices import is_pandas, is_sparse
from orebody.readers.names import match_columns
from orebody.readers.objects import cells_from_objects, is_missing
from orebody.readers.options import Options
from orebody.runtime.resources import Resources

UNNAMED_INDEX = "__index_level_"
"""How the name begins that Arrow gives to the row labels of a pandas frame."""

_MANY_COLUMNS, _FEW_ROWS = 50, 5000
_PLAIN_TYPES = {of.id for of in (pa.float64(), pa.int64(), pa.string(), pa.large_string())}


def open_memory(source: Any, options: Options, for_baskets: bool) -> TypedSheet:
    """The sheet of anything in memory that has rows and columns."""
    options.refuse(["sep", "skip", "encoding", "sheet"], "data in memory")
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if type(source).__module__.startswith("polars") and not hasattr(source, "__arrow_c_stream__"):
        source = source.to_arrow()  # Before version 1.3, it would pass for a list of rows.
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
    of = array.type
    return array if of.id in _PLAIN_TYPES or (plain := _plain_type(of)) == of else array.cast(plain)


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
    arrays = _pandas_arrays(frame)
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
            is_typed = isinstance(array, np.ndarray) and array.dtype.kind in "if"
            if is_typed and not for_baskets:
                return column_from_numpy(np.ascontiguousarray(array), name)
            return field_of(array, name)
        if _is_zero_filled(array, for_baskets):
            return column_from_numpy(array.sp_values, name, array.sp_index.to_int_index().indices)
        return field_of(array.to_dense(), name)

    layout = "onehot" * any(hasattr(array, "sp_index") for array in arrays)
    return TypedSheet(labels, len(frame), fetch, Reading("the frame", layout), options)


def _pandas_arrays(frame: Any) -> list[Any]:
    """Each column's values. If they are many and short, copying costs less than pandas' views."""
    if frame.shape[1] > _MANY_COLUMNS and len(frame) < _FEW_ROWS:
        types = frame.dtypes.tolist()
        [(usual, _)] = Counter(types).most_common(1)
        if isinstance(usual, np.dtype) and usual.kind in "biuf":
            is_usual = np.array([own == usual for own in types])
            rows = iter(np.ascontiguousarray(frame.iloc[:, is_usual].to_numpy().T))
            others = iter(_pandas_arrays(frame.iloc[:, ~is_usual]))
            return [next(rows if own else others) for own in is_usual.tolist()]
    arrays = (series.array for _, series in frame.items())
    return [
        np.asarray(own) if type(own).__name__ == "NumpyExtensionArray" else own for own in arrays
    ]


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
