"""From typed arrays, Arrow's or NumPy's, to the columns of a `Table`.

Cells keep the type that they come with: working out what text means is the readers' job.
PyArrow is imported only for Arrow input.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.data.table import NO_CODE, NO_INTEGER, Column, Kind, SparseMatrix, Table
from orebody.readers.names import default_name

Chosen = Collection[str | int] | str | None
"""Columns, by name or by position."""

_DAY_UNITS = ("Y", "M", "W", "D")


def table_from_columns(
    columns: Mapping[str, Column], n_rows: int, reading: Reading, categorical: Chosen = None
) -> Table:
    """The table of columns that are typed already, sparse ones among them."""
    table = Table(tuple(columns), n_rows, dict(enumerate(columns.values())), reading=reading)
    return _with_categories(table, categorical)


def table_from_matrix(
    matrix: Any, reading: Reading, categorical: Chosen = None, names: Sequence[str] | None = None
) -> Table:
    """The table of a NumPy or SciPy sparse matrix. Floats are not copied, nor made dense."""
    if matrix.ndim != 2:
        raise InputError(f"A table needs rows and columns, not the shape {matrix.shape}.")
    n_rows, width = matrix.shape
    names = default_names(width) if names is None else _distinct(names)
    if len(names) != width:
        raise InputError(f"`names=` gives {len(names):,} names for {width:,} columns.")
    if hasattr(matrix, "tocsc"):
        matrix = matrix.tocsc()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        kind, values = _typed_numbers(matrix.data, "The matrix")
        rows = np.ascontiguousarray(matrix.indices, np.int32)
        sparse = SparseMatrix(matrix.indptr.astype(np.int64), rows, np.ascontiguousarray(values))
        table = Table(names, n_rows, {}, sparse, kind, reading)
    elif matrix.dtype.kind in "biuf" and not hasattr(matrix, "mask"):
        kind, values = _typed_numbers(np.asarray(matrix), "The matrix")
        table = Table(names, n_rows, {}, values, kind, reading)
    else:
        columns = {j: column_from_numpy(matrix[:, j], name) for j, name in enumerate(names)}
        table = Table(names, n_rows, columns, reading=reading)
    return _with_categories(table, categorical)


@lru_cache(maxsize=8)
def default_names(width: int) -> tuple[str, ...]:
    """The names of columns that come without any.

    >>> default_names(2)
    ('column1', 'column2')
    """
    return tuple(map(default_name, range(width)))


def column_from_numpy(values: NDArray[Any], name: str, rows: NDArray[Any] | None = None) -> Column:
    """The column of a one-dimensional array; with ascending `rows`, a sparse column of numbers."""
    if values.dtype.kind == "O" or hasattr(values, "mask"):
        return column_from_arrow(_arrow_array(values, name), name)
    if values.dtype.kind in "UST":
        labels, codes = np.unique(values, return_inverse=True)
        texts = labels.astype(str) if labels.dtype.kind == "S" else labels
        return Column("category", codes.astype(np.int32), texts.astype(object))
    if values.dtype.kind == "M":
        if np.datetime_data(values.dtype)[0] in _DAY_UNITS:
            return Column("date", values.astype("M8[D]").view(np.int64))
        return Column("timestamp", values.astype("M8[us]").view(np.int64))
    if values.dtype.kind == "m":
        return Column("number", values / np.timedelta64(1, "s"))
    kind, values = _typed_numbers(values, f'The column "{name}"')
    return Column(kind, values, rows=None if rows is None else np.ascontiguousarray(rows, np.int32))


def column_from_arrow(array: Any, name: str) -> Column:
    """The column of an Arrow array, chunked or not. Durations and times of day become seconds."""
    import pyarrow as pa
    from pyarrow import types

    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else _joined(array)
    of = array.type
    if types.is_floating(of):
        if of.bit_width < 32:
            return Column("number", _floats(array, "float32"))
        return column_from_numpy(numpy_of(array, f"f{of.byte_width}", np.nan), name)
    if types.is_integer(of):
        return _integers_from_arrow(array, name)
    if types.is_dictionary(of) or _is_text(of):
        return _category_from_arrow(array if types.is_dictionary(of) else array.dictionary_encode())
    if types.is_boolean(of):
        return Column("boolean", _floats(array, "float32"))
    if types.is_decimal(of):  # Arrow's own cast misses the nearest float: 0.3 would not be 0.3.
        return Column("number", _floats(array.cast(pa.string())))
    if types.is_null(of):
        return Column("number", np.full(len(array), np.nan))
    if types.is_time(of):
        return Column("number", _floats(array.cast(pa.time64("ns")).cast(pa.int64())) / 1e9)
    if types.is_date(of):
        return column_from_arrow(array.cast(pa.date32()).cast(pa.int32()), name)._replace(
            kind="date"
        )
    if types.is_duration(of):
        return column_from_numpy(numpy_of(array, f"m8[{of.unit}]", "NaT"), name)
    if types.is_timestamp(of):
        moments = column_from_numpy(numpy_of(array, f"M8[{of.unit}]", "NaT"), name)
        return moments._replace(zoned=of.tz is not None)
    raise InputError(
        f'The column "{name}" holds {of}, which is no number, date or text. '
        "Leave it out with `ignore=`."
    )


def as_category(column: Column, n_rows: int) -> Column:
    """The column with each distinct value as a label. Whole numbers become integer labels."""
    if column.kind == "category":
        return column
    column = column.dense(n_rows)
    column = column._replace(values=np.ascontiguousarray(column.values))
    if (missing := column.is_missing()).any():
        codes = np.full(n_rows, NO_CODE, np.int32)
        labels, codes[~missing] = _encode(column.values[~missing])
    else:
        labels, codes = _encode(column.values)
    if column.kind == "boolean":
        labels = labels.astype(bool)
    elif column.kind in ("date", "timestamp"):
        moments = labels.view("M8[D]" if column.kind == "date" else "M8[us]")
        labels = np.array([str(moment) for moment in moments.tolist()], object)
    return Column("category", codes.astype(np.int32, copy=False), labels)


def _encode(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct values in order, and each value's position there; unsorted if they are few."""
    if len(values) == 0:
        return values, np.empty(0, np.int32)
    low, high = values.min().item(), values.max().item()
    if values.dtype.kind == "f":
        if max(-low, high) >= 2**63 or not np.array_equal(values, np.floor(values)):
            return np.unique(values.astype(np.float64), return_inverse=True)
        values, low, high = values.astype(np.int64), int(low), int(high)
    if high - low > 4 * len(values):
        return np.unique(values, return_inverse=True)
    offsets = values - low if low else values
    seen = np.zeros(high - low + 1, bool)
    seen[offsets] = True
    codes = offsets if seen.all() else (np.cumsum(seen, dtype=np.int32) - 1).take(offsets)
    return np.flatnonzero(seen) + low, codes


def _with_categories(table: Table, categorical: Chosen) -> Table:
    if categorical is None:
        return table
    separate = dict(table.separate)
    for which in [categorical] if isinstance(categorical, str) else categorical:
        j = table.position(which) if isinstance(which, str) else int(which)
        if not 0 <= j < len(table.columns):
            raise InputError(f"`categorical=` names position {j}, where the table has no column.")
        separate[j] = as_category(table.column(j), len(table))
    return Table(
        table.columns, len(table), separate, table.matrix, table.matrix_kind, table.reading
    )


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        raise InputError(f'Two columns are named "{name}". Rename one, or pass `names=`.')
    return tuple(names)


def _typed_numbers(values: NDArray[Any], holder: str) -> tuple[Kind, NDArray[Any]]:
    """Numbers in one of the three types that kernels read, with no value changed."""
    if values.dtype.kind == "f":
        width = np.float32 if values.dtype.itemsize <= 4 else np.float64
        return "number", values.astype(width, copy=not values.flags.aligned)
    if values.dtype.kind == "b":
        return "boolean", values.astype(np.float32)
    if values.dtype.kind not in "iu":
        raise InputError(f"{holder} holds {values.dtype}, which is no real number, date or text.")
    if values.dtype.itemsize == 8 and values.size:
        extreme = int(values.max() if values.dtype.kind == "u" else values.min())
        if abs(extreme) >= 2**63:
            raise InputError(
                f"{holder} holds {extreme}, and whole numbers must lie within ±(2**63 - 1). "
                "Convert it to floats or to text."
            )
    return "integer", values.astype(np.int64, copy=not values.flags.aligned)


def _arrow_array(values: NDArray[Any], name: str) -> Any:
    import pyarrow as pa

    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f'The column "{name}" mixes values of several types: {error}') from error


def _is_text(of: Any) -> bool:
    from pyarrow import types

    return bool(types.is_string(of) or types.is_large_string(of) or types.is_string_view(of))


def _joined(chunked: Any) -> Any:
    """One array of all the chunks. Text is encoded first, so that only codes are copied."""
    return (chunked.dictionary_encode() if _is_text(chunked.type) else chunked).combine_chunks()


def numpy_of(array: Any, dtype: Any, missing: Any) -> NDArray[Any]:
    """The values of an array of fixed width, with `missing` for nulls.

    It reads the buffers, because Arrow's own conversions import pandas where that is installed.
    """
    if not len(array):
        return np.empty(0, dtype)
    valid, data = array.buffers()[:2]
    end = array.offset + len(array)
    values = np.frombuffer(data, dtype, end)[array.offset :]
    if not array.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=end, bitorder="little")
    return np.where(bits[array.offset :].view(bool), values, np.array(missing, dtype))


def _floats(array: Any, dtype: str = "float64") -> NDArray[Any]:
    return numpy_of(array.cast(dtype, safe=False), dtype, np.nan)


def _integers_from_arrow(array: Any, name: str) -> Column:
    column = column_from_numpy(numpy_of(array, str(array.type), 0), name)
    if array.null_count:  # So the values are a copy.
        column.values[numpy_of(array.is_null().cast("uint8"), bool, False)] = NO_INTEGER
    return column


def _category_from_arrow(array: Any) -> Column:
    """Recode a dictionary array, whose dictionary may repeat values and be in any order."""
    import pyarrow as pa
    from pyarrow import compute

    words = array.dictionary
    if _is_text(words.type):
        words = words.cast(pa.large_string())
        ranks = numpy_of(compute.rank(words, tiebreaker="dense"), np.int64, 0).astype(np.int32) - 1
        labels: Any = np.empty(ranks.max(initial=-1) + 1, object)
        labels[ranks] = words.to_pylist()
        if words.null_count:  # They rank last.
            labels, ranks[ranks == ranks.max()] = labels[:-1], NO_CODE
    else:
        _, ranks, labels, *_ = as_category(column_from_arrow(words, "categories"), len(words))
    indices = numpy_of(array.indices.cast(pa.int32()), np.int32, NO_CODE)
    return Column("category", np.append(ranks, np.int32(NO_CODE)).take(indices), labels)
