"""CSV and its kin, and files with one basket to a line."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading
from orebody.readers import limits
from orebody.readers.cells import Cells, starts_of
from orebody.readers.fields import Words
from orebody.readers.files import File
from orebody.readers.formats.checks import (
    ABOVE,
    REMARK,
    TOTALS,
    adds_up,
    may_have_remarks,
    misfits_among,
    remarks_among,
    sum_of,
    summed_columns,
    under_words,
    without_repeated_headers,
)
from orebody.readers.frame import LINE, Frame
from orebody.readers.heading import Head, Heading, is_number, table_heading
from orebody.readers.options import Options
from orebody.readers.text.harvest import ALL_CELLS, Harvest, Harvester
from orebody.readers.text.scan import (
    Scan,
    Span,
    block_bounds,
    check_quote,
    line_end,
    line_start,
    scan,
    span_from,
    tokenize,
)
from orebody.readers.text.separator import CANDIDATES, find_separator, head_end, separator_doubt
from orebody.readers.text.spans import Packed
from orebody.readers.text.tokenizer import WHOLE
from orebody.readers.values.conventions import Conventions
from orebody.readers.values.marks import MissingMarks
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

TABLE_SUFFIXES = (".csv", ".tsv")

_HEAD_ROWS = 200
_HEAD_CELLS = 20_000
_FIMI_HEAD_ROWS = 20
_PART_BYTES_A_COLUMN = 10_000
_GLANCE = 20
_STAND_IN = "\x1f"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t !#-~])"?\1*[\r\n]+')
_FENCE = re.compile(rb"```\w*(?:[\r\n]|$)")
_FIMI = re.compile(rb"[\d\s]*")
_BRACKETED_LINES = re.compile(rb"(?:\s*+[\[{][^\]}\r\n]*+[\]}][ \t]*+(?![^\r\n]))++\s*")


@dataclass(frozen=True)
class TextSheet:
    """Delimited text. Formats that are rewritten as such text are read through it too.

    Such a format may bring its own column `names`, the labels that its cells stand for
    (`relabel`), and its own way of numbering rows (`renumber`).

    With a `span` it is one piece of a file, whose widths and totals have been checked already.
    Its `numeric` columns are given as numbers, and not as text, where they plainly are.
    """

    file: File
    separator: str
    reading: Reading
    options: Options
    resources: Resources
    first_line: int = 1
    names: tuple[str, ...] | None = None
    relabel: Mapping[str, str] = field(default_factory=dict)
    renumber: Callable[[Any], Longs] | None = None
    span: Span | None = None
    numeric: Collection[str] = ()

    @cached_property
    def head(self) -> Head:
        begin, line = line_start(self.file, self.first_line), self.first_line
        while begin < len(self.file.content):
            end = head_end(self.file, begin)
            block = tokenize(self.file, self.separator, begin, end)
            while block.outcome != WHOLE and len(block.marks.lines) < 2:
                last = end == len(self.file.content)
                check_quote(self.file.name, block.outcome, line + block.n_lines, end - begin, last)
                end = line_end(self.file, 2 * end - begin)
                block = tokenize(self.file, self.separator, begin, end)
            if len(block.marks.lines):
                most = _FIMI_HEAD_ROWS if self.reading.format == "FIMI" else _HEAD_ROWS
                fitting = int(np.searchsorted(block.marks.starts, _HEAD_CELLS))
                rows = block.first_rows(min(most, max(fitting, 5)))
                return Head(rows, (block.marks.lines[: len(rows)] + line).tolist(), self.names)
            begin, line = end, line + block.n_lines
        skipped = f" below line {self.options.skip}" if self.options.skip else ""
        raise InputError(f"{self.reading.source} is empty{skipped}.")

    @property
    def labelled(self) -> tuple[int, ...]:
        return ()

    def item_labels(self, names: Sequence[str]) -> Sequence[Any]:
        return names

    def heading(self) -> Heading:
        return table_heading(self.head, self.options, self.reading.source)

    def conventions(self, heading: Heading) -> Conventions:
        return Conventions(self.options, self.reading.separator, heading.body)

    def with_numbers(self, names: Collection[str]) -> "TextSheet":
        """The sheet with `numeric` columns, unless an option may change what their cells mean."""
        options = self.options
        is_plain = options.where is None and options.missing is None and options.decimal != ","
        return replace(self, numeric=names) if is_plain else self

    def frame(self, heading: Heading, wanted: Sequence[str], as_labels: bool) -> Frame:
        frame, found, last_row = self._read(heading, wanted, as_labels)
        if self.span is None and self._ends_in_totals(frame, heading, found, last_row):
            if self.numeric:  # The totals must have no say in what kind a column is.
                del frame
                frame = replace(self, numeric=())._read(heading, wanted, as_labels)[0]
            frame = frame.without(np.arange(frame.n_rows) == frame.n_rows - 1, TOTALS)
        first = frame.columns.get(heading.names[0])
        if (
            isinstance(first, Words)
            and found.filled.min(initial=2) == 1
            and may_have_remarks(heading)
        ):
            frame = frame.without(remarks_among(first, found.filled[: frame.n_rows] == 1), REMARK)
        return without_repeated_headers(frame, heading)

    def _ends_in_totals(
        self, frame: Frame, heading: Heading, found: Scan[Harvest], last_row: Packed | None
    ) -> bool:
        """Whether the last row is one of totals. All the others must be of the right width."""
        totals = last_row is not None and self._is_totals(heading, last_row.decode())
        rows = slice(0, frame.n_rows - totals)
        if misfits := misfits_among(found.widths[rows], found.filled[rows], len(heading.names)):
            place = frame.reading.places.name(misfits.first).capitalize()
            raise misfits.error(f"{place} of {self.reading.source}", heading, rows.stop)
        return totals

    def lines(self, heading: Heading, wanted: Sequence[str], items: Sequence[str]) -> Frame:
        chosen = set(items)
        kept = np.array([*(name in chosen for name in heading.names), not self.options.columns])
        frame, found, _ = self._read(heading, wanted, True, kept)
        codes, texts = frame.columns[LINE]
        limits.check_items(len(texts.offsets) - 1)
        labels = texts.decode()
        if self.relabel:
            labels = [self.relabel.get(label, label) for label in labels]
        if self.options.sep is None and self.reading.separator in (" ", None):
            self._check_later_separators(texts.buffer[: texts.offsets[-1]].tobytes())
        line = Cells(starts_of(found.widths), codes, labels)
        return replace(frame, columns={**frame.columns, LINE: line})

    def _read(
        self, heading: Heading, wanted: Sequence[str], as_labels: bool, kept: Bools | None = None
    ) -> tuple[Frame, Scan[Harvest], Packed | None]:
        """The wanted columns, their rows, and the last row. LINE has the `kept` cells."""
        position_of = {name: position for position, name in enumerate(heading.names)}
        positions = {name: position_of[name] for name in wanted}
        allowed = set(self.numeric).intersection(under_words(heading) if self.numeric else ())
        numeric = [position for name, position in positions.items() if name in allowed]
        repeats = (lambda _: True) if as_labels else partial(_repeats, heading)
        harvester = Harvester(list(positions.values()), numeric, repeats, kept)
        n_texts = len(positions) - (len(numeric) if _starts_with_numbers(heading) else 0)
        span = self.span or span_from(self.file, heading.first_line)
        least = _PART_BYTES_A_COLUMN * n_texts
        found = scan(self.file, self.separator, harvester.take, self.resources, span, least)
        last_row = next((own.last_row for own in found.harvests[::-1] if own.last_row), None)
        conventions = self.conventions(heading)
        with Job(self.resources, f"Reading {self.file.name}") as job:
            joined = harvester.join(found.harvests, conventions.has_decimal_point, job)
        if kept is not None:
            positions[LINE] = ALL_CELLS
        columns = {name: joined.get(position) for name, position in positions.items()}
        if rest := [name for name, column in columns.items() if column is None]:
            columns |= replace(self, numeric=())._read(heading, rest, as_labels)[0].columns
        reading = self._reading(heading, found.lines)
        return Frame(columns, len(found.lines), reading, conventions), found, last_row

    def places(self, lines: Longs | range) -> Places:
        """The places of the rows that begin on some lines."""
        return Places(self.reading.places.unit, self.renumber(lines) if self.renumber else lines)

    def _reading(self, heading: Heading, lines: Longs | range) -> Reading:
        titles = self.places(np.array(heading.titles, np.int64))
        reading = replace(self.reading, header=heading.header, rows=len(lines), places=titles)
        reading = reading.leaving_out(ABOVE, range(len(heading.titles)))
        return replace(reading, places=self.places(lines)).noting(*heading.notes)

    def _is_totals(self, heading: Heading, row: Sequence[str]) -> bool:
        """Whether the last row says "Total", and has only numbers, one of them its column's sum."""
        if not (names := summed_columns(heading, row)):
            return False
        frame = replace(self, numeric=())._read(heading, names, as_labels=False)[0]
        columns = (frame.text(name).numbers() for name in names)
        return any(column and adds_up([sum_of(column)]) for column in columns)

    def _check_later_separators(self, labels: bytes) -> None:
        """The top of the file showed no separator but spaces. Refuse if the rest shows one."""
        if self.reading.format in ("FIMI", "text"):
            for mark in CANDIDATES:
                if mark != self.separator and mark.encode() in labels:
                    raise separator_doubt(self.file, self.separator, mark)


def _repeats(heading: Heading, position: int) -> bool:
    """Whether a column is best kept as its distinct cells: it has few, or not of numbers."""
    is_missing = MissingMarks().is_missing_value
    firsts = heading._replace(body=heading.body[:3]).column(position)
    if not all(is_number(cell) or is_missing(cell) for cell in firsts):
        return True
    return 3 * len(set(heading.column(position))) <= 2 * len(heading.body)


def _starts_with_numbers(heading: Heading) -> bool:
    return any(all(map(is_number, row[1:-1][:_GLANCE])) for row in heading.body[:1])


def open_delimited(file: File, options: Options, resources: Resources, baskets: bool) -> TextSheet:
    """Open UTF-8 text, and work out its separator."""
    first_line, separator = 1 + (options.skip or 0), options.sep
    if _FENCE.match(file.content[:20]) and (last := _FENCE.search(file.content[-20:])):
        inside = file.blocks(0, len(file.content) - len(last.string) + last.start())
        file, first_line = file.rewritten(inside), first_line + 1
    if declared := _SEPARATOR_LINE.match(file.content[:100]):
        first_line, separator = max(first_line, 2), separator or declared[1].decode()
    begin = line_start(file, first_line)
    end = head_end(file, begin)
    encoding = None if options.encoding == "utf-8" else options.encoding
    reading = Reading(file.name, "", "text", encoding=encoding, places=Places("line"))
    if baskets and not separator and _BRACKETED_LINES.fullmatch(file.content[begin:end]):
        reading, options = replace(reading, layout="long"), replace(options, header=False)
        return TextSheet(file, _STAND_IN, reading, options, resources, first_line)
    is_numbers = baskets and bool(_FIMI.fullmatch(file.content[begin:end]))
    if not separator:
        separator = find_separator(file, begin, end)
        if separator == " " and not is_numbers and file.suffix in TABLE_SUFFIXES:
            separator = _spaces_in_csv(file, begin, end, options, baskets)
    is_fimi = is_numbers and separator == " "
    reading = replace(reading, format="FIMI" if is_fimi else "text", separator=separator)
    if separator is None:
        separator = " " if is_numbers and file.suffix not in TABLE_SUFFIXES else ","
    elif len(mark := separator.encode()) > 1:
        separator = _STAND_IN
        blocks = (file.read(*bounds).tobytes() for bounds in block_bounds(file, resources, None))
        file = file.rewritten(block.replace(mark, _STAND_IN.encode()) for block in blocks)
    return TextSheet(file, separator, reading, options, resources, first_line)


def _spaces_in_csv(file: File, begin: int, end: int, options: Options, baskets: bool) -> str | None:
    """Spaces in a CSV file with no other separator are inside its one column, or in doubt."""
    is_even = len(set(np.diff(tokenize(file, " ", begin, end).marks.starts).tolist())) == 1
    if options.layout == "text" or options.item or options.item_sep or not (baskets or is_even):
        return None
    raise InputError(
        f'{file.name} has spaces but no other separator. Pass `sep="space"` if they part its '
        'cells, or `sep=","` if each line is one cell.'
    )
