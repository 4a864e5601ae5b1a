"""JSON Lines: a record or a list on each line. One JSON array of them is read too."""

import json
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading, quoted
from orebody.readers import limits
from orebody.readers.fields import Field, Words
from orebody.readers.files import File
from orebody.readers.formats.memory import TypedSheet
from orebody.readers.objects import cells_from_objects
from orebody.readers.options import Options
from orebody.readers.text.scan import line_blocks
from orebody.runtime.resources import Resources

_PYTHON_BYTES = 6
"""About the least that Python's objects take for each byte of JSON."""

# Numbers stay as they were typed, so that a long id loses no digit.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode


def open_json(file: File, options: Options, resources: Resources, as_baskets: bool) -> TypedSheet:
    options.refuse(["sep", "header", "skip", "sheet"], "JSON")
    limits.check_memory(f"Reading {file.name}", _PYTHON_BYTES * len(file.content))
    rows, places = _rows(file, resources)
    if not rows:
        raise InputError(f"{file.name} is empty.")
    reading = Reading(
        file.name, "", "JSON Lines" if places.unit == "line" else "JSON", places=places
    )
    for index, row in enumerate(rows):
        if type(row) is not type(rows[0]) or not isinstance(row, dict | list):
            raise InputError(
                f"{places.name(index).capitalize()} of {file.name} holds {quoted(row)}. "
                "The rows must be all records or all lists."
            )
    if isinstance(rows[0], dict):
        rows = [_flat(row) if dict in map(type, row.values()) else row for row in rows]
        names: list[Any] = list(dict.fromkeys(chain.from_iterable(rows)))
    elif as_baskets and options.layout in (None, "lines") and not options.named_columns:
        rows, names = [{"items": row} for row in rows], ["items"]
    else:
        _check_widths(rows, reading)
        rows, names = [dict(enumerate(row)) for row in rows], list(range(len(rows[0])))
    limits.check_memory(f"Reading {file.name}", 4 * len(rows) * len(names))

    @cache
    def fetch(position: int) -> Field:
        values = [row.get(names[position]) for row in rows]
        if list not in map(type, values):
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


def _check_widths(rows: list[Any], reading: Reading) -> None:
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{reading.places.name(index).capitalize()} of {reading.source} has {len(row)} "
                f"values, where the first has {len(rows[0])}."
            )


def _rows(file: File, resources: Resources) -> tuple[list[Any], Places]:
    if _is_one_array(file):
        return _parse(file.decode(), file, 1), Places("record")
    rows, numbers = [], list[int]()
    for first_line, lines in line_blocks(file, resources):
        filled = {at: line for at, line in enumerate(lines, first_line) if line.strip()}
        rows += _parse_lines(filled, file)
        numbers += filled
    return rows, Places("line", np.array(numbers, np.int64))


def _is_one_array(file: File) -> bool:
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
        return _decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {first_line + error.lineno - 1} of {file.name} is not valid JSON: "
            f"{error.msg} at character {error.colno}."
        ) from None
    except RecursionError:
        raise InputError(f"Line {first_line} of {file.name} is nested too deeply.") from None
