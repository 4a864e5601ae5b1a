"""Opening a source in its format, and finding out whether it can be read whole."""

import re
import sys
from collections.abc import Generator, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from orebody.readers.files import File, FileSource, load, size_on_disk
from orebody.readers.formats import spmf
from orebody.readers.formats.delimited import TABLE_SUFFIXES, TextSheet, open_delimited
from orebody.readers.frame import Sheet
from orebody.readers.names import match_columns
from orebody.readers.options import Options
from orebody.readers.room import Room, TooLarge
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

if TYPE_CHECKING:
    from orebody.readers.formats.parquet import Parquet
    from orebody.readers.formats.streams import ArrowStream

JSON_BYTES, _SPLIT_BYTES = 40, 16
"""About what reading takes for each byte of JSON, and of text whose cells are split."""

_RESULT_SHARE = 4
"""A result may take the budget divided by this, which leaves room for mining it."""

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_BEGINS = re.compile(rb'\s*(?:\[\s*)?(?:\{\s*"[^\r\n]*"\s*:|\[\s*"[^\r\n]*"\s*\])')
_ARFF_BEGINS = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_FEW_FILES = 3
_TOP_BYTES = 100_000
_SAMPLE_BYTES = 8000
_ROWS_A_CHECK = 10_000


class Unparsed(NamedTuple):
    """A file of a format that is read in Python."""

    file: File
    format: Literal["JSON", "documents"]


class Source:
    """Files, or else data in memory, that can be gone through again if they prove too large."""

    def __init__(
        self, data: Any, files: list[FileSource] | None, options: Options, room: Room, baskets: bool
    ) -> None:
        self.options, self.room, self.for_baskets = options, room, baskets
        self._data, self._files = data, files or []
        self._held: dict[int, Any] = {}

    @property
    def is_one_file(self) -> bool:
        return len(self._files) == 1

    def sheets(self) -> Generator[Sheet, None, None]:
        """Each whole sheet, opened as it is reached. `TooLarge` is raised once that is plain."""
        resources, files = self.room.resources, self._files
        if not files:
            yield self._in_memory()
            return
        if resources.executor is not None:
            raise TooLarge
        inner = resources.here(quiet=True) if len(files) > _FEW_FILES else resources
        outer = resources if len(files) > _FEW_FILES else resources.here(quiet=True)
        sizes, need, done = list(map(size_on_disk, files)), 0.0, 0
        total = sum(sizes)
        with Job(outer, f"Reading {len(files):,} files", len(files)) as job:
            for index, size in enumerate(sizes):
                opened = self._open(index, inner)
                need, done = need + self._need(opened), done + size
                if not self.room.holds(need * (total / done if done else 1)):
                    self._held[index] = opened
                    raise TooLarge
                yield self._whole(opened, inner)
                job.advance(1)

    def opened(self) -> "Iterator[TextSheet | Parquet | Unparsed | ArrowStream]":
        """Each file, or the one stream, with no more of it read than tells its format."""
        resources = self.room.resources.here(quiet=len(self._files) > _FEW_FILES)
        for index in range(max(len(self._files), 1)):
            yield self._open(index, resources)

    def _open(self, index: int, resources: Resources) -> Any:
        """What cannot be opened twice is held."""
        if index in self._held:
            return self._held[index]
        file = load(self._files[index], resources, self.room)
        opened = _open_file(file, self.options, resources, self.for_baskets)
        if not size_on_disk(self._files[index]):
            self._held[index] = opened
        return opened

    def _whole(self, opened: "TextSheet | Parquet | Unparsed", resources: Resources) -> Sheet:
        if not isinstance(opened, Unparsed):
            return opened if isinstance(opened, TextSheet) else opened.sheet(resources)
        if opened.format == "JSON":
            from orebody.readers.formats.json_lines import open_json

            return open_json(opened.file, self.options, resources, self.for_baskets)
        from orebody.readers.formats.documents import open_documents

        return open_documents(opened.file, self.options, resources)

    def _need(self, opened: "TextSheet | Parquet | Unparsed") -> float:
        """About the budget under which a file is read whole."""
        file, options = opened.file, self.options
        size = len(file.content)
        if isinstance(opened, Unparsed):
            return size * (JSON_BYTES if opened.format == "JSON" else _SPLIT_BYTES)
        is_split = options.layout == "text" or options.item_sep
        factor = 3 if is_split or options.layout == "table" or options.bins else 1
        if not isinstance(opened, TextSheet):
            is_named = options.columns or options.item
            named = match_columns(options.named_columns, opened.names).values()
            row_bytes = opened.row_bytes(list(named) if is_named else opened.names)
            return size + factor * _RESULT_SHARE * (row_bytes + 8) * int(opened.metadata.num_rows)
        begin = max(size // 2 - _SAMPLE_BYTES, 0)
        sample = file.read(begin, begin + _SAMPLE_BYTES).tobytes()
        n_rows = max(sample.count(b"\n"), sample.count(b"\r"))
        n_cells = n_rows + sample.count(opened.separator.encode())
        result = (4 if self.for_baskets else 8) * n_cells + 8 * n_rows
        reading = 2 * len(sample) + 2 * result + 32 * n_rows
        share = factor * max(reading, _RESULT_SHARE * result) / max(len(sample), 1)
        return size * max(share, _SPLIT_BYTES if is_split else 0)

    def _in_memory(self) -> Sheet:
        from orebody.readers.formats.memory import open_memory
        from orebody.readers.formats.streams import arrow_stream

        data = self._data
        if stream := arrow_stream(data, self.options):
            self._held[0] = stream
            data = stream.table(lambda n_bytes: self.room.holds(_RESULT_SHARE * n_bytes))
        elif isinstance(data, Iterator):
            data = self._listed(data)
        return open_memory(data, self.options, self.for_baskets)

    def _listed(self, rows: Iterator[Any]) -> list[Any]:
        listed, n_bytes = [], 0
        while batch := list(islice(rows, _ROWS_A_CHECK)):
            listed += batch
            n_bytes += _RESULT_SHARE * sys.getsizeof(batch[0]) * len(batch)
            self.room.require(n_bytes, "An iterator of rows", "Pass a file or an Arrow stream")
        return listed


def _open_file(
    file: File, options: Options, resources: Resources, baskets: bool
) -> "TextSheet | Parquet | Unparsed":
    """A file's content tells its format; its suffix only settles what that cannot."""
    if file.content[:4] == b"PAR1" and (file.content[-4:] == b"PAR1" or file.suffix == ".parquet"):
        from orebody.readers.formats.parquet import Parquet

        return Parquet(file, options)
    if file.content[:4] in _WORKBOOK_MARKS:
        from orebody.readers.formats.excel import open_workbook

        return open_workbook(file, options, resources)
    options.refuse(["sheet"], f"{file.name}, which is no workbook")
    file = file.as_utf8(options.encoding)
    top, is_table = bytes(file.content[:_TOP_BYTES]), file.suffix in TABLE_SUFFIXES
    if file.suffix == ".arff" or _ARFF_BEGINS.match(top):
        from orebody.readers.formats.arff import open_arff

        return open_arff(file, options, resources)
    if file.suffix in _JSON_SUFFIXES or (not is_table and _JSON_BEGINS.match(top[:2000])):
        return Unparsed(file, "JSON")
    if options.layout == "text" and not (is_table or options.named_columns or options.sep):
        return Unparsed(file, "documents")
    if baskets and spmf.is_spmf(file, options):
        return spmf.open_spmf(file, options, resources)
    return open_delimited(file, options, resources, baskets)
