"""From the items that a user names to their codes."""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral

from orebody.data.baskets import Label, Vocabulary
from orebody.data.errors import InputError, did_you_mean
from orebody.data.reading import quoted

Items = Iterable[Label] | Label
"""One item's label, or several."""


class UnknownItemError(InputError):
    """No item has this label."""


def codes_of(labels: Vocabulary, items: Items | None) -> tuple[int, ...]:
    """The rising, distinct codes of some items. An integer and its digits name the same item.

    >>> codes_of(("12", "7", "tea"), ["tea", 7])
    (1, 2)
    """
    if items is None:
        return ()
    several = [items] if isinstance(items, str) or not isinstance(items, Iterable) else items
    return tuple(sorted({_code_of(labels, item) for item in several}))


def _code_of(labels: Vocabulary, item: object) -> int:
    if labels and isinstance(item, str | Integral):
        with suppress(ValueError):
            label = type(labels[0])(item.strip() if isinstance(item, str) else int(item))
            code = bisect_left(labels, label)
            if labels[code : code + 1] == (label,):
                return code
    raise UnknownItemError(f"There is no item {quoted(item)}.{did_you_mean(item, labels)}")
