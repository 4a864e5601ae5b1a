"""Baskets: a vocabulary of items, and compressed sparse rows of their codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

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


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of several parts, one after another. Each starts at 0 and uses all its codes."""
    offsets = accumulate((len(part.codes) for part in parts), initial=0)
    starts = [part.starts[1:] + offset for part, offset in zip(parts, offsets, strict=False)]
    codes = np.concatenate([np.zeros(0, np.int32), *(part.codes for part in parts)])
    return Rows(np.concatenate([np.zeros(1, np.int64), *starts]), codes)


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
