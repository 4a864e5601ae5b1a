"""Working out what separates the cells of a text file."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import SEPARATOR_NAMES, quoted
from orebody.readers.contents import count_line_ends
from orebody.readers.files import File
from orebody.readers.text.scan import Block, line_end, tokenize

CANDIDATES = ",;\t|"

_HEAD_BYTES = 32_000
_MOST_HEAD_BYTES = 2_000_000
_LEAST_HEAD_ROWS = 100
_UNUSUAL = re.compile(rb"(?<=\w)(?:::+|:(?!\d\d\b)|[~^#$]+|[\x01\x1e\x1f])(?=\w)")
_NOT_DECIMAL_COMMA = re.compile(rb"(?<!\d),|,(?!\d)")


class _Fit(NamedTuple):
    """How a separator cuts the first rows: how many it parts, and how many equally."""

    regular: int
    parted: int
    n_rows: int
    separator: str


def head_end(file: File, begin: int) -> int:
    """The end of the lines that a file's form is worked out from."""
    end, n_rows = begin, 0
    while end < len(file.content) and end - begin < _MOST_HEAD_BYTES and n_rows < _LEAST_HEAD_ROWS:
        start, end = end, line_end(file, end + max(_HEAD_BYTES, end - begin))
        n_rows += count_line_ends(file.read(start, end))
    return end


def _fit(block: Block, separator: str) -> _Fit:
    widths = np.diff(block.marks.starts)
    regular = np.bincount(widths)[2:].max(initial=0)
    return _Fit(int(regular), int(np.count_nonzero(block.marks.filled > 1)), len(widths), separator)


def find_separator(file: File, begin: int, end: int) -> str | None:
    """The separator of the lines between two offsets, or None if each holds a single cell.

    One that gives nearly every row the same number of cells wins. Failing that, one wins if it
    parts many times more rows than any other does.
    """
    head = bytes(file.content[begin:end])
    present = [separator for separator in CANDIDATES if separator.encode() in head]
    fits = sorted((_fit(tokenize(file, mark, begin, end), mark) for mark in present), reverse=True)
    # A tab at the end of a line is only a space, but "a,," is a padded row.
    fits = [fit for fit in fits if fit.parted or (fit.regular and fit.separator != "\t")]
    if not fits:
        if present and b'"' in head:  # It stands only inside quotes, which keep those cells whole.
            return present[0]
        if tokenize(file, " ", begin, end).marks.filled.max(initial=0) > 1:
            return " "
        _refuse_unusual_separator(file, head)
        return None
    if len(fits) == 1:
        return fits[0].separator
    best, second = fits[:2]
    n_rows, rivals = max(fit.n_rows for fit in fits), max(fit.parted for fit in fits[1:])
    if best.regular >= 0.9 * min(n_rows, max(rivals, n_rows / 2)):
        tied = {fit.separator for fit in fits if fit.regular == best.regular}
        if len(tied) > 1 and not _NOT_DECIMAL_COMMA.search(head):
            tied.discard(",")
        if len(tied) == 1 or "\t" in tied:
            return min(tied)
    best, second = sorted(fits, key=lambda fit: fit.parted, reverse=True)[:2]
    if best.parted >= 4 * second.parted or best.separator == "\t":
        return best.separator
    raise separator_doubt(file, best.separator, second.separator)


def _refuse_unusual_separator(file: File, head: bytes) -> None:
    """Lines with none of the usual separators are single cells, unless most have another mark."""
    lines = head.split()
    marks = Counter(mark for line in lines for mark in set(_UNUSUAL.findall(line)))
    for mark, n_lines in marks.most_common(1):
        if 2 * n_lines > len(lines) > 1:
            raise InputError(
                f"Most lines of {file.name} hold {quoted(mark.decode())}. If it separates their "
                f'cells, pass `sep={quoted(mark.decode())}`; if each is one cell, pass `sep=","`.'
            )


def separator_doubt(file: File, one: str, other: str) -> InputError:
    """The error for a file that two separators fit."""
    first, second = ({"\t": "tab", " ": "space"}.get(mark, mark) for mark in (one, other))
    return InputError(
        f"The cells of {file.name} could be separated by {SEPARATOR_NAMES[one]} or by "
        f'{SEPARATOR_NAMES[other]}. Pass `sep="{first}"` or `sep="{second}"`.'
    )
