"""Cutting an opened source of each format into pieces that a task can read alone."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orebody.data.stored import ArrayWriter
from orebody.readers.contents import OnDisk, count_line_ends
from orebody.readers.files import File
from orebody.readers.formats.checks import Misfits, misfits_among
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.frame import Sheet
from orebody.readers.opening import JSON_BYTES, Source, Unparsed
from orebody.readers.room import Room
from orebody.readers.stored.pieces import Ask, do_all, in_order, outcome_of
from orebody.readers.text.scan import Reach, Span, line_end, mend, span_from, tokenize
from orebody.readers.text.tokenizer import QUOTE, WHOLE
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.spread import spread

Opener = Callable[[Resources], Sheet]
Task = Callable[[], Any]

_TOP_ROWS = 200
_SMALLER_IN_PYTHON = 4


class Cutting(NamedTuple):
    """The `tasks` that look through a file, and what makes its pieces of their outcomes."""

    tasks: Sequence[Task]
    finish: Callable[[list[Any]], "Cut"]


class RowFacts(NamedTuple):
    """What a table's rows show before their cells are read: each piece's, and the last of all."""

    sizes: list[int]
    misfits: Misfits | None
    place: str
    last: list[str]
    last_is_misfit: bool


class Cut(NamedTuple):
    openers: Sequence[Opener]
    rows: RowFacts | None = None


class Cutter(NamedTuple):
    """A sheet that shows a file's `top`, and how to cut the file once it is known what to read."""

    top: Sheet
    cutting: Callable[[Ask], Cutting]


def run(job: Job, description: str, tasks: Sequence[Task]) -> list[Any]:
    return do_all(job, description, [partial(_call, task) for task in tasks]) if tasks else []


def _call(task: Task, job: Job) -> Any:
    return task()


def done(openers: Sequence[Opener]) -> Callable[[Ask], Cutting]:
    """The cutting of a file whose pieces are known."""
    return lambda ask: Cutting([], lambda outcomes: Cut(openers))


class _Survey(NamedTuple):
    """Some lines that were meant to end at `end`. The first misfit is given by its line."""

    reach: Reach
    end: int
    n_rows: int = 0
    misfits: Misfits | None = None
    last: Sequence[str] = ()
    last_is_misfit: bool = False


class _Lines(NamedTuple):
    """A span of a file. Its rows may have quotes if it has a `separator`, and a `width` to keep."""

    file: File
    span: Span
    separator: str | None = None
    width: int | None = None

    def tasks(self, piece_bytes: int) -> list[Task]:
        begin, end, _ = self.span
        n_pieces = max(-(-(end - begin) // piece_bytes), 1)
        cuts = [begin + (end - begin) * index // n_pieces for index in range(n_pieces + 1)]
        return [partial(self._survey_about, *bounds) for bounds in pairwise(cuts)]

    def spans(self, surveys: list[_Survey], job: Job) -> list[Span]:
        """The pieces' spans. The surveys that began inside quotes are replaced."""

        def again(index: int, begin: int) -> Reach:
            task = partial(self._survey, begin, surveys[index].end)
            [surveys[index]] = run(job, f"Reading {self.file.name}", [task])
            return surveys[index].reach

        reaches, ends = [one.reach for one in surveys], [one.end for one in surveys]
        lines = mend(self.file.name, self.span, reaches, ends, again)
        return [Span(*one.reach[:2], line) for one, line in zip(surveys, lines, strict=True)]

    def _survey_about(self, *rough: int) -> _Survey:
        begin, end = (at if at in self.span[:2] else line_end(self.file, at) for at in rough)
        return self._survey(begin, end)

    def _survey(self, begin: int, end: int) -> _Survey:
        if self.width is None:
            text = self.file.read(begin, end)
            if self.separator is None or not (text == QUOTE).any():
                return _Survey(Reach(begin, end, WHOLE, count_line_ends(text)), end)
        assert self.separator is not None
        if begin == end:
            return _Survey(Reach(begin, end, WHOLE, 0), end)
        block = tokenize(self.file, self.separator, begin, end)
        reach, marks = Reach(begin, block.end, block.outcome, block.n_lines), block.marks
        if self.width is None or not (last := block.last_row()):
            return _Survey(reach, end)
        widths = np.diff(marks.starts)
        if misfits := misfits_among(widths, marks.filled, self.width):
            misfits = misfits._replace(first=int(marks.lines[misfits.first]))
        is_misfit = bool(misfits_among(widths[-1:], marks.filled[-1:], self.width))
        return _Survey(reach, end, len(widths), misfits, last.decode(), is_misfit)


def on_disk(file: File, room: Room, copies: bool) -> File:
    """A file that a task can take along. What is in memory is copied, and all if it `copies`."""
    content = file.content
    if isinstance(content, OnDisk) and (not copies or content.path.parent == Path(room.passing)):
        return File(file.name, content)
    with ArrayWriter(room.passing) as copy:
        for block in file.blocks():
            copy.write(np.frombuffer(block, np.uint8))
    return File(file.name, OnDisk(path := Path(copy.path), path.stat()))


def cutter_of(opened: Any, source: Source, job: Job, copies: bool) -> Cutter:
    """With `copies`, tasks read a copy in the scratch folder."""
    if not isinstance(opened, TextSheet | Unparsed):
        from orebody.readers.stored.arrow import arrow_cutter

        return arrow_cutter(opened, source, copies)
    file = on_disk(opened.file, source.room, copies)
    if isinstance(opened, TextSheet):
        return Cutter(opened, partial(_cut_text, opened, file, source.room.piece_bytes, job))
    if opened.format == "JSON":
        return _json_cutter(file, source, job)
    from orebody.readers.formats.documents import document_lines, open_documents

    spans = _plain_spans(_Lines(file, document_lines(file, source.options)), source, job)
    make = partial(open_documents, options=source.options)
    top = make(file, resources=job.resources.here(quiet=True), span=spans[0])
    return Cutter(top, done([partial(_open, make, file, span) for span in spans]))


def _open(make: Callable[..., Any], file: File, span: Span | None, resources: Resources) -> Any:
    return make(file=file, resources=resources, span=span)


def _cut_text(sheet: TextSheet, file: File, piece_bytes: int, job: Job, ask: Ask) -> Cutting:
    width = len(ask.heading.names) if ask.items is None else None
    lines = _Lines(file, span_from(file, ask.heading.first_line), sheet.separator, width)
    settings = {one.name: getattr(sheet, one.name) for one in fields(sheet)}
    del settings["file"], settings["resources"]
    make, places = partial(type(sheet), **settings), replace(sheet, file=file).places

    def finish(surveys: list[_Survey]) -> Cut:
        spans = lines.spans(surveys, job)
        openers = [partial(_open, make, file, span) for span in spans]
        if not (filled := [one for one in surveys if one.n_rows]):
            return Cut(openers)
        found = [
            (one.misfits, span) for one, span in zip(surveys, spans, strict=True) if one.misfits
        ]
        misfits, place = None, ""
        if found:
            first, span = found[0]
            misfits = first._replace(n_rows=sum(own.n_rows for own, _ in found))
            place = places(np.array([span.first_line + first.first])).name(0)
        sizes, last = [one.n_rows for one in surveys], filled[-1]
        return Cut(openers, RowFacts(sizes, misfits, place, list(last.last), last.last_is_misfit))

    return Cutting(lines.tasks(piece_bytes), finish)


def _plain_spans(lines: _Lines, source: Source, job: Job) -> list[Span]:
    tasks = lines.tasks(source.room.piece_bytes // _SMALLER_IN_PYTHON + 1)
    return lines.spans(run(job, f"Reading {lines.file.name}", tasks), job)


def _json_cutter(file: File, source: Source, job: Job) -> Cutter:
    """Any row may bring a new column, so all are parsed before the first piece is read."""
    from orebody.readers.formats import json_lines

    options, quiet = source.options, job.resources.here(quiet=True)
    make = partial(json_lines.open_json, options=options, as_baskets=source.for_baskets)
    if json_lines.is_one_array(file):
        what = f"{file.name} is one JSON array, which"
        source.room.require(JSON_BYTES * len(file.content), what, "Save it as JSON Lines")
        return Cutter(make(file, resources=quiet), done([partial(_open, make, file, None)]))
    first = json_lines.first_row(file, quiet)
    spans = _plain_spans(_Lines(file, span_from(file, 1)), source, job)
    look = partial(json_lines.shape_of, options=options, as_baskets=source.for_baskets, first=first)
    tasks = [partial(_open, look, file, span) for span in spans]
    shapes, sizes = zip(
        *in_order(spread(job, f"Reading {file.name}", _with_resources, tasks)), strict=True
    )
    names = list(dict.fromkeys(chain.from_iterable(shape.names for shape in shapes)))
    lists = set().union(*(shape.lists for shape in shapes))
    make = partial(make, shape=json_lines.Shape(first, names, lists))
    n_top = sum(n_rows < _TOP_ROWS for n_rows in accumulate(sizes[:-1]))
    top = make(file, resources=quiet, span=spans[0]._replace(end=spans[n_top].end))
    return Cutter(top, done([partial(_open, make, file, span) for span in spans]))


def _with_resources(task: Callable[[Resources], Any], job: Job) -> Any:
    return outcome_of(partial(task, job.resources))
