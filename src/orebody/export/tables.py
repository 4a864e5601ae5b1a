"""Results as lines that fit a terminal."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from orebody.data.baskets import Label
from orebody.data.widths import NARROWEST, WIDTH, width_of, wrapped
from orebody.export.labels import set_member

_BRANCH = re.compile(r"((?:\|  )*)(.*)")
_LEVEL = "|  "
_NUMBERS = {"count": "{:,}", "support": "{:.2%}", "confidence": "{:.1%}", "lift": "{:.2f}"}
_SETS = ("items", "antecedent", "consequent")


def _set(labels: tuple[Label, ...]) -> str:
    return "{" + ", ".join(map(set_member, labels)) + "}"


def _number(name: str, value: float) -> str:
    return "-" if math.isnan(value) else _NUMBERS[name].format(value)


def _rows(records: Iterable[Any]) -> Iterator[list[str]]:
    """Each record's numbers and its text, after a header if there are any."""
    names: list[str] = []
    for record in records:
        if not names:
            names = [name for name in _NUMBERS if name in record._fields]
            yield [*names, type(record).__name__.lower()]
        sets = (_set(getattr(record, name)) for name in _SETS if name in record._fields)
        yield [*(_number(name, getattr(record, name)) for name in names), " => ".join(sets)]


def text_table(records: Iterable[Any], n_baskets: int, width: int = WIDTH) -> Iterator[str]:
    """Lines with the numbers first, so that long labels can wrap."""
    widths = max(len(f"{n_baskets:,}"), 5), 7, 10, 6
    for *cells, text in _rows(records):
        start = "".join(f"{cell:>{room}}  " for cell, room in zip(cells, widths, strict=False))
        yield from wrapped(text, width, start, " " * (len(start) + 2))


def tree_lines(lines: Iterable[str], width: int = WIDTH) -> Iterator[str]:
    """A tree's text, wrapped inside its bars. Where they leave no room, a number gives the depth.

    >>> print(*tree_lines(["|  age >= 27.5 or missing -> high  (3 rows)"], 32), sep="\\n")
    |  age >= 27.5 or missing ->
    |      high  (3 rows)
    """
    deepest = max(width - 2 * NARROWEST, 12) // len(_LEVEL)
    for line in lines:
        bars, text = _BRANCH.findall(line)[0]
        depth = len(bars) // len(_LEVEL)
        if depth > deepest:
            bars = _LEVEL * deepest
            text = text if re.match(r"\[\d+\] ", text) else f"[{depth + 1}] {text}"
        yield from wrapped(text, width, bars, bars + "    ")


def stats_table(stats: dict[str, Any], width: int = WIDTH) -> Iterator[str]:
    """A line for each figure of a run, and a table for each list of them."""
    for name, value in stats.items():
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield f"{name.replace('_', ' ')}:"
            yield from _figures_table(value, width)
        else:
            yield from wrapped(f"{name.replace('_', ' ')}: {_figure(value)}", width)


def _figure(value: Any) -> str:
    return f"{value:,}" if type(value) is int else "" if value is None else str(value)


def _figures_table(rows: list[dict[str, Any]], width: int) -> Iterator[str]:
    """Columns that would not fit go to a further table, which repeats the first column."""
    tables: list[list[list[str]]] = [[]]
    for key in dict.fromkeys(key for row in rows for key in row):
        cells = [key.replace("_", " "), *(_figure(row.get(key)) for row in rows)]
        room = max(map(width_of, cells)) + 2
        if len(tables[-1]) > 1 and sum(len(column[0]) for column in tables[-1]) + room > width:
            tables.append(tables[0][:1])
        tables[-1].append([cell.rjust(room) for cell in cells])
    for table in tables:
        yield from map("".join, zip(*table, strict=True))
