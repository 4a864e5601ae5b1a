"""JSON Lines: a record or a list on each line. One JSON array of them is read too."""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading, quoted
from orebody.readers import limits
from orebody.readers.fields import Field, Words
from orebody.readers.files import File
from orebody.readers.formats.typed_sheet import TypedSheet
from orebody.readers.objects import cells_from_objects
from orebody.readers.options import Options
from orebody.readers.text.scan import Span, line_blocks
from orebody.runtime.resources import Resources

_PYTHON_BYTES = 6
"""About the least that Python's objects take for each byte of JSON."""

# Numbers stay as they were typed, so that a long id loses no digit.
_decoder = partial(json.JSONDecoder, parse_int=str, parse_float=str, parse_constant=str)
_decode = _decoder().decode
_decode_slowly = _decoder(object_hook=lambda record: record).decode
"""It comes back to Python after each record, so Ctrl-C is heard however long the text is."""


class Shape(NamedTuple):
    """What the whole of a file shows, and a piece of it may not.

    `first` is its first row, `names` are its columns, and `lists` those that hold any list.
    """

    first: Any
    names: list[Any]
    lists: Collection[Any]


def open_json(
    file: File,
    options: Options,
    resources: Resources,
    as_baskets: bool,
    span: Span | None = None,
    shape: Shape | None = None,
) -> TypedSheet:
    """A file's rows, or those of a span of a file that has this shape."""
    rows, names, reading = _records(file, options, resources, as_baskets, span, shape)
    if not rows and span is None:
        raise InputError(f"{file.name} is empty.")
    names, places = shape.names if shape else names, reading.places
    limits.check_memory(f"Reading {file.name}", 4 * len(rows) * len(names))

    @cache
    def fetch(position: int) -> Field:
        values = [row.get(names[position]) for row in rows]
        if not (names[position] in shape.lists if shape else list in map(type, values)):
            return Words.of(map(_as_text, values))
        lists = [value if isinstance(value, list) else [value] for value in values]
        for index, members in enumerate(lists):
            if not {list, dict}.isdisjoint(map(type, members)):
                raise InputError(
                    f"{places.name(index).capitalize()} of {file.name} has lists or records "
                    f"inside the list {quoted(names[position])}, where items should be."
                )
        return cells_from_objects([list(map(_as_text, members)) for members in lists], resources)

    labels = [name if isinstance(name, str) else None for name in names]
    return TypedSheet(labels, len(rows), fetch, reading, options)


def first_row(file: File, resources: Resources) -> Any:
    """The first row of JSON Lines."""
    for first_line, lines in line_blocks(file, resources):
        for number, line in enumerate(lines, first_line):
            if line.strip():
                return _parse(line, file, number)
    raise InputError(f"{file.name} is empty.")


def shape_of(
    file: File, options: Options, resources: Resources, as_baskets: bool, span: Span, first: Any
) -> tuple[Shape, int]:
    """What a span shows of its file's shape, and its number of rows."""
    rows, names, _ = _records(file, options, resources, as_baskets, span, Shape(first, [], ()))
    lists = {name for row in rows for name, value in row.items() if type(value) is list}
    return Shape(first, names, lists), len(rows)


def _records(
    file: File,
    options: Options,
    resources: Resources,
    as_baskets: bool,
    span: Span | None,
    shape: Shape | None,
) -> tuple[list[dict[Any, Any]], list[Any], Reading]:
    """Each row as a flat record, and the names in them."""
    options.refuse(["sep", "header", "skip", "sheet"], "JSON")
    size = span.end - span.begin if span else len(file.content)
    limits.check_memory(f"Reading {file.name}", _PYTHON_BYTES * size)
    rows, places = _rows(file, resources, span)
    reading = Reading(
        file.name, "", "JSON Lines" if places.unit == "line" else "JSON", places=places
    )
    first: Any = shape.first if shape else next(iter(rows), {})
    for index, row in enumerate(rows):
        if type(row) is not type(first) or not isinstance(row, dict | list):
            raise InputError(
                f"{places.name(index).capitalize()} of {file.name} holds {quoted(row)}. "
                "The rows must be all records or all lists."
            )
    if isinstance(first, dict):
        rows = [_flat(row) if dict in map(type, row.values()) else row for row in rows]
        return rows, list(dict.fromkeys(chain.from_iterable(rows))), reading
    if as_baskets and options.layout in (None, "lines") and not options.named_columns:
        return [{"items": row} for row in rows], ["items"], reading
    _check_widths(rows, first, reading)
    return [dict(enumerate(row)) for row in rows], list(range(len(first))) if rows else [], reading


def _as_text(value: str | bool | None) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(value).lower()


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record with the records inside it spread out, under names such as "shop.city"."""
    flat, waiting = {}, [("", record)]
    for prefix, inner in waiting:
        for name, value in inner.items():
            if isinstance(value, dict):
                waiting.append((f"{prefix}{name}.", value))
            else:
                flat[prefix + name] = value
    return flat


def _check_widths(rows: list[Any], first: Any, reading: Reading) -> None:
    for index, row in enumerate(rows):
        if len(row) != len(first):
            raise InputError(
                f"{reading.places.name(index).capitalize()} of {reading.source} has {len(row)} "
                f"values, where the first has {len(first)}."
            )


def _rows(file: File, resources: Resources, span: Span | None) -> tuple[list[Any], Places]:
    if is_one_array(file):
        return _parse(file.decode(), file, 1), Places("record")
    rows, numbers = [], list[int]()
    for first_line, lines in line_blocks(file, resources, span):
        filled = {at: line for at, line in enumerate(lines, first_line) if line.strip()}
        rows += _parse_lines(filled, file)
        numbers += filled
    return rows, Places("line", np.array(numbers, np.int64))


def is_one_array(file: File) -> bool:
    top = b"".join(bytes(file.content[:1000]).split())
    return top.startswith((b"[{", b"[["))


def _parse_lines(lines: dict[int, str], file: File) -> list[Any]:
    """Lines are parsed together, which shares their keys. One by one, they say which is broken."""
    with suppress(ValueError, RecursionError):
        rows: list[Any] = _decode("[" + ",".join(lines.values()) + "]")
        if len(rows) == len(lines):
            return rows
    return [_parse(line, file, number) for number, line in lines.items()]


def _parse(text: str, file: File, first_line: int) -> Any:
    try:
        return _decode_slowly(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {first_line + error.lineno - 1} of {file.name} is not valid JSON: "
            f"{error.msg} at character {error.colno}."
        ) from None
    except RecursionError:
        raise InputError(f"Line {first_line} of {file.name} is nested too deeply.") from None
