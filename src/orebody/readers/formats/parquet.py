"""Parquet files."""

from functools import cache

import pyarrow as pa
from pyarrow import parquet

from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.readers import limits
from orebody.readers.fields import Field
from orebody.readers.files import File
from orebody.readers.formats.memory import UNNAMED_INDEX, TypedSheet, plain_arrow
from orebody.readers.options import Options

_LEAST_CELL_BYTES = 8


def open_parquet(file: File, options: Options) -> TypedSheet:
    """A column is read when it is wanted. The row labels that pandas stores are not a column."""
    options.refuse(["sep", "header", "skip", "encoding", "sheet"], "a Parquet file")
    damaged = f"{file.name} is a damaged Parquet file"
    try:
        reader = parquet.ParquetFile(pa.BufferReader(pa.py_buffer(file.content)))
        schema = reader.schema_arrow
        # Text is read as a dictionary, which is how most files store it.
        texts = [field.name for field in schema if str(field.type).endswith("string")]
        reader = parquet.ParquetFile(
            pa.BufferReader(pa.py_buffer(file.content)),
            metadata=reader.metadata,
            read_dictionary=texts,
        )
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{damaged}: {error}") from None
    names = [name for name in schema.names if not name.startswith(UNNAMED_INDEX)]
    n_rows = reader.metadata.num_rows

    @cache
    def fetch(position: int) -> Field:
        name = names[position]
        limits.check_memory(f"Reading {file.name}", _LEAST_CELL_BYTES * n_rows)
        try:
            table = reader.read([name])
            column = table.column(
                table.schema.get_all_field_indices(name)[names[:position].count(name)]
            )
            column.validate(full=True)
        except (pa.ArrowException, OSError, ValueError, IndexError) as error:
            raise InputError(f"{damaged}: {error}") from None
        if len(column) != n_rows:
            raise InputError(f"{damaged}: its columns differ in length.")
        return plain_arrow(column)

    return TypedSheet(names, n_rows, fetch, Reading(file.name, "", "Parquet"), options)
