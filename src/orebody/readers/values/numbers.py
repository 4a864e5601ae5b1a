"""Numbers as people and spreadsheets write them.

A kernel reads the plain ones. The few distinct cells that it declines are read in Python, once
for each decimal mark, since "1.234" is a different number under each.
"""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Floats, Longs
from orebody.readers.text.spans import Packed
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, first

EMPTY, WHOLE, POINT, COMMA, POINT_OR_GROUP, COMMA_OR_GROUP, LONG, OTHER = (1 << n for n in range(8))
"""The forms of a cell. The two `OR_GROUP` forms are such as 1.234, whose mark may part thousands.
A LONG number has a decimal point, and too many digits or an exponent for one exact division."""

_ZERO, _MINUS, _PLUS, _POINT, _COMMA, _E = b"0-+.,e"
_LOWER_CASE = 32
_MOST_DIGITS = 18
_EXACT_FLOATS = 1 << 53
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MOST_DIGITS + 1)])

_UNIT = "[$€£¥₹%]"
_AFFIXES = re.compile(rf"(?P<sign>[-+]?)(?P<before>{_UNIT})? ?(?P<body>.*?) ?(?P<after>{_UNIT})?")
_CODE = re.compile(r"[-+]?0\d+|[-+]?\d{19,}")
_INFINITY = re.compile("[-+]?inf(inity)?", re.IGNORECASE)
_LONGEST = 400
_TRIAL = 1000


def _spelling(mark: str, group: str) -> re.Pattern[str]:
    """Thousands are parted in threes, or, as in India, in twos above the first three."""
    threes = "|".join(rf"(?:{part}\d{{3}})+" for part in (group, " ", "['\u2019]"))
    grouped = rf"[1-9]\d{{0,2}}(?:{threes})|[1-9]\d?(?:{group}\d\d){{1,}}{group}\d{{3}}"
    return re.compile(
        rf"[-+]?(?={mark}?\d)(?:{grouped}|\d*)(?:{mark}\d*)?(?:[eE][-+]?\d+)?", re.ASCII
    )


_SPELLINGS = {".": _spelling(r"\.", ","), ",": _spelling(",", r"\.")}
_TO_PLAIN = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}


class Plain(NamedTuple):
    """What the kernel made of each cell: its form, its digits as one number, and its value."""

    forms: Bytes
    digits: Longs
    values: Floats


class Spelled(NamedTuple):
    """A cell's number under each decimal mark that it fits, and its currency or per cent sign."""

    under: dict[str, int | float]
    unit: str = ""


@step
def _digits(text: Pointer, position: int, end: int, number: int) -> tuple[int, int]:
    while position < end and 0 <= text[position] - _ZERO <= 9:
        number = 10 * number + (text[position] - _ZERO)
        position += 1
    return position, number


@step
def _is_exponent(text: Pointer, position: int, end: int) -> bool:
    if text[position] | _LOWER_CASE != _E:
        return False
    position += 1 + ((text[position + 1] == _MINUS) | (text[position + 1] == _PLUS))
    return position < end and _digits(text, position, end, 0)[0] == end


@step
def _unsigned(text: Pointer, begin: int, end: int) -> tuple[int, int, int]:
    """The form of a number without its sign, its digits, and how many follow the mark."""
    mark, number = _digits(text, begin, end, 0)
    n_whole = mark - begin
    if n_whole == 0 or (n_whole > 1 and text[begin] == _ZERO):
        return OTHER, 0, 0
    if mark == end:
        return WHOLE if n_whole <= _MOST_DIGITS else OTHER, number, 0
    if (text[mark] != _POINT) & (text[mark] != _COMMA):
        return OTHER, 0, 0
    stop, number = _digits(text, mark + 1, end, number)
    scale, is_point = stop - mark - 1, text[mark] == _POINT
    if scale == 0 or (stop < end and not _is_exponent(text, stop, end)):
        return OTHER, 0, 0
    if stop < end or n_whole + scale > _MOST_DIGITS or number > _EXACT_FLOATS:
        return LONG if is_point else OTHER, 0, 0
    if scale == 3 and n_whole <= 3 and text[begin] != _ZERO:
        return POINT_OR_GROUP if is_point else COMMA_OR_GROUP, number, scale
    return POINT if is_point else COMMA, number, scale


@kernel
def _read_plain(cells: Packed, plain: Plain) -> int:
    """Fill in `plain`, and return all the forms that were seen.

    Both the digits and the power of ten are exact floats, so their quotient is correctly rounded.
    """
    text, offsets, seen = first(cells.buffer), first(cells.offsets), 0
    forms, digits, values = first(plain.forms), first(plain.digits), first(plain.values)
    for cell in range(len(plain.forms)):
        begin, end = offsets[cell], offsets[cell + 1]
        form, number, value = EMPTY, 0, np.nan
        if begin < end:
            negative = text[begin] == _MINUS
            form, number, scale = _unsigned(text, begin + negative, end)
            number = -number if negative else number
            value = number / _POWERS_OF_TEN[scale]
        forms[cell], digits[cell], values[cell] = form, number, value
        seen |= form
    return seen


def read_plain(cells: Packed) -> tuple[Plain, int]:
    """The plain numbers among some cells, and the union of the cells' forms."""
    n = len(cells.offsets) - 1
    if n > _TRIAL and (plain := _read_long(cells)):
        return plain, LONG
    plain = _empty_plain(n)
    seen = _read_plain(cells, plain)
    if seen & LONG:
        long = np.flatnonzero(plain.forms == LONG)
        plain.values[long] = _exact_floats(cells.take(long))
    return plain, seen


def _empty_plain(n: int) -> Plain:
    return Plain(np.empty(n, np.uint8), np.empty(n, np.int64), np.empty(n, np.float64))


def _exact_floats(cells: Packed) -> Floats | None:
    if len(cells.offsets) <= _TRIAL:
        return np.array(list(map(float, cells.decode())))
    from orebody.readers.buffers import exact_floats

    return exact_floats(cells)


def _read_long(cells: Packed) -> Plain | None:
    """A column that starts with many long numbers is read once, by Arrow, if Arrow takes it."""
    trial = _empty_plain(_TRIAL)
    seen = _read_plain(cells, trial)
    if seen & OTHER or 4 * np.count_nonzero(trial.forms == LONG) < _TRIAL:
        return None
    if (values := _exact_floats(cells)) is None:
        return None
    forms = np.full(len(values), LONG, np.uint8)
    forms[:_TRIAL] = trial.forms
    return Plain(forms, np.empty(0, np.int64), values)


def is_code(text: str) -> bool:
    """Whether digits are an id and no number: led by a zero, or too many for 64 bits."""
    return bool(_CODE.fullmatch(text)) and (
        text.lstrip("+-")[0] == "0" or len(text) > 20 or abs(int(text)) >= 2**63
    )


def read_spelled(text: str) -> Spelled:
    """Every number that a trimmed cell could be.

    >>> read_spelled("1.234").under, read_spelled("(1 234,50 €)")
    ({'.': 1.234, ',': 1234}, Spelled(under={',': -1234.5}, unit='€'))
    """
    if _INFINITY.fullmatch(text):
        return Spelled(dict.fromkeys(_SPELLINGS, float(text)))
    if len(text) > _LONGEST or text[:1].isalpha():
        return Spelled({})
    if not text.isascii() and not any(unicodedata.category(c) == "No" for c in text):
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if text[:1] == "(" and text[-1:] == ")":
        text = "-" + text[1:-1]
    elif text[-1:] == "-":
        text = "-" + text[:-1]
    if not (parts := _AFFIXES.fullmatch(text)):
        return Spelled({})
    number, under = parts["sign"] + parts["body"], {}
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(number):
            plain = number.translate(_TO_PLAIN[mark])
            whole = plain.lstrip("+-").isdigit() and abs(int(plain)) < 2**63
            under[mark] = int(plain) if whole else float(plain)
    return Spelled(under, (parts["before"] or "") + (parts["after"] or ""))
