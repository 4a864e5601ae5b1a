"""`read_baskets`: from any source to `Baskets`."""

import os
from collections.abc import Iterable, Mapping, Sized
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from orebody.data.baskets import Baskets, Label
from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.readers import matrices
from orebody.readers.assemble import assemble
from orebody.readers.cells import Cells
from orebody.readers.files import FileSource, files_of
from orebody.readers.objects import runs_of_cells
from orebody.readers.options import Names, Options
from orebody.readers.room import Room, TooLarge
from orebody.runtime.resources import Resources

_CELL_BYTES = 32
"""The budget that an iterator needs for each cell that is held."""

_NOT_OPTIONS = {"source", "like", "keep_ids", *Resources().keywords()}
_NO_OPTIONS = Options()
_LIST_READING = Reading("the lists", "lines")
_MATRIX_READING = Reading("the matrix", "onehot")
_LIST_OPTIONS = {"layout", "missing"}
_MATRIX_OPTIONS = {"layout", "names", "columns", "ignore"}


def read_baskets(
    source: Any,
    *,
    layout: str | None = None,
    basket: Names | None = None,
    item: Names | None = None,
    item_sep: str | None = None,
    stop_words: Iterable[str] | str | os.PathLike[str] | None = None,
    bins: int | None = None,
    like: Iterable[Label] = (),
    categorical: Names | None = None,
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
    keep_ids: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Baskets:
    """Read baskets as they are kept. What the source leaves no doubt about is worked out.

    The source is a path, a pattern or a list of paths, "-" or an open file, an iterable of
    iterables, a frame, anything that gives an Arrow stream, a dict of columns, or a dense or
    sparse matrix. The result's `.reading` says how it was read.

    Args:
        layout: "lines" (a row lists a basket's items), "long" (a row has one item or a list of
            them), "onehot" (a column for each item), "table" (items such as `column=value`) or
            "text" (a document's words).
        basket: The column or columns that identify a basket. Rows with the same id are joined.
        item: The column that holds the items, or the text.
        item_sep: What parts the items inside one cell.
        stop_words: Words to leave out of text, or the path of a file of them.
        bins: How many ranges a table's numbers are cut into; 4 by default.
        like: Earlier items, such as `rules.items`. A table's numbers go in the ranges they name.
        categorical: Columns of a table whose numbers are labels, and are not cut.
        columns: The only columns to use.
        ignore: Columns to leave out.
        names: Names for the columns. Without these or a header, they are column1, column2, ...
        where: A SQL condition that a row must meet, such as "Quantity > 0".
        missing: More marks of a missing value. Among items, the labels to leave out.
        sep: What separates the cells of a text file.
        header: Whether the first row names the columns.
        skip: How many lines stand above the header or the data.
        encoding: A text file's encoding, if it is not UTF-8.
        sheet: A workbook's sheet, by name or counted from 1.
        decimal: The decimal mark, "." or ",".
        dates: "dmy" or "mdy", for dates such as 01/02/2024.
        keep_ids: Keep the ids that `basket` names, so that recommendations can go by them.
        memory: The most that reading may take, such as "512MB". Baskets that would not leave
            room for mining them are kept on disk.
        scratch: The folder for that.
        executor: A Dask `Client` or any `Executor`, whose workers read files into that folder.

    Raises:
        InputError: If the source is broken, or could be read in two ways.
        LimitError: If it is past one of the limits in docs/reading.md.

    >>> read_baskets([["tea", "milk", "tea"], ["jam"]]).items
    ('jam', 'milk', 'tea')
    """
    given = {name: value for name, value in locals().items() if value is not None}
    given = {name: value for name, value in given.items() if name not in _NOT_OPTIONS}
    if isinstance(source, Baskets):
        if given:
            raise InputError("These baskets have been read already. Pass the options to that call.")
        if source.reading.layout == "table":
            from orebody.readers.layouts.ranges import check_cut_like

            check_cut_like(source, like)
        return source
    options = Options.checked(**given) if given else _NO_OPTIONS
    resources = Resources(threads, memory, scratch=scratch, executor=executor, progress=progress)
    files = None if _are_documents(source, options) else files_of(source)
    if not files:
        may_be_matrix = given.keys() <= _MATRIX_OPTIONS and layout in (None, "onehot")
        if may_be_matrix and (flags := matrices.onehot_cells(source, options)):
            return assemble(flags, _MATRIX_READING)
        source, is_lists = _peek(source)
        if is_lists and given.keys() <= _LIST_OPTIONS and options.layout in (None, "lines"):
            return _from_lists(source, options, resources)
    options = replace(options, like=tuple(map(str, like)))
    baskets = _from_sheets(source, files, options, resources, keep_ids)
    if isinstance(source, Mapping) and not given and baskets.reading.layout == "lines":
        raise InputError(
            "The dict's values could be baskets or columns. If each is a basket, pass "
            'list(its.values()); if a basket runs across them, pass `layout="lines"`.'
        )
    return baskets


def _are_documents(source: Any, options: Options) -> bool:
    """Whether a list of strings is text to mine, and not the names of files."""
    if options.layout != "text" or not isinstance(source, list | tuple):
        return False
    is_file = os.path.isfile  # Unlike Path's, it takes a name that is too long as no file.
    return not all(isinstance(entry, os.PathLike) or is_file(str(entry)) for entry in source)


def _peek(source: Any) -> tuple[Any, bool]:
    """The source, none of it lost, and whether it holds baskets rather than columns or records."""
    if isinstance(source, np.ndarray):
        return source, source.dtype.names is None
    if isinstance(source, Mapping) and {*map(type, source.values())} in ({set}, {frozenset}):
        return list(source.values()), True  # A set has no order, so it is no column.
    if (
        hasattr(type(source), "columns")
        or isinstance(source, Mapping | bytes)
        or matrices.is_sparse(source)
    ):
        return source, False
    if not isinstance(source, Iterable):
        return source, False
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        is_objects = str(getattr(source, "dtype", "")) == "object"
        if not is_objects or all(isinstance(entry, str) for entry in islice(source, 1)):
            return source, False
    rest = iter(source)
    top = list(islice(rest, 1))
    whole = chain(top, rest) if rest is source else source
    return whole, not (top and isinstance(top[0], Mapping))


def _from_lists(source: Iterable[Any], options: Options, resources: Resources) -> Baskets:
    """What is in memory already stays there. An iterator's baskets may go to disk."""
    with Room(resources) as room:
        is_held = isinstance(source, Sized)
        runs = runs_of_cells(source, resources, lambda n: is_held or room.holds(_CELL_BYTES * n))
        with closing(runs):
            cells, is_last = next(runs)
            _refuse_onehot_lists(cells, options)
            if is_last:
                return assemble(cells, _LIST_READING, options.missing)
            from orebody.readers.stored.shards import baskets_of_runs

            every = chain(iter([cells]), map(itemgetter(0), runs))
            del cells
            return baskets_of_runs(every, _LIST_READING, options.missing, room)


def _refuse_onehot_lists(cells: Cells, options: Options) -> None:
    if options.layout or cells.labels != range(2):
        return
    sizes = np.diff(cells.starts)
    if len(sizes) > 1 and sizes.min() == sizes.max() > 2:
        raise InputError(
            "The lists are all of one length and hold only 0 and 1. If each position is an item, "
            'pass `layout="onehot"`; if 0 and 1 are the items, pass `layout="lines"`.'
        )


def _from_sheets(
    source: Any,
    files: list[FileSource] | None,
    options: Options,
    resources: Resources,
    keep_ids: bool,
) -> Baskets:
    from orebody.readers.layouts.build import baskets_of
    from orebody.readers.opening import Source

    with Room(resources) as room:
        opened = Source(source, files, options, room, baskets=True)
        with suppress(TooLarge), closing(opened.sheets()) as sheets:
            return baskets_of(sheets, options, resources, keep_ids)
        from orebody.readers.stored.baskets import baskets_in_pieces
        from orebody.readers.stored.gathering import in_pieces

        return in_pieces(opened, partial(baskets_in_pieces, keep_ids=keep_ids))
