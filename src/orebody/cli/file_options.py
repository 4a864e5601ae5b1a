"""The options that say how a command reads its file."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from orebody.cli.options import Options

FileArgument = Annotated[
    str,
    Argument(
        metavar="FILE",
        help='A file, a pattern in quotes such as "sales/*.csv", or - for standard input.',
        show_default=False,
    ),
]

_NAME_LISTS = ("columns", "ignore", "names", "basket", "item", "stop_words", "categorical")


def _text(metavar: str, explanation: str) -> Any:
    return Option(metavar=metavar, help=explanation)


@dataclass
class _ReaderOptions(Options):
    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in super().keywords().items() if value != []}
        for name in _NAME_LISTS:
            if name in given:
                given[name] = [part for names in given[name] for part in _split(names)]
        return given


def _split(names: str) -> list[str]:
    """Names with commas between them. One that holds a comma is written in double quotes.

    >>> _split('id, "Price, net"')
    ['id', 'Price, net']
    """
    rows = csv.reader(names.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row]


@dataclass
class FileOptions(_ReaderOptions):
    columns: Annotated[list[str] | None, _text("A,B", "Use only these columns.")] = None
    ignore: Annotated[list[str] | None, _text("A,B", "Leave these columns out.")] = None
    names: Annotated[list[str] | None, _text("A,B", "Give the columns these names.")] = None
    where: Annotated[
        str | None, _text("SQL", 'Keep the rows that meet a condition, such as "Quantity > 0".')
    ] = None
    missing: Annotated[
        list[str] | None, _text("TEXT", "One more mark of a missing value. May be repeated.")
    ] = None
    sep: Annotated[
        str | None, _text("CHAR", "What separates cells: , ; | tab or space. [default: worked out]")
    ] = None
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Whether a row names the columns. [default: worked out]"
        ),
    ] = None
    skip: Annotated[
        int | None, _text("N", "Lines to pass over at the top. [default: worked out]")
    ] = None
    encoding: Annotated[
        str | None, _text("NAME", "The text's encoding, such as cp1252. [default: utf-8]")
    ] = None
    sheet: Annotated[str | None, _text("NAME", "A workbook's sheet, by name or from 1.")] = None
    decimal: Annotated[
        str | None, _text(".|,", "The decimal mark of numbers. [default: worked out]")
    ] = None
    dates: Annotated[
        str | None, _text("dmy|mdy", "Whether the day or month is first. [default: worked out]")
    ] = None


@dataclass
class BasketOptions(_ReaderOptions):
    layout: Annotated[
        str | None, _text("NAME", "lines, long, onehot, table or text. [default: worked out]")
    ] = None
    basket: Annotated[
        list[str] | None, _text("A,B", "The column or columns that identify a basket.")
    ] = None
    item: Annotated[list[str] | None, _text("COLUMN", "The column that holds the items.")] = None
    item_sep: Annotated[str | None, _text("TEXT", "What separates items inside one cell.")] = None
    stop_words: Annotated[
        list[str] | None, _text("A,B", "Words to leave out of text, or a file of them.")
    ] = None
    bins: Annotated[
        int | None, _text("N", "Ranges to cut a table's numbers into. [default: 4]")
    ] = None


@dataclass
class TableOptions(_ReaderOptions):
    categorical: Annotated[
        list[str] | None, _text("A,B", "Treat these columns as labels, even if they hold numbers.")
    ] = None


def as_arguments(keywords: Mapping[str, Any]) -> list[str]:
    """The command-line arguments that give these keyword arguments.

    >>> as_arguments({"basket": ["shop", "day"], "header": False, "missing": ["-", "x"]})
    ['--basket', 'shop,day', '--no-header', '--missing=-', '--missing', 'x']
    """
    arguments = []
    for name, value in keywords.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        values = value if isinstance(value, list) else [value]
        for text in [_join(values)] if name in _NAME_LISTS else map(str, values):
            arguments += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return arguments


def _join(names: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()
