"""Itemsets and rules as tables for people: in a terminal, or in a notebook."""

import html
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from orebody.data.baskets import Label
from orebody.export.labels import set_member

WIDTH = 80

_NUMBERS = {"count": "{:,}", "support": "{:.2%}", "confidence": "{:.1%}", "lift": "{:.2f}"}
_SETS = ("items", "antecedent", "consequent")


def _set(labels: tuple[Label, ...]) -> str:
    return "{" + ", ".join(map(set_member, labels)) + "}"


def _rows(records: Iterable[Any]) -> Iterator[list[str]]:
    """Each record's numbers and its text, after a header if there are any."""
    names: list[str] = []
    for record in records:
        if not names:
            names = [name for name in _NUMBERS if name in record._fields]
            yield [*names, type(record).__name__.lower()]
        sets = (_set(getattr(record, name)) for name in _SETS if name in record._fields)
        yield [*(_NUMBERS[name].format(getattr(record, name)) for name in names), " => ".join(sets)]


def text_table(records: Iterable[Any], n_baskets: int, width: int = WIDTH) -> Iterator[str]:
    """Lines with the numbers first, so that long labels can wrap."""
    widths = max(len(f"{n_baskets:,}"), 5), 7, 10, 6
    for *cells, text in _rows(records):
        start = "".join(f"{cell:>{room}}  " for cell, room in zip(cells, widths, strict=False))
        room = max(width - len(start), 20)
        lines = (
            [text]
            if len(text) <= room
            else textwrap.wrap(text, room, subsequent_indent="  ", break_on_hyphens=False)
        )
        yield start + ("\n" + " " * len(start)).join(lines)


def html_table(records: Iterable[Any], above: Iterable[str], below: Iterable[str]) -> str:
    """A table between paragraphs. All text is escaped."""

    def paragraphs(texts: Iterable[str]) -> str:
        return "".join(f"<p>{html.escape(text)}</p>" for text in texts)

    def row(cells: list[str], tag: str) -> str:
        *figures, text = map(html.escape, cells)
        start = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
        return f'<tr>{start}<{tag} style="text-align: left">{text}</{tag}></tr>'

    header, *body = list(_rows(records)) or [[]]
    rows = "".join(row(cells, "td") for cells in body)
    table = (
        f"<table><thead>{row(header, 'th')}</thead><tbody>{rows}</tbody></table>" if body else ""
    )
    # The classes keep MathJax from reading a label's dollar signs.
    start = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{start}{paragraphs(above)}{table}{paragraphs(below)}</div>"


def stats_table(stats: dict[str, Any]) -> Iterator[str]:
    """A line for each figure of a run, and a table for each list of them."""

    def shown(value: Any) -> str:
        return f"{value:,}" if type(value) is int else "" if value is None else str(value)

    for name, value in stats.items():
        if not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
            yield f"{name.replace('_', ' ')}: {shown(value)}"
            continue
        keys = dict.fromkeys(key for row in value for key in row)
        columns = [[key.replace("_", " "), *(shown(row.get(key)) for row in value)] for key in keys]
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        yield f"{name.replace('_', ' ')}:"
        yield from ("  " + "  ".join(cells) for cells in zip(*aligned, strict=True))
