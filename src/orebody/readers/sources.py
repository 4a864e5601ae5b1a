"""Opening a source in its format, and reading the same columns from all of its files."""

import re
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any

from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.readers.files import File, FileSource, load
from orebody.readers.formats import arff, spmf
from orebody.readers.formats.delimited import TABLE_SUFFIXES, open_delimited
from orebody.readers.frame import Frame, Sheet, concatenate
from orebody.readers.heading import Heading
from orebody.readers.names import chosen_columns, find_columns, match_columns
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_BEGINS = re.compile(rb'\s*(?:\[\s*)?(?:\{\s*"[^\r\n]*"\s*:|\[\s*"[^\r\n]*"\s*\])')
_FEW_FILES = 3
_TOP_BYTES = 100_000
_STRING = re.compile(r"'[^']*'")
_NAME = re.compile(r'"((?:[^"]|"")*)"|(\w+)')


def open_sheets(
    source: Any,
    files: list[FileSource] | None,
    options: Options,
    resources: Resources,
    baskets: bool,
) -> Generator[Sheet, None, None]:
    """The sheet of each file, opened as it is reached, or the one of data in memory."""
    if files and len(files) > _FEW_FILES:
        quiet = Resources(resources.threads, progress=False)
        with Job(resources, f"Reading {len(files):,} files", len(files)) as job:
            for file in files:
                yield _open_file(file, options, quiet, baskets)
                job.advance(1)
    elif files:
        yield from (_open_file(file, options, resources, baskets) for file in files)
    else:
        from orebody.readers.formats.memory import open_memory

        yield open_memory(source, options, baskets)


def _open_file(source: FileSource, options: Options, resources: Resources, baskets: bool) -> Sheet:
    """A file's sheet. Its content tells its format; its suffix only settles what that cannot."""
    file = load(source, resources)
    if file.content[:4] == b"PAR1" and (file.content[-4:] == b"PAR1" or file.suffix == ".parquet"):
        from orebody.readers.formats.parquet import open_parquet

        return open_parquet(file, options)
    if file.content[:4] in _WORKBOOK_MARKS:
        from orebody.readers.formats.excel import open_workbook

        return open_workbook(file, options, resources)
    options.refuse(["sheet"], f"{file.name}, which is no workbook")
    return _open_text(file.as_utf8(options.encoding), options, resources, baskets)


def _open_text(file: File, options: Options, resources: Resources, baskets: bool) -> Sheet:
    top, is_table = bytes(file.content[:_TOP_BYTES]), file.suffix in TABLE_SUFFIXES
    if file.suffix == ".arff" or arff.BEGINS.match(top):
        return arff.open_arff(file, options, resources)
    if file.suffix in _JSON_SUFFIXES or (not is_table and _JSON_BEGINS.match(top[:2000])):
        from orebody.readers.formats.json_lines import open_json

        return open_json(file, options, resources, baskets)
    if options.layout == "text" and not (is_table or options.named_columns or options.sep):
        from orebody.readers.formats.documents import open_documents

        return open_documents(file, options, resources)
    if baskets and spmf.is_spmf(file, options):
        return spmf.open_spmf(file, options, resources)
    return open_delimited(file, options, resources, baskets)


def condition_columns(condition: str | None, names: Sequence[str]) -> list[str]:
    """The columns that `where=` may speak of."""
    found = _NAME.findall(_STRING.sub("", condition or ""))
    words = [word or name.replace('""', '"') for name, word in found]
    return list(dict.fromkeys(match_columns(words, names).values()))


def read_all(
    first: Sheet,
    heading: Heading,
    others: Iterable[Sheet],
    wanted: Sequence[str],
    options: Options,
    as_labels: bool = False,
    every_column: bool = True,
) -> Frame:
    """Some columns of the first sheet and of the others, less the rows that `where=` leaves out.

    If `every_column` is meant, a later file may not have more of them.
    """
    needed = list(dict.fromkeys([*wanted, *condition_columns(options.where, heading.names)]))
    parts = [first.frame(heading, needed, as_labels)]
    for sheet in others:
        own, source = sheet.heading(), sheet.reading.source
        known = set(match_columns(heading.names, own.names).values())
        for name in chosen_columns(own.names, options, source) if every_column else ():
            if name not in known:
                raise InputError(
                    f"{source} has a column {quoted(name)} that the first file lacks. "
                    "Name the columns to use with `columns=`."
                )
        spellings = [find_columns([name], own.names, source)[0] for name in needed]
        part = sheet.frame(own, spellings, as_labels)
        columns = {name: part.columns[own] for name, own in zip(needed, spellings, strict=True)}
        parts.append(replace(part, columns=columns))
    return joined(parts, options.where, heading.names)


def joined(parts: Sequence[Frame], condition: str | None, known: Sequence[str]) -> Frame:
    """The rows of all the files that meet `where=`."""
    frame = concatenate(parts)
    if frame.reading.format and not frame.reading.rows:
        raise InputError(f"{frame.reading.source} has no rows of data.")
    if condition is None:
        return frame
    from orebody.readers.where import meets

    names = condition_columns(condition, list(frame.columns))
    return frame.without(~meets(frame, names, condition, known), "that `where=` does not keep")


def labelled_columns(sheet: Sheet, names: Sequence[str], options: Options) -> set[str]:
    """The columns that hold labels, by the user's word or the format's."""
    named = find_columns(options.categorical or (), names, sheet.reading.source)
    return {*named, *(names[position] for position in sheet.labelled)}
