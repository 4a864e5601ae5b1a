"""`where=`: a SQL condition on rows, which DuckDB evaluates with no access to files or network."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from orebody.data.arrays import Bools
from orebody.data.errors import InputError, did_you_mean
from orebody.data.reading import quoted
from orebody.data.table import Column
from orebody.readers.fields import Words
from orebody.readers.frame import Frame

_UNKNOWN_COLUMN = re.compile('Referenced column "(.*)" (?:was )?not found')
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_access": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


def meets(frame: Frame, names: Sequence[str], condition: str, known: Sequence[str]) -> Bools:
    """Which rows meet a condition on these columns. As in SQL, an unknown outcome does not."""
    typed = {name: _as_arrow(frame, name, as_text=False) for name in names}
    try:
        return _evaluate(typed, frame.n_rows, condition)
    except duckdb.Error as error:
        cause = str(error).split("\n")[0].split("Error: ", 1)[-1].rstrip(".!")
    if unknown := _UNKNOWN_COLUMN.match(cause):
        advice = did_you_mean(unknown[1], known) or f" {_advice({})}"
        raise InputError(f"`where=` names {quoted(unknown[1])}, which is no column.{advice}")
    # Ids that happen to be all digits in this file must still take LIKE, or equal 'C17'.
    ids = [n for n in names if isinstance(frame.columns[n], Words) and typed[n].type == pa.int64()]
    ids = [name for name in ids if not _is_ordered(name, condition)]
    for as_text in [*([name] for name in ids), *[ids] * (len(ids) > 1)]:
        with suppress(duckdb.Error):
            texts = {name: _as_arrow(frame, name, as_text=True) for name in as_text}
            return _evaluate(typed | texts, frame.n_rows, condition)
    raise InputError(
        f"Cannot use the condition {quoted(condition)} of `where=`: {cause}. {_advice(typed)}"
    )


def _is_ordered(name: str, condition: str) -> bool:
    """Whether a condition asks if a column is more or less, which digits as text get wrong."""
    column, sign = rf'"?\b{re.escape(name)}\b"?', r"(?<!<)(?:>|<(?!>))=?"
    pattern = rf"{column}\s*(?:{sign}|(?:not\s+)?between\b)|{sign}\s*{column}"
    return bool(re.search(pattern, condition, re.IGNORECASE))


def _advice(columns: dict[str, Any]) -> str:
    texts = [quoted(name) for name, array in columns.items() if "string" in str(array.type)]
    kinds = f" These columns hold text: {', '.join(texts)}." if texts else ""
    return (
        "Write text as 'text', and a column name with spaces or that SQL reserves as "
        f'"Unit Price" or "Order".{kinds}'
    )


def _evaluate(columns: dict[str, Any], n_rows: int, condition: str) -> Bools:
    table = pa.table(columns or {"_": pa.nulls(n_rows)})
    with duckdb.connect(config=_SETTINGS) as connection:
        outcome = connection.from_arrow(table).project(duckdb.SQLExpression(condition))
        if list(map(str, outcome.types)) != ["BOOLEAN"]:
            raise InputError(
                f"`where=` must be true or false of a row, and {quoted(condition)} is not."
            )
        met = outcome.to_arrow_table().column(0)
    if len(met) != n_rows:
        raise InputError(
            f"`where=` must be true or false of each row, and {quoted(condition)} is not."
        )
    return np.asarray(met.fill_null(False).to_numpy(), bool)


def _as_arrow(frame: Frame, name: str, as_text: bool) -> Any:
    field = frame.columns[name]
    if isinstance(field, pa.Array | pa.ChunkedArray):
        return field
    column, _ = frame.typed(name, "category" if as_text else None)
    return _column_as_arrow(column.dense(frame.n_rows))


def _column_as_arrow(column: Column) -> Any:
    values = pa.array(column.values, mask=column.is_missing())
    if column.labels is not None:
        return pa.array(column.labels, pa.large_string()).take(values)
    if column.kind == "date":
        return values.cast(pa.int32()).cast(pa.date32())
    if column.kind == "timestamp":
        return values.cast(pa.timestamp("us"))
    return values.cast(pa.bool_()) if column.kind == "boolean" else values
