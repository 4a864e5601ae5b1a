"""Dates and times as people and spreadsheets write them."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

ORDERS = ("dmy", "mdy")
MICROSECONDS_A_DAY = 86_400_000_000

_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_CENTURY_TURN = 69
"""A year of two digits from this one up is in the 1900s, as POSIX has it."""

_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAYS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ]{_YEAR}",
        r"(?P<one>\d\d?)([-/.])(?P<other>\d\d?)\2(?P<year>\d{4})",
        r"(?P<one>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)",
        r"(?P<one>\d\d)([-.])(?P<other>\d\d)\2(?P<year>\d\d)",
    )
]
_TIME_BEGINS = re.compile(r"(?:t|,? +)(?=\d\d?:\d\d)", re.ASCII)
_TIME = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?P<hours>[-+]\d\d)(?::?(?P<minutes>[0-5]\d))?)?",
    re.ASCII,
)
_SHORTEST, _LONGEST = 6, 60


class Moment(NamedTuple):
    """A cell's days since 1970 under each order that it fits, and its time of day, if any."""

    under: dict[str, int]
    microseconds: int | None = None
    zoned: bool = False


def read_moment(text: str) -> Moment:
    """Every date or timestamp that a trimmed cell could be.

    >>> read_moment("2/1/1970").under, read_moment("2 Jan 1970 00:00:01").microseconds
    ({'dmy': 1, 'mdy': 31}, 1000000)
    """
    if not _SHORTEST <= len(text) <= _LONGEST or (text[-1].isalpha() and ":" not in text):
        return Moment({})
    day, *time = _TIME_BEGINS.split(text.lower().replace("\xa0", " "), maxsplit=1)
    if not time:
        return Moment(_read_day(day))
    clock = _read_time(time[0])
    return Moment(_read_day(day), *clock) if clock else Moment({})


@lru_cache(maxsize=1 << 14)
def _read_day(text: str) -> dict[str, int]:
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _DAYS)), None)
    if not found:
        return {}
    parts, year = found.groupdict(), int(found["year"])
    if len(found["year"]) == 2:
        year += 1900 if year >= _CENTURY_TURN else 2000
    if "one" in parts:
        one, other = int(parts["one"]), int(parts["other"])
        readings = [(other, one), (one, other)]
    else:
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
        readings = [(month, int(parts["day"]))] * 2
    under = {}
    for order, (month, day) in zip(ORDERS, readings, strict=True):
        try:
            under[order] = date(year, month, day).toordinal() - _EPOCH
        except ValueError:
            continue
    return under


@lru_cache(maxsize=1 << 14)
def _read_time(text: str) -> tuple[int, bool] | None:
    if not (parts := _TIME.fullmatch(text)):
        return None
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 23):
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    minutes = 60 * hour + int(parts["minute"])
    if parts["hours"]:
        ahead = 60 * abs(int(parts["hours"])) + int(parts["minutes"] or 0)
        minutes += ahead if parts["hours"][0] == "-" else -ahead
    fraction = int((parts["fraction"] or "").ljust(6, "0")[:6])
    return (60 * minutes + int(parts["second"] or 0)) * 1_000_000 + fraction, bool(parts["zone"])
