"""A frame that is too large to hold: tasks read its pieces again for each thing asked of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import LeftOut, Places, Reading
from orebody.readers import sources
from orebody.readers.fields import Words
from orebody.readers.formats.checks import REASONS
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.frame import LINE, Frame, Sheet, joined_reading
from orebody.readers.heading import Heading
from orebody.readers.layouts.keys import NO_ID, Groups, basket_of_rows
from orebody.readers.room import Room
from orebody.readers.values.conventions import Conventions
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.spread import spread

_REASONS = (*REASONS, sources.UNMET, NO_ID)
_LONGEST_RUN, _RUNS_A_WORKER = 12, 8


class Ask(NamedTuple):
    """What to read of one file: columns by the file's own `spellings`, and the `items` of lines."""

    heading: Heading
    spellings: Mapping[str, str]
    items: Sequence[str] | None = None
    as_labels: bool = True


class Piece(NamedTuple):
    """Some rows of a file, but for one that is `dropped`: its position, and the reason."""

    open: Callable[[Resources], Sheet]
    ask: Ask
    file: int = 0
    dropped: tuple[int, str] | None = None

    def frame(self, resources: Resources, numeric: Sequence[str]) -> Frame:
        sheet, (heading, spellings, items, as_labels) = self.open(resources), self.ask
        if numeric and isinstance(sheet, TextSheet):
            sheet = sheet.with_numbers(numeric)
        if items is None:
            frame = sheet.frame(heading, list(spellings.values()), as_labels)
        else:
            frame = sheet.lines(heading, list(spellings.values()), items)
            spellings = {**spellings, LINE: LINE}
        frame = replace(
            frame, columns={name: frame.columns[own] for name, own in spellings.items()}
        )
        if self.dropped and frame.n_rows:
            row, reason = self.dropped
            return frame.without(np.arange(frame.n_rows) == row % frame.n_rows, reason)
        return frame


class Steps(NamedTuple):
    """What makes a piece's frame like the same rows of the whole, in the order in which it is done.

    Among several files, rows are named as of the `source`, and columns are cast to common `types`.
    """

    conventions: Conventions
    source: str | None = None
    types: Mapping[str, Any] = {}
    where: tuple[str, Sequence[str], Mapping[str, Words | None]] | None = None
    keys: Sequence[str] = ()
    numeric: Sequence[str] = ()


class Part(NamedTuple):
    """What a task works on: a piece's rows, and the baskets that they form if there are keys."""

    frame: Frame
    groups: Groups | None
    resources: Resources


class _Tally(NamedTuple):
    """A piece's own reading, what was left out `later`, and the rows that remain."""

    own: Reading
    later: tuple[LeftOut, ...]
    n_rows: int


def outcome_of(work: Callable[[], Any]) -> Any:
    """A task returns its error, so that the one that is raised does not depend on their pace."""
    try:
        return work()
    except InputError as error:
        return error.with_traceback(None)


def in_order(outcomes: list[Any]) -> list[Any]:
    """Some tasks' outcomes, unless one is an error."""
    if error := next((one for one in outcomes if isinstance(one, InputError)), None):
        raise error
    return outcomes


def do_all(
    job: Job,
    description: str,
    tasks: Sequence[Callable[[Job], Any]],
    take: Callable[[Any], Any] = lambda outcome: outcome,
) -> list[Any]:
    """The outcomes of a task for each piece. `take` sees each, or its error, as it arrives.

    Sending a task to a cluster costs a good part of doing it, so they go there several at a time.
    """
    cluster = job.resources.cluster
    size = len(tasks) // (_RUNS_A_WORKER * cluster.n_workers) if cluster else 1
    size = min(max(size, 1), _LONGEST_RUN)
    runs = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    found = spread(job, description, _do_run, runs, lambda run: list(map(take, run)))
    return in_order([outcome for run in found for outcome in run])


def _do_run(tasks: Sequence[Callable[[Job], Any]], job: Job) -> list[Any]:
    outcomes = []
    for task in tasks:
        job.check()
        outcomes.append(outcome_of(partial(task, job)))
    return outcomes


def _work(index: int, piece: Piece, steps: Steps, work: Callable[[Part], Any], job: Job) -> Any:
    frame = piece.frame(job.resources, steps.numeric)
    own, places = frame.reading, frame.reading.places
    if steps.source:
        places = places._replace(files=(own.source,), firsts=(0,))
    reading = replace(own, source=steps.source or own.source, left_out=(), places=places)
    casts = {name: frame.columns[name].cast(of) for name, of in steps.types.items()}
    frame = Frame({**frame.columns, **casts}, frame.n_rows, reading, steps.conventions)
    if steps.where:
        condition, known, witnesses = steps.where
        frame = sources.meeting(replace(frame, witnesses=witnesses), condition, known)
        frame = replace(frame, witnesses={})
    frame, groups = basket_of_rows(frame, steps.keys) if steps.keys else (frame, None)
    own = replace(own, places=Places(places.unit))
    tally = _Tally(own, frame.reading.left_out, frame.n_rows)
    return index, tally, work(Part(frame, groups, job.resources))


@dataclass
class Pieces:
    """The pieces of the `files`, in order. Each file has at least one, and may have `notes`."""

    pieces: list[Piece]
    files: Sequence[str]
    steps: Steps
    room: Room
    job: Job
    notes: Mapping[int, Sequence[str]] = field(default_factory=dict)
    _tallies: dict[int, _Tally] = field(default_factory=dict)
    _reading: Reading | None = None

    def map(
        self,
        description: str,
        work: Callable[[Part], Any] | Mapping[int, Callable[[Part], Any]],
        take: Callable[[int, Any], Any] = lambda index, outcome: outcome,
        numeric: Sequence[str] = (),
    ) -> list[Any]:
        """Do some work on each piece, or each its own on some. `take` sees each outcome.

        The `numeric` columns of one file's text may come as numbers, if no row is left out later.
        """
        works = work if isinstance(work, Mapping) else dict.fromkeys(range(len(self.pieces)), work)

        def receive(answer: Any) -> Any:
            if isinstance(answer, InputError):
                return answer
            index, self._tallies[index], outcome = answer
            return take(index, outcome)

        self._reading = None
        if self.steps.source or self.steps.keys or any(piece.dropped for piece in self.pieces):
            numeric = ()
        steps = self.steps._replace(numeric=numeric)
        tasks = [partial(_work, at, self.pieces[at], steps, own) for at, own in works.items()]
        return do_all(self.job, description, tasks, receive)

    def of_file(self, file: int, ask: Ask, keys: Sequence[str] = ()) -> "Pieces":
        """One file's pieces, with other columns and all their rows."""
        own = [piece._replace(ask=ask, file=0) for piece in self.pieces if piece.file == file]
        steps = Steps(self.steps.conventions, keys=keys)
        return Pieces(own, [self.files[file]], steps, self.room, self.job)

    @property
    def n_rows(self) -> int:
        """The rows that are left. This and what follows are known once every piece was read."""
        return sum(tally.n_rows for tally in self._tallies.values())

    @property
    def sizes(self) -> list[int]:
        return [self._tallies[index].n_rows for index in range(len(self.pieces))]

    @property
    def unit(self) -> str:
        return self._tallies[0].own.places.unit

    def n_left_out(self, reason: str) -> int:
        records = (rows for tally in self._tallies.values() for rows in tally.later)
        return sum(rows.n_rows for rows in records if rows.reason == reason)

    def places(self, pieces: Sequence[int], numbers: Sequence[int]) -> Places:
        """The places of rows, each given by its piece and its number."""
        places = Places(self.unit, np.array(numbers, np.int64))
        if not self.steps.source:
            return places
        files = tuple(self.files[self.pieces[piece].file] for piece in pieces)
        return places._replace(files=files, firsts=tuple(range(len(files))))

    @property
    def whole_reading(self) -> Reading:
        """The reading of the whole frame, whose places lack their numbers."""
        self._reading = self._reading or self._merge_readings()
        return self._reading

    def _merge_readings(self) -> Reading:
        readings, sizes = [], []
        for file, run in groupby(range(len(self.pieces)), lambda index: self.pieces[index].file):
            indices = list(run)
            readings.append(self._own_reading(indices).noting(*self.notes.get(file, ())))
            sizes.append(sum(self._tallies[index].n_rows for index in indices))
        reading = joined_reading(readings, sizes)
        sources.require_rows(reading)
        records = [(at, rows) for at in sorted(self._tallies) for rows in self._tallies[at].later]
        return replace(reading, left_out=(*reading.left_out, *_merged(records, self.places)))

    def _own_reading(self, indices: Sequence[int]) -> Reading:
        """Each piece's reading starts with the same record of the titles, if there are any."""
        readings = [self._tallies[index].own for index in indices]
        first, n_shared = readings[0], bool(self.pieces[indices[0]].ask.heading.titles)
        records = [(0, rows) for own in readings for rows in own.left_out[n_shared:]]
        merged = _merged(records, partial(_plain_places, first.places.unit))
        left_out = (*first.left_out[:n_shared], *merged)
        return replace(first, rows=sum(own.rows for own in readings), left_out=left_out)


def _plain_places(unit: str, pieces: Sequence[int], numbers: Sequence[int]) -> Places:
    return Places(unit, np.array(numbers, np.int64))


def _merged(
    records: Iterable[tuple[int, LeftOut]], places: Callable[[list[int], list[int]], Places]
) -> Iterable[LeftOut]:
    """One record for each reason, from those of the pieces."""
    by_reason = defaultdict(list)
    for piece, rows in records:
        by_reason[rows.reason].append((piece, rows))
    for reason in sorted(by_reason, key=_REASONS.index):
        pieces = [piece for piece, rows in by_reason[reason] for _ in rows.lines]
        numbers = [number for _, rows in by_reason[reason] for number in rows.lines]
        n_rows = sum(rows.n_rows for _, rows in by_reason[reason])
        yield from (
            Reading(places=places(pieces, numbers)).leaving_out(reason, range(n_rows)).left_out
        )
