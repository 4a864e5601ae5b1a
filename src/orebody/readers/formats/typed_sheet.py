"""The sheet of a source that names its columns and hands each over whole."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from orebody.data.reading import Reading
from orebody.data.table import Column
from orebody.readers import fields
from orebody.readers.cells import side_by_side
from orebody.readers.fields import Field, Words
from orebody.readers.frame import LINE, Frame
from orebody.readers.heading import Head, Heading, renamed
from orebody.readers.names import match_columns
from orebody.readers.options import Options
from orebody.readers.values.conventions import Conventions

HEAD_ROWS = 200
_HEAD_COLUMNS = 300


@dataclass(frozen=True)
class TypedSheet:
    """Named columns, each fetched only if it is wanted.

    `labels` are the columns' names as the source has them, which need not be strings. A source that
    is quicker at several columns than at one is told which to `expect`.
    """

    labels: Sequence[Any]
    n_rows: int
    fetch: Callable[[int], Field]
    reading: Reading
    options: Options
    labelled: tuple[int, ...] = ()
    expect: Callable[[Iterable[int]], None] = lambda positions: None

    @cached_property
    def _names(self) -> tuple[str, ...]:
        own = ["" if label is None else str(label) for label in self.labels]
        return renamed(own, self.options, self.reading.source)

    @cached_property
    def head(self) -> Head:
        """The top of the first columns. That is enough to tell the layout of a wide frame."""
        n_rows = min(self.n_rows, HEAD_ROWS)
        names, options = self._names[:_HEAD_COLUMNS], self.options
        if options.basket and options.item:
            wanted = set(match_columns(options.named_columns, names).values())
        else:
            wanted = set(names) - set(match_columns(options.ignore or (), names).values())
        fetched = self._fetch_all({name: at for at, name in enumerate(names) if name in wanted})
        columns = [
            _first_cells(fetched[name], n_rows) if name in fetched else [""] * n_rows
            for name in names
        ]
        lists = tuple(name for name, field in fetched.items() if fields.is_list(field))
        rows = list(map(list, zip(*columns, strict=True)))
        return Head(rows, range(1, n_rows + 1), self._names, lists)

    def _fetch_all(self, positions: Mapping[str, int]) -> dict[str, Field]:
        self.expect(positions.values())
        return {name: self.fetch(position) for name, position in positions.items()}

    def heading(self) -> Heading:
        return Heading(self._names)

    def conventions(self, heading: Heading) -> Conventions:
        return Conventions(self.options)

    def frame(self, heading: Heading, wanted: Sequence[str], as_labels: bool) -> Frame:
        position_of = {name: position for position, name in enumerate(heading.names)}
        columns = self._fetch_all({name: position_of[name] for name in wanted})
        reading = replace(self.reading, rows=self.n_rows).noting(*heading.notes)
        return Frame(columns, self.n_rows, reading, self.conventions(heading))

    def lines(self, heading: Heading, wanted: Sequence[str], items: Sequence[str]) -> Frame:
        frame = self.frame(heading, [*wanted, *items], as_labels=True)
        parts = [fields.as_cells(frame.columns[name], name, self.n_rows) for name in items]
        columns = {name: frame.columns[name] for name in wanted}
        return replace(frame, columns={**columns, LINE: side_by_side(parts, self.n_rows)})

    def item_labels(self, names: Sequence[str]) -> Sequence[Any]:
        """Columns that are named by integers give integer items, as those of a matrix do."""
        if self.options.names is not None:
            return names
        labels = [at if label is None else label for at, label in enumerate(self.labels)]
        if self.reading.format or not all(isinstance(label, int | np.integer) for label in labels):
            return names
        label_of = dict(zip(self._names, labels, strict=True))
        return [int(label_of[name]) for name in names]


def _first_cells(field: Field, n_rows: int) -> list[str]:
    if fields.is_list(field):
        return ["[]"] * n_rows
    if isinstance(field, Words):
        texts = field.texts.take(np.arange(n_rows) if field.codes is None else field.codes[:n_rows])
        return [text.strip() for text in texts.decode()]
    if isinstance(field, Column):
        assert field.rows is not None
        stored = field.rows < n_rows
        top = field._replace(values=field.values[stored], rows=field.rows[stored])
        values = top.dense(n_rows).values.tolist()
    else:
        values = fields.python_values(field[:n_rows])
    return ["" if value is None or value != value else str(value).strip() for value in values]
