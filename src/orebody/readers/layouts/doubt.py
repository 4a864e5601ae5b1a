"""The question that a source gets if it could hold baskets in more than one way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.data.text import counted
from orebody.readers.heading import Heading, is_number
from orebody.readers.layouts.lists import is_prose
from orebody.readers.layouts.sample import Sample, are_distinct, likely_columns, list_columns
from orebody.readers.options import Options
from orebody.readers.values.marks import FLAGS, MissingMarks

_SHOWN_COLUMNS = 12
_PADDINGS = {"0", "-", "None", *MissingMarks().anywhere} - {""}


class Choice(NamedTuple):
    """The options for one reading of a source, and when they are right."""

    options: dict[str, str]
    meaning: str

    def __str__(self) -> str:
        keywords = (f"`{name}={quoted(value)}`" for name, value in self.options.items())
        return f"{' and '.join(keywords)} {self.meaning}"


class LayoutError(InputError):
    """A source could hold baskets in more than one way."""

    def __init__(self, message: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message)
        self.choices = choices


def layout_doubt(source: str, heading: Heading, sample: Sample, options: Options) -> InputError:
    """The error that shows a source's columns, and the options for each likely reading."""
    if not sample:
        return InputError(f"There are no items in {source}: it has no rows, or only empty columns.")
    shown = listed(list(sample), _SHOWN_COLUMNS)
    if heading.header is False:
        first_row = [cells[0] for cells in sample.values()]
        shown += f"; its first row is {listed(first_row, _SHOWN_COLUMNS)}"
    choices = list(_choices(heading, sample, options))
    return LayoutError(
        f"Cannot tell how {source} holds its baskets. It has {counted(len(sample), 'column')}: "
        f"{shown}. Pass" + "".join(f"\n  {choice}" for choice in choices),
        choices,
    )


def _choices(heading: Heading, sample: Sample, options: Options) -> Iterator[Choice]:
    basket, item = likely_columns(sample)
    lists = list_columns(sample)
    if len(sample) == 2 and not options.basket:
        basket = basket or next(name for name in sample if name != item)
        item = item or next(name for name in sample if name != basket)
        marks = [mark for mark in ",;| " if mark in "".join(sample[item])]
        if marks and not lists and are_distinct(sample[basket]):
            yield Choice({"item": item, "item_sep": marks[0]}, "if that column holds lists")
    if len(sample) > 1:
        key = {} if options.basket else {"basket": basket or "COLUMN"}
        yield Choice(key | {"item": item or "COLUMN"}, "if each row is one item of a basket")
    if lists:
        yield Choice({"item": lists[0]}, "if that column holds lists")
    if texts := [name for name, cells in sample.items() if is_prose(cells)]:
        column = {"item": texts[0]} if heading.header and len(sample) > 1 else {}
        yield Choice({"layout": "text", **column}, "if each row is a document")
    ends = {row[-1] for row in zip(*sample.values(), strict=True) if row[-2:-1] == row[-1:]}
    padding = {"missing": min(ends)} if len(ends) == 1 and ends <= _PADDINGS else {}
    yield Choice({"layout": "lines", **padding}, "if each row lists the items of one basket")
    amounts = [max(cells).casefold() in FLAGS or is_number(max(cells)) for cells in sample.values()]
    if sum(amounts) >= max(2, len(amounts) - 1):
        yield Choice({"layout": "onehot"}, "if each column is an item")
    yield Choice({"layout": "table"}, "to mine the table as items such as column=value")
