"""`read_table`: from any source to a `Table`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, cast, get_args

from orebody.data.errors import InputError, check_choice
from orebody.data.reading import Reading
from orebody.data.table import Columns, Kind, Table
from orebody.readers.columns import table_from_matrix
from orebody.readers.files import files_of
from orebody.readers.options import Names, Options
from orebody.readers.room import Room, TooLarge
from orebody.runtime.resources import Resources

if TYPE_CHECKING:
    from orebody.data.stored_table import StoredTable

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
) -> "Table | StoredTable":
    """Read a table with numbers, true and false, dates and text as they are.

    The source is a path, a pattern or a list of paths, "-" or an open file, a frame, anything
    that gives an Arrow stream, a dict of columns, a list of rows, or a dense or sparse matrix.
    Columns in memory keep their types; those of a text file have theirs worked out.

    Args:
        categorical: Columns that hold labels even if they look like numbers, by name or position.
        types: The kind to read each of these columns as, as a tree does for new data.

    The other options are those of `read_baskets`. The result's `.reading` says how the source
    was read. A table that does not fit `memory`, or that an `executor` read, is a `StoredTable`.

    >>> read_table({"age": [23, 17], "car": ["family", "sports"]}).kinds
    ('integer', 'category')
    """
    picks = dict(columns=columns, ignore=ignore, where=where, missing=missing)  # noqa: C408
    form = dict(sep=sep, header=header, skip=skip, encoding=encoding, sheet=sheet)  # noqa: C408
    if all(value is None for value in (*picks.values(), *form.values())):
        if isinstance(source, Columns) and categorical is None and names is None:
            return cast("Table | StoredTable", source)
        if _is_plain_matrix(source):
            given = None if names is None else Options.checked(names=names).names
            return table_from_matrix(source, _MATRIX_READING, _chosen(categorical), given)
    if isinstance(source, Columns):
        raise InputError("This table has been read already. Pass the options to that first call.")
    for kind in set((types or {}).values()):
        check_choice("A kind in types", kind, get_args(Kind))
    labelled = _chosen(categorical) or []
    options = Options.checked(
        **picks, **form, names=names, decimal=decimal, dates=dates, types=types,
        categorical=[name for name in labelled if isinstance(name, str)],
    )  # fmt: skip
    positions = [int(which) for which in labelled if not isinstance(which, str)]
    resources = Resources(threads, memory, scratch=scratch, executor=executor, progress=progress)
    return _read(source, options, positions, resources)


def _chosen(columns: Names | None) -> list[str | int] | None:
    if columns is None:
        return None
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    return list(columns) if several else [columns]  # type: ignore[arg-type, list-item]


def _is_plain_matrix(source: Any) -> bool:
    """Whether a source is a dense or sparse matrix of numbers, which needs no reading."""
    is_matrix = hasattr(source, "tocsc") or hasattr(source, "__array_interface__")
    return is_matrix and getattr(getattr(source, "dtype", None), "kind", "O") in "biuf"


def _read(
    source: Any, options: Options, positions: Sequence[int], resources: Resources
) -> "Table | StoredTable":
    from orebody.readers.opening import Source
    from orebody.readers.tabling import table_in_pieces, whole_table

    with Room(resources) as room:
        opened = Source(source, files_of(source), options, room, baskets=False)
        with suppress(TooLarge), closing(opened.sheets()) as sheets:
            return whole_table(opened, sheets, positions)
        return table_in_pieces(opened, positions)
