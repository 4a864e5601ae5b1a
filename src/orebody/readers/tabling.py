"""From a source's sheets to a table, in memory or on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.data.table import Column, Columns, Table
from orebody.data.text import counted
from orebody.readers import sources
from orebody.readers.asked import Asked, with_integer_labels
from orebody.readers.columns import table_from_columns
from orebody.readers.fields import Words
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, wanted_columns
from orebody.readers.names import default_name
from orebody.readers.opening import Source
from orebody.readers.options import Options
from orebody.runtime.job import Job

if TYPE_CHECKING:
    from orebody.data.stored_table import StoredTable

_MANY_ROWS = 200_000


def whole_table(source: Source, sheets: Iterator[Sheet], positions: Sequence[int]) -> Table:
    """The table of a source's sheets. The columns at the `positions` hold labels."""
    first, options, resources = next(sheets), source.options, source.room.resources
    heading, wanted, asked = _chosen(first, options, positions)
    if isinstance(first, TextSheet) and source.is_one_file:
        first = first.with_numbers(asked.numeric(wanted))
    frame = sources.read_all(first, heading, sheets, wanted, options, resources)

    def read(name: str) -> tuple[Column, list[str]]:
        job.count(1)
        column, notes = asked.read(frame, name)
        if name in asked.labelled and isinstance(frame.columns[name], Words):
            column = with_integer_labels(column)
        return column, notes

    with Job(resources, "Reading values", len(wanted)) as job:
        # Sorting many labels takes long enough that this thread must be free to hear Ctrl-C.
        steps = 2 * frame.n_rows if frame.n_rows < _MANY_ROWS else None
        found = job.map(read, wanted, steps=steps)
    columns = {name: column for name, (column, _) in zip(wanted, found, strict=True)}
    table = table_from_columns(columns, frame.n_rows, frame.reading)
    notes = [note for _, own in found for note in own]
    reading = _described(table, frame.reading.noting(*notes), heading, options)
    return table_from_columns(
        {name: columns[name] for name in reading.columns}, len(table), reading
    )


def table_in_pieces(source: Source, positions: Sequence[int]) -> "StoredTable":
    """The same table, in shards."""
    from orebody.readers.stored.gathering import Gatherer, apply_where, in_pieces
    from orebody.readers.stored.table import stored_table

    def read(gatherer: Gatherer) -> "StoredTable":
        options, scratch = source.options, source.room.kept
        heading, wanted, asked = _chosen(gatherer.first, options, positions)
        pieces = gatherer.columns(heading, wanted, as_labels=False, every_column=True)
        apply_where(pieces, options.where, heading.names)
        table, notes = stored_table(pieces, wanted, asked, scratch.path, scratch)
        reading = _described(table, table.reading.noting(*notes), heading, options)
        return replace(table.only(list(map(table.position, reading.columns))), reading=reading)

    return in_pieces(source, read)


def _chosen(
    sheet: Sheet, options: Options, positions: Sequence[int]
) -> tuple[Heading, list[str], Asked]:
    """A first sheet's heading, the columns that are wanted, and how to read them."""
    heading = sheet.heading()
    if not heading.names:
        raise InputError(f"There are no columns in {sheet.reading.source}.")
    wanted = wanted_columns(heading, options, sheet.reading.source)
    labelled = sources.labelled_columns(sheet, heading.names, options)
    for position in positions:
        if not 0 <= position < len(heading.names):
            raise InputError(f"`categorical=` names position {position}, where there is no column.")
        labelled.add(heading.names[position])
    return heading, wanted, Asked.of(options.types, wanted, labelled)


def _described(table: Columns, reading: Reading, heading: Heading, options: Options) -> Reading:
    """A reading that says what was found. A file's padding is not among its columns."""
    names = table.columns
    if reading.format and len(table):
        unnamed = {default_name(position) for position in range(len(heading.names))}
        unasked = unnamed.intersection(names).difference(options.named_columns)
        if padding := {n for n in unasked if table.n_missing(table.position(n)) == len(table)}:
            names = tuple(name for name in names if name not in padding)
            note = f"Left out {counted(len(padding), 'column')} with no name and no values."
            reading = reading.noting(note)
    found = f"Found {counted(len(table), 'row')} of {counted(len(names), 'column')}."
    return replace(reading, layout="table", columns=names, found=found)
