"""Fitting text to a terminal's columns, of which an East Asian letter or an emoji takes two."""

import re
from collections.abc import Iterator, Sequence

WIDTH = 80
NARROWEST = 20
"""The least room that is left for wrapped text, however narrow the terminal."""

# An option in backticks stays whole, and with the word that introduces it.
_WORD = re.compile(r" *[^ ]+(?: `[^`]*`[^ ]*)?")
_GAP = "  "


def width_of(text: str) -> int:
    """The columns that printable text takes.

    >>> width_of("tea"), width_of("緑茶")
    (3, 4)
    """
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pieces(text: str, width: int) -> list[str]:
    from rich.cells import chop_cells

    return chop_cells(text, width)


def shortened(text: str, width: int) -> str:
    """The text, or as much of it as fits before three dots.

    >>> shortened("green tea", 8), shortened("緑茶と紅茶", 8)
    ('green...', '緑茶...')
    """
    return text if width_of(text) <= width else _pieces(text, width - 3)[0] + "..."


def wrapped(text: str, width: int = WIDTH, first: str = "", later: str = "  ") -> Iterator[str]:
    """Lines that hold all the text, after `first` or `later`. A word is split only if it must be.

    >>> list(wrapped("tea with milk and two lumps of sugar", 24, first="1. ", later="   "))
    ['1. tea with milk and two', '   lumps of sugar']
    """
    room = max(width - max(width_of(first), width_of(later)), NARROWEST)
    if width_of(first + text) <= width:
        yield first + text
        return
    line = ""
    for word in _WORD.findall(text):
        if line and width_of(line + word) > room:
            yield first + line
            first, line, word = later, "", word.lstrip(" ")
        line += word
        if width_of(line) > room:
            *whole, line = _pieces(line, room)
            for piece in whole:
                yield first + piece
                first = later
    yield first + line


def aligned(rows: Sequence[Sequence[str]], sides: str, width: int = WIDTH) -> Iterator[str]:
    """A table's lines, with "<" or ">" for each column. The widest are shortened until it fits.

    >>> print(*aligned([("緑茶", "7"), ("black tea", "120")], "<>"), sep="\\n")
    緑茶         7
    black tea  120
    """
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    most = min(max(widths, default=0), width)
    while most > 5 and sum(min(w, most) + len(_GAP) for w in widths) - len(_GAP) > width:
        most -= 1
    for row in rows:
        cells = []
        for cell, side, room in zip(row, sides, widths, strict=True):
            text = shortened(cell, most)
            padding = " " * (min(room, most) - width_of(text))
            cells.append(text + padding if side == "<" else padding + text)
        yield _GAP.join(cells).rstrip()
