"""`read_table`: from any source to a `Table`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from orebody.data.errors import InputError, check_choice
from orebody.data.reading import Reading
from orebody.data.table import Column, Kind, Table
from orebody.data.text import counted
from orebody.readers.columns import table_from_columns, table_from_matrix
from orebody.readers.files import files_of
from orebody.readers.heading import wanted_columns
from orebody.readers.names import default_name, match_columns
from orebody.readers.options import Names, Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

if TYPE_CHECKING:
    from orebody.readers.frame import Frame

_MATRIX_READING = Reading("the array", "table")


def read_table(
    source: Any,
    *,
    categorical: Names | None = None,
    types: Mapping[str, Kind] | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    names: Names | None = None,
    where: str | None = None,
    missing: Names | None = None,
    sep: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Table:
    """Read a table with numbers, true and false, dates and text as they are.

    The source is a path, a pattern or a list of paths, "-" or an open file, a frame, anything
    that gives an Arrow stream, a dict of columns, a list of rows, or a dense or sparse matrix.
    Columns in memory keep their types; those of a text file have theirs worked out.

    Args:
        categorical: Columns that hold labels even if they look like numbers, by name or position.
        types: The kind to read each of these columns as, as a tree does for new data.

    The other options are those of `read_baskets`. The result's `.reading` says how the source
    was read.

    >>> read_table({"age": [23, 17], "car": ["family", "sports"]}).kinds
    ('integer', 'category')
    """
    picks = dict(columns=columns, ignore=ignore, where=where, missing=missing)  # noqa: C408
    form = dict(sep=sep, header=header, skip=skip, encoding=encoding, sheet=sheet)  # noqa: C408
    if all(value is None for value in (*picks.values(), *form.values())):
        if isinstance(source, Table) and categorical is None and names is None:
            return source
        if _is_plain_matrix(source):
            given = None if names is None else Options.checked(names=names).names
            return table_from_matrix(source, _MATRIX_READING, _chosen(categorical), given)
    if isinstance(source, Table):
        raise InputError("This table has been read already. Pass the options to that first call.")
    for kind in set((types or {}).values()):
        check_choice("A kind in types", kind, get_args(Kind))
    labelled = _chosen(categorical) or []
    options = Options.checked(
        **picks, **form, names=names, decimal=decimal, dates=dates, types=types,
        categorical=[name for name in labelled if isinstance(name, str)],
    )  # fmt: skip
    positions = [int(which) for which in labelled if not isinstance(which, str)]
    return _read(
        source,
        options,
        positions,
        Resources(threads, memory, scratch=scratch, executor=executor, progress=progress),
    )


def _chosen(columns: Names | None) -> list[str | int] | None:
    if columns is None:
        return None
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    return list(columns) if several else [columns]  # type: ignore[arg-type, list-item]


def _is_plain_matrix(source: Any) -> bool:
    """Whether a source is a dense or sparse matrix of numbers, which needs no reading."""
    is_matrix = hasattr(source, "tocsc") or hasattr(source, "__array_interface__")
    return is_matrix and getattr(getattr(source, "dtype", None), "kind", "O") in "biuf"


def _read(source: Any, options: Options, positions: Sequence[int], resources: Resources) -> Table:
    from orebody.readers import sources

    files = files_of(source)
    with closing(sources.open_sheets(source, files, options, resources, baskets=False)) as sheets:
        first = next(sheets)
        heading = first.heading()
        if not heading.names:
            raise InputError(f"There are no columns in {first.reading.source}.")
        wanted = wanted_columns(heading, options, first.reading.source)
        frame = sources.read_all(first, heading, sheets, wanted, options)
    labelled = sources.labelled_columns(first, heading.names, options)
    for position in positions:
        if not 0 <= position < len(heading.names):
            raise InputError(f"`categorical=` names position {position}, where there is no column.")
        labelled.add(heading.names[position])
    columns, notes = _typed(frame, wanted, labelled, options, resources)
    if files and frame.n_rows:
        unnamed = {default_name(position) for position in range(len(heading.names))}
        unasked = unnamed.intersection(columns).difference(options.named_columns)
        if padding := {name for name in unasked if columns[name].is_missing().all()}:
            columns = {name: column for name, column in columns.items() if name not in padding}
            notes.append(f"Left out {counted(len(padding), 'column')} with no name and no values.")
    found = f"Found {counted(frame.n_rows, 'row')} of {counted(len(columns), 'column')}."
    reading = replace(frame.reading, layout="table", columns=tuple(columns), found=found)
    return table_from_columns(columns, frame.n_rows, reading.noting(*notes))


def _typed(
    frame: "Frame",
    wanted: Sequence[str],
    labelled: set[str],
    options: Options,
    resources: Resources,
) -> tuple[dict[str, Column], list[str]]:
    """The wanted columns, and notes on them."""
    types = options.types or {}
    known = {own: name for name, own in match_columns(types, wanted).items()}
    known |= {name: name for name in wanted if name in types}

    def read(name: str) -> tuple[Column, list[str]]:
        job.count(1)
        if name in known:
            return frame.typed(name, types[known[name]])
        try:
            return frame.categorical(name) if name in labelled else frame.typed(name)
        except InputError:
            if options.types is None:
                raise
            # Whoever gives the types has no use for the other columns, so a doubt there is none.
            return _as_text(frame, name), []

    with Job(resources, "Reading values", len(wanted)) as job:
        found = job.map(read, wanted, steps=2 * frame.n_rows)
    columns = {name: column for name, (column, _) in zip(wanted, found, strict=True)}
    return columns, [note for _, notes in found for note in notes]


def _as_text(frame: "Frame", name: str) -> Column:
    """A column's text as labels, or nothing but missing values if it is not even text."""
    try:
        return frame.typed(name, "category")[0]
    except InputError:
        return Column("number", np.full(frame.n_rows, np.nan))
