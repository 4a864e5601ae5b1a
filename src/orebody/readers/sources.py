"""Reading the same columns from all of a source's files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from orebody.data.errors import InputError
from orebody.data.reading import Reading, quoted
from orebody.readers.frame import Frame, Sheet, concatenate
from orebody.readers.heading import Heading
from orebody.readers.names import chosen_columns, find_columns, match_columns
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

UNMET = "that `where=` does not keep"

_STRING = re.compile(r"'[^']*'")
_NAME = re.compile(r'"((?:[^"]|"")*)"|(\w+)')


def without_strings(condition: str) -> str:
    return _STRING.sub("", condition)


def condition_columns(condition: str | None, names: Sequence[str]) -> list[str]:
    """The columns that `where=` may speak of."""
    found = _NAME.findall(without_strings(condition or ""))
    words = [word or name.replace('""', '"') for name, word in found]
    return list(dict.fromkeys(match_columns(words, names).values()))


def needed_columns(wanted: Sequence[str], heading: Heading, options: Options) -> list[str]:
    return list(dict.fromkeys([*wanted, *condition_columns(options.where, heading.names)]))


def spellings(
    needed: Sequence[str],
    first: Heading,
    own: Heading,
    source: str,
    options: Options,
    every_column: bool,
) -> dict[str, str]:
    """What a later file calls some columns. If `every_column` is meant, it may not have more."""
    known = set(match_columns(first.names, own.names).values())
    for name in chosen_columns(own.names, options, source) if every_column else ():
        if name not in known:
            raise InputError(
                f"{source} has a column {quoted(name)} that the first file lacks. "
                "Name the columns to use with `columns=`."
            )
    return {name: find_columns([name], own.names, source)[0] for name in needed}


def read_all(
    first: Sheet,
    heading: Heading,
    others: Iterable[Sheet],
    wanted: Sequence[str],
    options: Options,
    resources: Resources,
    as_labels: bool = False,
    every_column: bool = True,
) -> Frame:
    """Some columns of the first sheet and of the others, less the rows that `where=` leaves out."""
    needed = needed_columns(wanted, heading, options)
    parts = [first.frame(heading, needed, as_labels)]
    for sheet in others:
        own = sheet.heading()
        names = spellings(needed, heading, own, sheet.reading.source, options, every_column)
        part = sheet.frame(own, list(names.values()), as_labels)
        columns = {name: part.columns[spelling] for name, spelling in names.items()}
        parts.append(replace(part, columns=columns))
    return joined(parts, options.where, heading.names, resources)


def joined(
    parts: Sequence[Frame], condition: str | None, known: Sequence[str], resources: Resources
) -> Frame:
    """The rows of all the files that meet `where=`."""

    def join() -> Frame:
        frame = concatenate(parts)
        require_rows(frame.reading)
        return frame if condition is None else meeting(frame, condition, known)

    if len(parts) == 1 and condition is None:
        return join()
    with Job(resources, "Gathering rows") as job:
        return job.run(join, steps=sum(part.steps for part in parts))


def require_rows(reading: Reading) -> None:
    if reading.format and not reading.rows:
        raise InputError(f"{reading.source} has no rows of data.")


def meeting(frame: Frame, condition: str, known: Sequence[str]) -> Frame:
    from orebody.readers.where import meets

    names = condition_columns(condition, list(frame.columns))
    return frame.without(~meets(frame, names, condition, known), UNMET)


def labelled_columns(sheet: Sheet, names: Sequence[str], options: Options) -> set[str]:
    """The columns that hold labels, by the user's word or the format's."""
    named = find_columns(options.categorical or (), names, sheet.reading.source)
    return {*named, *(names[position] for position in sheet.labelled)}
