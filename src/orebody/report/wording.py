"""Figures, and the account of a reading, as a report words them."""

import math
import os
from dataclasses import replace
from typing import NamedTuple

from orebody.data.reading import Reading
from orebody.data.text import printable

UNDEFINED = "\N{EN DASH}"
LOADED = "This result was loaded from a saved file, which does not record how its data was read."


def percent(share: float, decimals: int = 0) -> str:
    """A share with two figures or more. Only all is 100%, and only none is 0%.

    >>> percent(0.4347), percent(0.0474), percent(0.00061), percent(0.9996), percent(1.0)
    ('43%', '4.7%', '0.061%', '99.96%', '100%')
    """
    if math.isnan(share):
        return UNDEFINED
    if share in (0, 1):
        return f"{share:.0%}"
    decimals = max(decimals, -1 - math.floor(math.log10(float(f"{share:.2g}"))))
    while round(100 * share, decimals) == 100:
        decimals += 1
    return f"{share:.{decimals}%}"


def times(ratio: float) -> str:
    """A lift, to three figures.

    >>> [times(lift)[:-1] for lift in (2.2466, 18.25, 1200.0)]
    ['2.25', '18.2', '1,200']
    """
    if math.isnan(ratio):
        return UNDEFINED
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}\N{MULTIPLICATION SIGN}"


class Origin(NamedTuple):
    """Where a result's data came from. `file` is empty unless that was one file."""

    file: str
    sentences: list[str]


def origin(reading: Reading | None) -> Origin:
    """How the data was read. A report is passed around, so it names files without their folders."""
    if reading is None:
        return Origin("", [LOADED])
    paths = sorted(reading.places.files or [reading.source], key=len, reverse=True)

    def bare(text: str) -> str:
        for path in paths:
            name = os.path.basename(path)  # noqa: PTH119 - a source need not be a path.
            text = text.replace(path, name).replace(printable(path), printable(name))
        return text

    source = bare(reading.source)
    is_file = not reading.places.files and "." in source
    sentences = map(bare, replace(reading, source=source).describe())
    return Origin(source if is_file else "", list(sentences))
