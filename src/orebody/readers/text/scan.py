"""Running the tokenizer over a whole file, in parts and on several threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from orebody.data.arrays import Bools, Bytes, Ints, Longs
from orebody.data.errors import InputError
from orebody.readers import limits
from orebody.readers.files import File
from orebody.readers.text.picking import pick_columns
from orebody.readers.text.spans import Encoded, Packed, Spans, encode, pack
from orebody.readers.text.tokenizer import (
    LINE_FEED,
    SPACE,
    STRAY_QUOTE,
    WHOLE,
    Marks,
    copy_non_ascii,
    find_cells,
)
from orebody.readers.text.workspace import Workspace
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import PADDING

Harvest = TypeVar("Harvest")

PART_BYTES = 2_000_000
_SMALL_FILE_BYTES = 1_000_000
_CHECKED_BYTES = 100_000_000
_USUAL_LINE_BYTES = 4096
_LINE_ENDS = (b"\n", b"\r")
_LEAST_PART_BYTES = 250_000


class Span(NamedTuple):
    """Whole lines of a file: their offsets, and the number of the first."""

    begin: int
    end: int
    first_line: int


class Reach(NamedTuple):
    """How far the rows that start at an offset could be read, and why no further."""

    begin: int
    end: int
    outcome: int
    n_lines: int


@dataclass(frozen=True)
class Block:
    """The rows of one part of a file. It ends before a row that could not be finished."""

    buffer: Bytes
    marks: Marks
    outcome: int
    end: int
    n_lines: int
    workspace: Workspace

    def cells(self, kept: Bools | None = None) -> Encoded:
        """Every cell, row after row. Those of columns that are not `kept` are made empty.

        The last entry of `kept` stands for all further columns.
        """
        begins, ends, starts = self.marks[:3]
        if kept is not None:
            columns = np.arange(len(begins)) - np.repeat(starts[:-1], np.diff(starts))
            ends = np.where(kept.take(columns, mode="clip"), ends, begins)
        return encode(Spans(self.buffer, begins, ends))

    def columns(self, positions: Longs, encoded: Bools) -> list[Encoded | Packed]:
        return pick_columns(self.buffer, self.marks, positions, encoded, self.workspace)

    def first_rows(self, n_rows: int) -> list[list[str]]:
        """The first rows, with their cells trimmed."""
        starts = self.marks.starts[: n_rows + 1].tolist()
        begins, ends = self.marks.begins[: starts[-1]], self.marks.ends[: starts[-1]]
        codes, texts = encode(Spans(self.buffer, begins, ends))
        cells = np.array(list(map(str.strip, texts.decode())), object)[codes].tolist()
        return [cells[start:stop] for start, stop in pairwise(starts)]

    def last_row(self) -> Packed | None:
        if not len(self.marks.lines):
            return None
        start = self.marks.starts[-2]
        return pack(Spans(self.buffer, self.marks.begins[start:], self.marks.ends[start:]))


class _Rows(NamedTuple):
    """A block's rows. Their `lines` count from its first, and are left out if none is skipped."""

    reach: Reach
    lines: Ints | None
    widths: Ints
    filled: Ints

    @classmethod
    def of(cls, block: Block, begin: int) -> "_Rows":
        _, _, starts, filled, lines = block.marks
        widths = starts[1:] - starts[:-1]
        narrow = np.min_scalar_type(widths.max(initial=0))
        reach = Reach(begin, block.end, block.outcome, block.n_lines)
        skips = len(lines) and lines[-1] >= len(lines)
        return cls(
            reach, lines.copy() if skips else None, widths.astype(narrow), filled.astype(narrow)
        )


class Scan(NamedTuple, Generic[Harvest]):
    """What was kept of each block, and each row's line and number of cells.

    `filled` counts a row's cells up to the last that is not blank.
    """

    harvests: list[Harvest]
    lines: Longs | range
    widths: Ints
    filled: Ints


def line_end(file: File, position: int) -> int:
    """The offset after the first line end at or after `position`."""
    content, reach = file.content, _USUAL_LINE_BYTES
    while True:
        ahead = content[position : position + reach + 1]
        found = [ahead.find(mark, 0, reach) for mark in _LINE_ENDS]
        length = min((offset for offset in found if offset >= 0), default=min(reach, len(ahead)))
        if max(found) >= 0 or len(ahead) <= reach or reach > limits.LINE_BYTES:
            break
        reach *= 4
    if reach > _USUAL_LINE_BYTES and length + _length_before(file, position) > limits.LINE_BYTES:
        raise limits.line_too_long(file.name, file.line_at(position))
    return min(position + length + 1 + (ahead[length : length + 2] == b"\r\n"), len(content))


def _length_before(file: File, position: int) -> int:
    """The bytes of a line before a position, counted no further than the limit."""
    length = 0
    while length < position and length <= limits.LINE_BYTES:
        behind = file.content[max(position - length - _LEAST_PART_BYTES, 0) : position - length]
        if (end := max(map(behind.rfind, _LINE_ENDS))) >= 0:
            return length + len(behind) - end - 1
        length += len(behind)
    return length


def _is_utf8(buffer: Bytes, size: int, workspace: Workspace) -> bool:
    kept = workspace.array("not ASCII", len(buffer), np.uint8)
    try:
        str(kept[: copy_non_ascii(buffer, size, kept)].data, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


def tokenize(
    file: File, separator: str, begin: int, end: int, workspace: Workspace | None = None
) -> Block:
    """The rows between two line starts."""
    size, workspace = end - begin, workspace or Workspace()
    buffer = workspace.array("text", size + 1 + PADDING, np.uint8)
    file.copy_to(buffer[:size], begin)
    buffer[size:] = 0
    if not _is_utf8(buffer, size, workspace):
        file.decode(begin, end)
    if buffer[size - 1] not in b"\n\r":
        buffer[size] = LINE_FEED
        size += 1
    most = size
    if size > 2 * PART_BYTES:  # A very long line is worth a count, for it may be a single cell.
        most = int(np.count_nonzero((buffer <= SPACE) | (buffer == ord(separator))))
    marks = Marks(*(workspace.array(name, most + 1, np.int32) for name in Marks._fields))
    outcome, n_rows, done, n_lines = find_cells(buffer, size, ord(separator), marks)
    n_cells = marks.starts[n_rows]
    cells = marks.begins[:n_cells], marks.ends[:n_cells]
    rows = marks.starts[: n_rows + 1], marks.filled[:n_rows], marks.lines[:n_rows]
    return Block(buffer, Marks(*cells, *rows), outcome, min(begin + done, end), n_lines, workspace)


def scan(
    file: File,
    separator: str,
    harvest: Callable[[Block], Harvest],
    resources: Resources,
    span: Span | None = None,
    least_part_bytes: int = 0,
) -> Scan[Harvest]:
    """Tokenize a file, or a span of it, and keep what `harvest` makes of each block."""
    span, workspace = span or span_from(file, 1), Workspace(len(file.content) <= _SMALL_FILE_BYTES)

    def read(bounds: tuple[int, int]) -> tuple[_Rows, Harvest]:
        before, after = (offset - span.begin for offset in bounds)
        if before // _CHECKED_BYTES < after // _CHECKED_BYTES:
            # Joining the parts may take half as much as has been read.
            limits.check_memory(f"Reading {file.name}", after // 2)
        block = tokenize(file, separator, *bounds, workspace)
        job.count(1)
        return _Rows.of(block, bounds[0]), harvest(block)

    def read_again(index: int, begin: int) -> Reach:
        parts[index] = read((begin, bounds[index][1]))
        job.advance(0)
        return parts[index][0].reach

    bounds = _cut(file, span, resources.threads, least_part_bytes)
    with Job(resources, f"Reading {file.name}", len(bounds)) as job:
        parts = job.map(read, bounds, steps=0 if len(bounds) == 1 else None)
        reaches, ends = [own.reach for own, _ in parts], [end for _, end in bounds]
        first_lines = mend(file.name, span, reaches, ends, read_again)
    rows, harvests = zip(*parts, strict=True)
    widths, filled = (np.concatenate(own) for own in zip(*(own[2:] for own in rows), strict=True))
    return Scan(list(harvests), _lines(rows, first_lines, len(widths)), widths, filled)


def _lines(parts: Sequence[_Rows], first_lines: Sequence[int], n_rows: int) -> Longs | range:
    """The line of each row."""
    last = parts[-1]
    if last.lines is None and first_lines[-1] + len(last.widths) == first_lines[0] + n_rows:
        return range(first_lines[0], first_lines[0] + n_rows)
    lines, done = np.empty(n_rows, np.int64), 0
    for part, line in zip(parts, first_lines, strict=True):
        own = np.arange(len(part.widths)) if part.lines is None else part.lines
        np.add(own, np.int64(line), out=lines[done : (done := done + len(own))])
    return lines


def mend(
    name: str,
    span: Span,
    reaches: Sequence[Reach],
    ends: Sequence[int],
    read_again: Callable[[int, int], Reach],
) -> list[int]:
    """The first line of each part of a span.

    Parts are cut at line ends and read at once, on the guess that no cut falls inside quotes.
    Where one does, the part after it is read again from the start of the unfinished row.
    """
    position, first_lines = span.begin, [span.first_line]
    for index, (guess, end) in enumerate(zip(reaches, ends, strict=True)):
        reach = guess if guess.begin == position else read_again(index, position)
        position = reach.end
        first_lines.append(first_lines[-1] + reach.n_lines)
        if reach.outcome != WHOLE:
            check_quote(name, reach.outcome, first_lines[-1], end - position, end == span.end)
    return first_lines[:-1]


def _cut(file: File, span: Span, threads: int, least_bytes: int) -> list[tuple[int, int]]:
    """Bounds of whole lines, in parts of one size that the threads can share evenly."""
    size = span.end - span.begin
    n_parts = threads * max(1, -(-size // (threads * PART_BYTES)))
    least_bytes = min(max(least_bytes, _LEAST_PART_BYTES), 16 * PART_BYTES)
    part_bytes = size // max(1, min(n_parts, size // least_bytes))
    cuts = [span.begin]
    while len(cuts) == 1 or cuts[-1] < span.end:
        rough = cuts[-1] + part_bytes
        cuts.append(line_end(file, rough) if rough < span.end else span.end)
    return list(pairwise(cuts))


def span_from(file: File, line: int) -> Span:
    """The rest of a file, from a line near its top."""
    return Span(line_start(file, line), len(file.content), line)


def line_start(file: File, line: int) -> int:
    """The offset at which a line begins. It is meant for lines near the top."""
    position = 0
    for _ in range(line - 1):
        if position == len(file.content):
            break
        position = line_end(file, position)
    return position


def check_quote(name: str, outcome: int, line: int, n_bytes: int, last: bool) -> None:
    """Refuse a row that a scan could not finish, unless more of the file may finish it."""
    if outcome == STRAY_QUOTE or last or n_bytes > limits.LINE_BYTES:
        fault = "is followed by more text" if outcome == STRAY_QUOTE else "is never closed"
        raise InputError(
            f"Line {line} of {name} has a quoted cell that {fault}. "
            'A quote inside a quoted cell is written twice: "12"" pan".'
        )


def block_bounds(file: File, resources: Resources, span: Span | None) -> Iterator[tuple[int, int]]:
    """Small runs of whole lines, for formats that are read in Python."""
    begin, last, _ = span or span_from(file, 1)
    with Job(resources, f"Reading {file.name}", last - begin) as job:
        while begin < last:
            rough = begin + _LEAST_PART_BYTES
            end = line_end(file, rough) if rough < last else last
            yield begin, end
            job.advance(end - begin)
            begin = end


def line_blocks(
    file: File, resources: Resources, span: Span | None = None
) -> Iterator[tuple[int, list[str]]]:
    """A file's lines in blocks, each with the number of its first."""
    number = span.first_line if span else 1
    for bounds in block_bounds(file, resources, span):
        text = file.decode(*bounds).replace("\r\n", "\n").replace("\r", "\n")
        lines = text.removesuffix("\n").split("\n")
        yield number, lines
        number += len(lines)
