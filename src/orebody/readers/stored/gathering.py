"""From a source to its pieces, with the checks that only a whole file allows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from orebody.data.errors import LimitError
from orebody.readers import fields, sources
from orebody.readers.contents import UnseenError
from orebody.readers.fields import Words
from orebody.readers.formats.checks import TOTALS, Sum, adds_up, sum_of, summed_columns
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.frame import SAMPLED_FILES, Sheet, joined_reading
from orebody.readers.heading import Heading
from orebody.readers.opening import Source
from orebody.readers.stored.cutting import Cutter, RowFacts, cutter_of, run
from orebody.readers.stored.pieces import Ask, Part, Piece, Pieces, Steps
from orebody.readers.stored.witnesses import witnessed
from orebody.runtime.job import Job

Result = TypeVar("Result")

_FEW_ROWS = 20
_OTHER_ROWS = re.compile(r"\)\s*over\b|\(\s*(?:select|from)\b", re.IGNORECASE)


class Gatherer:
    """Opens a source's files one after another. `first` shows the top of the first."""

    def __init__(self, source: Source, job: Job, copies: bool) -> None:
        self.options, self.room, self.job = source.options, source.room, job
        self._cutters: Iterator[Cutter] = (
            cutter_of(opened, source, job, copies) for opened in source.opened()
        )
        self._first = next(self._cutters)
        self.first = self._first.top

    def columns(
        self, heading: Heading, wanted: Sequence[str], as_labels: bool, every_column: bool
    ) -> Pieces:
        """What `sources.read_all` reads, before `where=`."""
        needed = sources.needed_columns(wanted, heading, self.options)

        def ask(sheet: Sheet) -> Ask:
            if sheet is self.first:
                return Ask(heading, dict(zip(needed, needed, strict=True)), None, as_labels)
            own = sheet.heading()
            source, options = sheet.reading.source, self.options
            spellings = sources.spellings(needed, heading, own, source, options, every_column)
            return Ask(own, spellings, None, as_labels)

        return self.pieces(ask)

    def pieces(self, ask_of: Callable[[Sheet], Ask]) -> Pieces:
        """The pieces of all the files. No file is kept open, and little of its top is kept."""
        asks, cuttings, readings, specimens, tops = list[Ask](), [], [], [], []
        for top, cutting_for in chain([self._first], self._cutters):
            ask = ask_of(top)
            if len(asks) < SAMPLED_FILES:
                tops.append(top.conventions(ask.heading))
            else:
                ask = ask._replace(heading=ask.heading._replace(body=ask.heading.body[:_FEW_ROWS]))
            asks.append(ask)
            readings.append(top.reading)
            specimens.append(_specimens(top, ask))
            cuttings.append(cutting_for(ask))
        source = joined_reading(readings, [0] * len(readings)).source
        conventions = replace(tops[0], rows=[row for top in tops for row in top.rows])
        steps = Steps(conventions, source if len(asks) > 1 else None, _common_types(specimens))
        whole = Pieces([], [reading.source for reading in readings], steps, self.room, self.job)
        tasks = [task for cutting in cuttings for task in cutting.tasks]
        outcomes = iter(run(self.job, f"Looking through {source}", tasks))
        for file, (ask, cutting) in enumerate(zip(asks, cuttings, strict=True)):
            cut = cutting.finish(list(islice(outcomes, len(cutting.tasks))))
            whole.pieces += [Piece(opener, ask, file) for opener in cut.openers]
            if cut.rows:
                _check_rows(whole, file, ask.heading, cut.rows)
        return whole


def in_pieces(source: Source, read: Callable[[Gatherer], Result]) -> Result:
    """Read a source. If the workers cannot see its files, they are given copies."""
    with Job(source.room.resources, "Reading") as job:
        try:
            return read(Gatherer(source, job, copies=False))
        except UnseenError:
            if job.resources.executor is None:
                raise
        return read(Gatherer(source, job, copies=True))


def apply_where(pieces: Pieces, condition: str | None, known: Sequence[str]) -> None:
    """From now on, pieces have only the rows that meet a condition."""
    if condition is None:
        return
    if _OTHER_ROWS.search(sources.without_strings(condition)):
        raise LimitError(
            "A condition of `where=` that looks at other rows needs them all in memory. "
            "Leave out its window or subquery, or raise `memory=` and give no `executor=`."
        )
    texts = witnessed(
        pieces, sources.condition_columns(condition, list(pieces.pieces[0].ask.spellings))
    )
    witnesses = {name: text.words if text.values() else None for name, text in texts.items()}
    pieces.steps = pieces.steps._replace(where=(condition, known, witnesses))


def _specimens(top: Sheet, ask: Ask) -> dict[str, Any]:
    """Columns with no rows, of the types that a file's have."""
    if isinstance(top, TextSheet):
        return dict.fromkeys(ask.spellings, Words.of([]))
    frame = top.frame(ask.heading, list(ask.spellings.values()), ask.as_labels)
    return {name: fields.without_rows(frame.columns[own]) for name, own in ask.spellings.items()}


def _common_types(specimens: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The type of each Arrow column that has another in some files."""
    types = {}
    for name, first in specimens[0].items():
        distinct = {getattr(own[name], "type", type(own[name])): own[name] for own in specimens}
        if len(distinct) > 1:
            types[name] = fields.concatenate(name, [first, *distinct.values()]).type
    return types


def _check_rows(whole: Pieces, file: int, heading: Heading, rows: RowFacts) -> None:
    """Drop a last row of totals, and refuse rows of the wrong width, in the last file so far."""
    totals = _is_totals(whole, file, heading, rows.last)
    if rows.misfits and (n_rows := rows.misfits.n_rows - (totals and rows.last_is_misfit)):
        place = f"{rows.place.capitalize()} of {whole.files[file]}"
        raise rows.misfits._replace(n_rows=n_rows).error(place, heading, sum(rows.sizes) - totals)
    if totals:
        last = max(index for index, size in enumerate(rows.sizes) if size) - len(rows.sizes)
        whole.pieces[last] = whole.pieces[last]._replace(dropped=(-1, TOTALS))


def _is_totals(whole: Pieces, file: int, heading: Heading, row: Sequence[str]) -> bool:
    if not (names := summed_columns(heading, row)):
        return False
    ask = Ask(heading._replace(top=()), dict(zip(names, names, strict=True)), as_labels=False)
    pieces = whole.of_file(file, ask)
    texts = witnessed(pieces, names)
    witnesses = {name: text.words for name, text in texts.items() if text.numbers()}
    sums = pieces.map("Adding up", partial(_sums, witnesses))
    return any(map(adds_up, zip(*sums, strict=True)))


def _sums(witnesses: Mapping[str, Words], part: Part) -> list[Sum]:
    frame = replace(part.frame, witnesses=witnesses)
    return [sum_of(frame.typed(name)[0]) for name in witnesses]
