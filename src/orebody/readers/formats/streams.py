"""Arrow streams, such as a DuckDB query's, whose rows need not all be in memory."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from orebody.data.errors import InputError
from orebody.readers.options import Options
from orebody.readers.room import TooLarge

_IN_MEMORY = ("pandas", "polars", "pyarrow")


class ArrowStream:
    """A stream of batches. Those that were taken in vain are given again."""

    def __init__(self, reader: Any) -> None:
        self.schema, self._reader, self._taken = reader.schema, reader, deque[Any]()

    def table(self, fits: Callable[[int], bool]) -> Any:
        """All the rows, if their bytes fit. If not, `TooLarge` is raised."""
        n_bytes = 0
        for batch in self._rest():
            self._taken.append(batch)
            if not fits(n_bytes := n_bytes + size_of(batch)):
                raise TooLarge
        return pa.Table.from_batches(self._taken, self.schema)

    def top(self, n_rows: int) -> Any:
        rest = self._rest()
        while sum(map(len, self._taken)) < n_rows and (batch := next(rest, None)) is not None:
            self._taken.append(batch)
        return pa.Table.from_batches(self._taken, self.schema).slice(0, n_rows)

    def batches(self) -> Iterator[Any]:
        while self._taken:
            yield self._taken.popleft()
        yield from self._rest()

    def _rest(self) -> Iterator[Any]:
        try:
            for batch in self._reader:  # noqa: UP028 - `yield from` would close the reader.
                yield batch
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read the frame: {error}") from error


def size_of(batch: Any) -> int:
    """The bytes of some rows once they are read, when each cell takes eight at least."""
    return int(max(batch.nbytes, 8 * batch.num_rows * batch.num_columns))


def arrow_stream(source: Any, options: Options) -> ArrowStream | None:
    """The stream of a source that gives its rows as they are asked for."""
    is_frame = type(source).__module__.partition(".")[0] in _IN_MEMORY
    if not isinstance(source, pa.RecordBatchReader) and (
        is_frame or not hasattr(source, "__arrow_c_stream__")
    ):
        return None
    options.refuse(["sep", "skip", "encoding", "sheet"], "data in memory")
    try:
        return ArrowStream(pa.RecordBatchReader.from_stream(source))
    except pa.ArrowException:  # It is a single column.
        return None
