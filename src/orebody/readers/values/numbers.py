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
A LONG number has a decimal point, and an exponent or too many digits for the kernel."""

_ZERO, _MINUS, _PLUS, _POINT, _COMMA, _E = b"0-+.,e"
_LOWER_CASE = 32
_MOST_DIGITS = 18
EXACT_FLOATS = 1 << 53
_POWERS_OF_TEN = 10 ** np.arange(_MOST_DIGITS + 1)
_FRACTION_BITS, _UNIT_EXPONENT = 52, 1075
"""A float is its 53-bit significand times two to the power of its exponent less this."""

_UNIT = "[$€£¥₹%]"
_AFFIXES = re.compile(rf"(?P<sign>[-+]?)(?P<before>{_UNIT})? ?(?P<body>.*?) ?(?P<after>{_UNIT})?")
_CODE = re.compile(r"[-+]?0\d+|[-+]?\d{19,}")
_INFINITY = re.compile("[-+]?inf(inity)?", re.IGNORECASE)
_LONGEST = 400
_FEW_CELLS = 1000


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
def is_whole_with_exponent(text: Pointer, begin: int, end: int) -> bool:
    begin += text[begin] == _MINUS
    stop, _ = _digits(text, begin, end, 0)
    return begin < stop < min(end, begin + _MOST_DIGITS) and _is_exponent(text, stop, end)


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
    if stop < end or n_whole + scale > _MOST_DIGITS:
        return LONG if is_point else OTHER, 0, 0
    if scale == 3 and n_whole <= 3 and text[begin] != _ZERO:
        return POINT_OR_GROUP if is_point else COMMA_OR_GROUP, number, scale
    return POINT if is_point else COMMA, number, scale


@step
def _quotient(number: int, power: int) -> float:
    """The float nearest to `number / power`, or NaN in the rare cases that are left to Arrow.

    Two exact floats divide correctly. A longer number's quotient is off by two steps at most, so
    its remainder is small, and is exact although its terms overflow.
    """
    guess = number / power
    if number <= EXACT_FLOATS:
        return guess
    bits = np.float64(guess).view(np.int64)
    shift, fraction = _UNIT_EXPONENT - (bits >> _FRACTION_BITS), bits & (1 << _FRACTION_BITS) - 1
    if shift < 0 or not 2 <= fraction < (1 << _FRACTION_BITS) - 2:
        return np.nan
    twice_over = 2 * ((number << shift) - (fraction + (1 << _FRACTION_BITS)) * power)
    over = abs(twice_over)
    if (over == power) | (over == 3 * power):
        return np.nan
    steps = (over > power) + (over > 3 * power)
    return float(np.int64(bits + steps if twice_over > 0 else bits - steps).view(np.float64))


@step
def read_number(text: Pointer, begin: int, end: int) -> tuple[int, int, float]:
    """A cell's form, its digits as one number, and its value."""
    if begin == end:
        return EMPTY, 0, np.nan
    negative = text[begin] == _MINUS
    form, number, scale = _unsigned(text, begin + negative, end)
    value = _quotient(number, _POWERS_OF_TEN[scale]) if scale else float(number)
    if np.isnan(value):
        form = LONG if form == POINT else OTHER
    return form, -number if negative else number, 0 - value if negative else value


@kernel
def _read_plain(cells: Packed, plain: Plain) -> int:
    """Fill in `plain`, and return all the forms that were seen."""
    text, offsets, seen = first(cells.buffer), first(cells.offsets), 0
    forms, digits, values = first(plain.forms), first(plain.digits), first(plain.values)
    for cell in range(len(plain.forms)):
        form, digits[cell], values[cell] = read_number(text, offsets[cell], offsets[cell + 1])
        forms[cell], seen = form, seen | form
    return seen


def read_plain(cells: Packed) -> tuple[Plain, int]:
    """The plain numbers among some cells, and the union of the cells' forms."""
    n = len(cells.offsets) - 1
    plain = Plain(np.empty(n, np.uint8), np.empty(n, np.int64), np.empty(n, np.float64))
    seen = _read_plain(cells, plain)
    if seen & LONG:
        long = np.flatnonzero(plain.forms == LONG)
        plain.values[long] = exact_floats(cells.take(long))
    return plain, seen


def exact_floats(cells: Packed) -> Floats:
    """The nearest float to each of some LONG numbers. A few are not worth importing Arrow."""
    if len(cells.offsets) <= _FEW_CELLS:
        return np.array(list(map(float, cells.decode())))
    from orebody.readers.buffers import parsed_floats

    return parsed_floats(cells)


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
