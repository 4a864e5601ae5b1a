"""Runs of entries in files, and reading them a block at a time."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bytes, Longs
from orebody.data.stored import StoredArray
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.schema import Schema


class Piece(NamedTuple):
    array: StoredArray
    added: int = 0
    """Added to each entry as it is read: a pile is sorted before its first value id is known."""


class Run:
    """Pieces end to end."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces = [piece for piece in pieces if piece.array.length]
        self._starts = np.cumsum([0, *(piece.array.length for piece in self.pieces)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def part(self, start: int, stop: int) -> "Run":
        """The elements from `start` up to `stop`, or up to the end."""
        first, last = np.searchsorted(self._starts, [start + 1, min(stop, len(self))]).tolist()
        own = zip(
            self.pieces[first - 1 : last], self._starts[first - 1 : last].tolist(), strict=False
        )
        return Run(
            Piece(array.part(max(start - at, 0), min(stop - at, array.length)), added)
            for (array, added), at in own
        )

    def read(self, out: NDArray[Any]) -> NDArray[Any]:
        """The elements, in the start of `out`."""
        for (array, added), start in zip(self.pieces, self._starts.tolist(), strict=False):
            elements = array.read(out[start:])
            if added:
                elements += added
        return out[: len(self)]

    def blocks(self, length: int, dtype: Any = np.int64) -> Iterator[NDArray[Any]]:
        """The elements so many at a time. Each block takes the place of the last."""
        buffer = np.empty(min(length, len(self)), dtype)
        for start in range(0, len(self), length):
            yield self.part(start, start + length).read(buffer)


class Block(NamedTuple):
    """Some entries of lists; or of rows, and then with their codes."""

    entries: Longs
    codes: Bytes | None = None

    def alone(self, schema: Schema) -> tuple[Schema, Longs]:
        """The block as kernels take it. Rows are numbered by their places, to find their codes."""
        if self.codes is None:
            return schema, self.entries
        shift = schema.packing.class_shift
        entries = self.entries >> shift << shift | np.arange(len(self.entries))
        return with_codes(schema, self.codes), entries

    def restored(self, schema: Schema, some: Longs) -> Longs:
        """Some of the entries of `alone`, as they were."""
        if self.codes is None:
            return some
        return self.entries.take(some & ((1 << schema.packing.class_shift) - 1))


class Span(NamedTuple):
    """A node's share of one slice."""

    rows: Run = Run()
    """The entries of id 0, by ascending row."""
    codes: Run = Run()
    """The counted columns' codes of those rows."""
    lists: Run = Run()

    @property
    def arrays(self) -> list[StoredArray]:
        return [piece.array for run in self for piece in run.pieces]

    def blocks(self, schema: Schema, length: int) -> Iterator[Block]:
        """The rows and then the lists, in blocks that take about the room of so many entries."""
        width = schema.counted.n
        height = max(length * 8 // (8 + width), 1)
        codes = self.codes.blocks(max(height * width, 1), np.uint8)
        for rows in self.rows.blocks(height):
            yield Block(rows, next(codes, np.empty(0, np.uint8)).reshape(len(rows), width))
        yield from map(Block, self.lists.blocks(length))


class RunWriter(SealingWriter):
    """A file that is one run."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._whole: StoredArray | None = None

    def append(self, array: NDArray[Any]) -> None:
        last, whole = self.write(array), self._whole
        self._whole = whole._replace(length=whole.length + last.length) if whole else last

    @property
    def run(self) -> Run:
        return Run([Piece(self._whole)] if self._whole else [])


class SpanWriter(ExitStack):
    """The files of a span, which are whole once the `with` block has ended."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder, self._files = folder, dict[str, RunWriter]()

    def append(self, block: Block) -> None:
        if block.codes is None:
            self._append("lists", block.entries)
        else:
            self._append("rows", block.entries)
            self._append("codes", block.codes.ravel())

    def _append(self, name: str, array: NDArray[Any]) -> None:
        if len(array):
            if name not in self._files:
                self._files[name] = self.enter_context(RunWriter(self._folder))
            self._files[name].append(array)

    @property
    def span(self) -> Span:
        return Span(**{name: file.run for name, file in self._files.items()})


def with_codes(schema: Schema, codes: Bytes) -> Schema:
    """The schema in which rows are numbered by their places among these codes."""
    return schema._replace(n_rows=len(codes), counted=schema.counted._replace(codes=codes))
