"""Several items in one cell: a list such as "tea; milk" or "['tea', 'milk']", or a document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from orebody.readers import fields
from orebody.readers.assemble import clean_label
from orebody.readers.cells import Cells, take_rows
from orebody.readers.files import load
from orebody.readers.frame import Frame
from orebody.readers.objects import cells_from_objects
from orebody.readers.values.numbers import read_spelled
from orebody.runtime.resources import Resources

Splitter = Callable[[str], list[str]]

_MEMBER = re.compile(
    r"""(?<!\s)\s*+(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^,]++))""", re.DOTALL
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_OPENINGS = ("[", "{", "(", "frozenset(", "set(")
_NULLS = ("None", "null", "NULL", "nan")
_SEPARATORS = ",;|"
_MARK_RANGES = (range(0x300, 0x20000), range(0xE0100, 0xE01F0))


def are_bracketed(cells: Sequence[str]) -> bool:
    """Whether cells are lists as JSON, Python, R or PostgreSQL writes them."""
    filled = [cell for cell in cells if cell]
    return all(map(_is_bracketed, filled)) and any(set(cell) & set(",'\"") for cell in filled)


def _is_bracketed(cell: str) -> bool:
    return cell.startswith(_OPENINGS) and cell.endswith(("]", "}", ")"))


def split_bracketed(cell: str) -> list[str]:
    """The members of a list in brackets. A cell with no brackets is a single item.

    >>> split_bracketed('["tea, green", "caf\\\\u00e9", null]'), split_bracketed("{jam,bun}")
    (['tea, green', 'café'], ['jam', 'bun'])
    """
    cell = cell.strip()
    if cell.startswith(("frozenset(", "set(")):
        cell = cell[cell.index("(") + 1 : -1]
    if not _is_bracketed(cell):
        return [cell]
    return [
        bare.strip() if bare else _unescaped(single or double)
        for single, double, bare in _MEMBER.findall(cell[1:-1])
        if bare.strip() not in _NULLS
    ]


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2]
        return chr(int(digits, 16)) if digits else _CONTROLS.get(escape[3], escape[3])

    if "\\" not in text:
        return text
    # JSON writes a character past U+FFFF as two escapes.
    return (
        _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def list_separator(cells: Sequence[str]) -> str | None:
    """The mark that parts the items of these cells, if they are plainly lists.

    They are if the same pieces turn up in different cells, and either their number varies or they
    change places, which those of "Smith, Ann" do not.
    """
    distinct = {cell for cell in cells if cell}
    if all(read_spelled(cell).under for cell in distinct):
        return None
    found = []
    for mark in _SEPARATORS:
        lists = [{piece.strip() for piece in cell.split(mark)} for cell in distinct]
        if 3 * sum(len(pieces) > 1 for pieces in lists) >= len(lists) > 0:
            counts = Counter(piece for pieces in lists for piece in pieces)
            shared = sum(count for count in counts.values() if count > 1)
            is_free = len(set(map(len, lists))) > 1 or _change_places(distinct, mark)
            if is_free and 3 * shared >= counts.total():
                found.append(mark)
    return found[0] if len(found) == 1 else None


def _change_places(cells: Iterable[str], mark: str) -> bool:
    """Whether many of the cells' pieces stand in more than one position."""
    placed = {(at, piece.strip()) for cell in cells for at, piece in enumerate(cell.split(mark))}
    places = Counter(piece for _, piece in placed)
    return 3 * sum(count > 1 for count in places.values()) >= len(places)


def is_prose(cells: Iterable[str]) -> bool:
    """Whether cells look like sentences, or pieces of them: long, and hardly ever repeated."""
    filled = [cell for cell in cells if cell]
    n_words = sum(len(cell.split()) for cell in filled)
    sentences = sum(cell[-1] in ".!?" for cell in filled)
    wordy = n_words >= 6 * len(filled) or (
        n_words >= 3 * len(filled) and 4 * sentences >= len(filled)
    )
    return bool(filled) and wordy and len(set(filled)) >= 0.9 * len(filled)


def splitter(separator: str) -> Splitter:
    return str.split if separator == " " else partial(str.split, sep=separator)


@cache
def _word_pattern(ascii_only: bool) -> re.Pattern[str]:
    r"""Letters, digits and combining marks, with apostrophes inside. `\w` lacks the marks."""
    codes = () if ascii_only else (code for span in _MARK_RANGES for code in span)
    marks = "".join(chr(code) for code in codes if unicodedata.category(chr(code))[0] == "M")
    run = rf"\w[\w{marks}]*+"
    return re.compile(rf"{run}(?:'{run})*+")


def _lower_case(text: str) -> str:
    return clean_label(text.lower()).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def split_words(document: str) -> list[str]:
    """A document's words, in lower case.

    >>> split_words("Don't STOP, Zoë!")
    ["don't", 'stop', 'zoë']
    """
    return _word_pattern(document.isascii()).findall(_lower_case(document))


def stop_words(given: Sequence[str], resources: Resources) -> list[str]:
    """The words that were given, or those of the one file that was."""
    if len(given) == 1 and Path(given[0]).suffix:
        return split_words(load(given[0], resources).as_utf8(None).decode())
    return [word for words in given for word in split_words(words)]


def split_cells(frame: Frame, name: str, split: Splitter, resources: Resources) -> Cells:
    """A column's cells, each in pieces. A cell that is repeated is split only once."""
    codes, labels = fields.as_labels(frame.columns[name], name, frame.n_rows)
    pieces = (() if label is None else split(str(label)) for label in labels)
    return take_rows(cells_from_objects(pieces, resources), codes)
