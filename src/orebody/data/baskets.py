"""Baskets: a vocabulary of items, and compressed sparse rows of their codes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from orebody.data.arrays import Ints, Longs
from orebody.data.reading import Reading

Label = str | int
Vocabulary = tuple[str, ...] | tuple[int, ...]


class Rows(NamedTuple):
    """Compressed sparse rows: row r holds `codes[starts[r]:starts[r + 1]]`."""

    starts: Longs
    codes: Ints

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """A collection of baskets, as `read_baskets` returns it.

    `items` are the labels in ascending order, so an item's code, which is its position there,
    does not depend on the order of the rows. A row's codes are distinct, in any order.
    """

    items: Vocabulary
    rows: Rows
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return self.rows.n_rows

    def __repr__(self) -> str:
        return "\n".join([f"{len(self):,} baskets of {len(self.items):,} items"])
