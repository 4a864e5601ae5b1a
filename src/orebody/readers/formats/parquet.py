"""Parquet files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import count
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.readers import limits
from orebody.readers.contents import OnDisk
from orebody.readers.fields import Field
from orebody.readers.files import File
from orebody.readers.formats.memory import UNNAMED_INDEX, plain_arrow
from orebody.readers.formats.typed_sheet import HEAD_ROWS, TypedSheet
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

_LEAST_CELL_BYTES = 8
_CODE_BYTES = 4
_ROWS_WORTH_THREADS = 20_000
_BUFFER_BYTES = 1 << 16


class Parquet:
    """A Parquet file. The row labels that pandas stores are not among its `names`."""

    def __init__(self, file: File, options: Options) -> None:
        options.refuse(["sep", "header", "skip", "encoding", "sheet"], "a Parquet file")
        self.file, self.options, self.reading = file, options, Reading(file.name, "", "Parquet")
        with self._sound(), parquet.ParquetFile(self._source()) as reader:
            self.metadata, schema = reader.metadata, reader.schema_arrow
        # Text is read as a dictionary, which is how most files store it.
        self._texts = [field.name for field in schema if str(field.type).endswith("string")]
        self.names = [name for name in schema.names if not name.startswith(UNNAMED_INDEX)]
        counts = defaultdict[str, Iterator[int]](count)
        self._n_namesakes_before = [next(counts[name]) for name in self.names]

    def sheet(self, resources: Resources) -> TypedSheet:
        """All the rows. Columns are read when they are wanted, and together."""
        n_rows, columns = self.metadata.num_rows, dict[int, Field]()
        with self._sound():
            reader = self._open(memory_map=True)

        def read(positions: list[int], use_threads: bool) -> None:
            with self._sound():
                table = reader.read(self._names_at(positions), use_threads)
                columns.update((j, self._column(table, j)) for j in positions)
            if any(len(columns[j]) != n_rows for j in positions):
                raise self._damaged("its columns differ in length.")

        def expect(positions: Iterable[int]) -> None:
            if new := [j for j in positions if j not in columns]:
                n_cells, doing = n_rows * len(new), f"Reading {self.file.name}"
                limits.check_memory(doing, _LEAST_CELL_BYTES * n_cells)
                use_threads = resources.threads > 1 and n_rows > _ROWS_WORTH_THREADS
                with Job(resources, doing) as job:
                    job.run(partial(read, new, use_threads), steps=n_cells)

        def fetch(position: int) -> Field:
            expect([position])
            return columns[position]

        return TypedSheet(self.names, n_rows, fetch, self.reading, self.options, expect=expect)

    def top(self) -> TypedSheet:
        """The first rows."""
        n_rows = min(self.metadata.num_rows, HEAD_ROWS)
        with self._sound(), self._open() as reader:
            schema = reader.schema_arrow
        empty = pa.Table.from_batches([], schema)

        @cache
        def fetch(position: int) -> Field:
            parts = self.batches([position], range(self.metadata.num_row_groups), HEAD_ROWS)
            found = [self._column(empty, position)]
            while sum(map(len, found)) < n_rows and (part := next(parts, None)):
                found += part
            if sum(map(len, found)) < n_rows:
                raise self._damaged("its columns differ in length.")
            chunks = [chunk for column in found for chunk in column.chunks]
            return pa.chunked_array([chunk.cast(found[0].type) for chunk in chunks], found[0].type)[
                :n_rows
            ]

        return TypedSheet(self.names, n_rows, fetch, self.reading, self.options)

    def batches(
        self, positions: Sequence[int], groups: Sequence[int], n_rows: int
    ) -> Iterator[list[Field]]:
        """Some columns of some row groups, so many rows at a time, through small buffers."""
        names = self._names_at(positions)
        settings = {"buffer_size": _BUFFER_BYTES, "pre_buffer": False}
        for group in groups:
            spelled = self._spelled_out(group)
            with self._sound(), self._open(spelled, **settings) as reader:
                for batch in reader.iter_batches(n_rows, [group], names, use_threads=False):
                    table = pa.Table.from_batches([batch])
                    columns = {j: self._column(table, j) for j in positions}
                    yield [
                        column.dictionary_encode() if self.names[j] in spelled else column
                        for j, column in columns.items()
                    ]
                    pa.default_memory_pool().release_unused()

    def _names_at(self, positions: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self.names[j] for j in positions))

    def _spelled_out(self, group: int) -> set[str]:
        """The text that a row group stores in full. Its dictionary would grow with each batch."""
        chunks = map(self.metadata.row_group(group).column, range(self.metadata.num_columns))
        return {
            chunk.path_in_schema
            for chunk in chunks
            if chunk.total_uncompressed_size > _CODE_BYTES * chunk.num_values
        }.intersection(self._texts)

    def row_bytes(self, names: Sequence[str]) -> float:
        """About how much memory a row of some columns takes. A list counts by its members."""
        if not self.metadata.num_rows:
            return _LEAST_CELL_BYTES
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        group = max(groups, key=lambda group: group.num_rows)
        wanted, chunks = set(names), []
        for chunk in map(group.column, range(group.num_columns)):
            if not wanted.isdisjoint([chunk.path_in_schema, chunk.path_in_schema.split(".")[0]]):
                chunks.append(chunk)
        sizes = (max(_LEAST_CELL_BYTES * c.num_values, c.total_uncompressed_size) for c in chunks)
        return float(max(sum(sizes) / max(group.num_rows, 1), _LEAST_CELL_BYTES))

    def _source(self) -> Any:
        content = self.file.content
        return content.path if isinstance(content, OnDisk) else pa.BufferReader(content)

    def _open(self, plain: Collection[str] = (), **settings: Any) -> Any:
        encoded = [name for name in self._texts if name not in plain]
        return parquet.ParquetFile(
            self._source(), metadata=self.metadata, read_dictionary=encoded, **settings
        )

    def _column(self, table: Any, position: int) -> Field:
        name = self.names[position]
        namesakes = table.schema.get_all_field_indices(name)
        column = table.column(namesakes[self._n_namesakes_before[position]])
        column.validate(full=True)
        return plain_arrow(column)

    @contextmanager
    def _sound(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError, IndexError) as error:
            raise self._damaged(error) from None

    def _damaged(self, cause: object) -> InputError:
        return InputError(f"{self.file.name} is a damaged Parquet file: {cause}")
