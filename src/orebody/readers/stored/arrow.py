"""Parquet files and Arrow streams. Their batches are first saved, to be read one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from orebody.data.reading import Places, Reading
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.readers.files import File
from orebody.readers.formats.memory import arrow_sheet
from orebody.readers.formats.parquet import Parquet
from orebody.readers.formats.streams import ArrowStream, size_of
from orebody.readers.formats.typed_sheet import HEAD_ROWS, TypedSheet
from orebody.readers.opening import Source
from orebody.readers.options import Options
from orebody.readers.stored.cutting import Cut, Cutter, Cutting, on_disk
from orebody.readers.stored.pieces import Ask
from orebody.runtime.resources import Resources


class _Saved(NamedTuple):
    """Some rows of the columns that were asked for, in Arrow's own format."""

    data: StoredArray
    n_rows: int


class _Form(NamedTuple):
    """The sheet that saved rows belong to, and the `positions` of their columns in it."""

    labels: Sequence[Any]
    positions: list[int]
    reading: Reading
    options: Options

    @classmethod
    def of(cls, top: TypedSheet, ask: Ask) -> "_Form":
        position_of = {name: position for position, name in enumerate(ask.heading.names)}
        names = dict.fromkeys([*ask.spellings.values(), *(ask.items or ())])
        return cls(top.labels, [position_of[name] for name in names], top.reading, top.options)

    def cut(self, pieces: Iterable[_Saved]) -> Cut:
        openers, first = [], 1
        for piece in pieces:
            openers.append(partial(self._sheet, piece, first))
            first += piece.n_rows
        return Cut(openers)

    def _sheet(self, piece: _Saved, first: int, resources: Resources) -> TypedSheet:
        pa.default_memory_pool().release_unused()  # Each thread would keep tens of megabytes.
        table = pa.ipc.open_stream(pa.py_buffer(piece.data.read())).read_all()
        columns = dict(zip(self.positions, table.columns, strict=True))
        reading = replace(self.reading, places=Places(numbers=np.arange(piece.n_rows) + first))
        return TypedSheet(self.labels, piece.n_rows, columns.__getitem__, reading, self.options)


def _saved(parts: Iterable[Sequence[Any]], folder: str) -> list[_Saved]:
    pieces = []
    with ArrayWriter(folder) as file:
        for columns in parts:
            table, sink = pa.table(columns, [""] * len(columns)), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
            pieces.append(_Saved(file.write(np.frombuffer(sink.getvalue(), np.uint8)), len(table)))
    return pieces


def arrow_cutter(opened: Parquet | ArrowStream, source: Source, copies: bool) -> Cutter:
    room, options = source.room, source.options
    piece_bytes = room.piece_bytes
    if isinstance(opened, ArrowStream):
        top = arrow_sheet(opened.top(HEAD_ROWS), options)

        def cut_stream(ask: Ask) -> Cutting:
            form = _Form.of(top, ask)
            sheets = (arrow_sheet(table, options) for table in _even(opened, piece_bytes))
            saved = _saved((list(map(one.fetch, form.positions)) for one in sheets), room.passing)
            return Cutting([], lambda outcomes: form.cut(saved))

        return Cutter(top, cut_stream)
    top, file = opened.top(), on_disk(opened.file, room, copies)

    def cut_file(ask: Ask) -> Cutting:
        form, metadata = _Form.of(top, ask), opened.metadata
        if not metadata.num_rows:
            empty = _saved([list(map(top.fetch, form.positions))], room.passing)
            return Cutting([], lambda outcomes: form.cut(empty))
        n_rows = int(piece_bytes / opened.row_bytes([top.labels[j] for j in form.positions])) + 1
        ends = np.cumsum([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)])
        cuts = [0, *(np.flatnonzero(np.diff(ends // n_rows)) + 1).tolist(), len(ends)]
        save = partial(_save_groups, file, options, form.positions, n_rows, room.passing)
        tasks = [partial(save, range(*bounds)) for bounds in pairwise(cuts)]
        return Cutting(tasks, lambda outcomes: form.cut(chain.from_iterable(outcomes)))

    return Cutter(top, cut_file)


def _save_groups(
    file: File, options: Options, positions: list[int], n_rows: int, folder: str, groups: range
) -> list[_Saved]:
    file.read(0, 1)  # It refuses a file that is not the driver's.
    return _saved(Parquet(file, options).batches(positions, groups, n_rows), folder)


def _even(stream: ArrowStream, piece_bytes: int) -> Iterator[Any]:
    """A stream's rows in tables of about one size. There is at least one."""
    held, n_bytes = [], 0
    for batch in stream.batches():
        n_rows = piece_bytes * len(batch) // max(size_of(batch), 1) + 1
        for start in range(0, len(batch), n_rows):
            held.append(batch.slice(start, n_rows))
            n_bytes += size_of(batch) * len(held[-1]) // len(batch)
            if 2 * n_bytes >= piece_bytes:
                yield pa.Table.from_batches(held)
                held, n_bytes = [], 0
    yield pa.Table.from_batches(held, stream.schema)
