"""Itemsets or rules as columns, which is all that an export needs to know of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from orebody.data.baskets import Vocabulary
from orebody.data.rows import Rows

Columns = dict[str, Rows | NDArray[Any]]
"""By name: sets of items, as rising positions in the listing's labels, or numbers."""

METADATA_KEY = b"orebody"
"""Where a Parquet file keeps its heading."""


class Listing(NamedTuple):
    """Rows that are worked out a batch at a time, so that no export holds them all twice."""

    noun: str  # "itemsets" or "rules"
    labels: Vocabulary  # those that occur, in ascending order
    n_rows: int
    longest: int  # no set has more items
    columns: Callable[[slice], Columns]
    facts: dict[str, Any]  # what a saved file keeps beside the rows

    def batches(self, most_rows: int = 1 << 15) -> list[slice]:
        """At least one batch, each with few enough items for 32-bit offsets."""
        step = max(min(most_rows, (2**31 - 1) // (self.longest + 1)), 1)
        return [slice(start, start + step) for start in range(0, max(self.n_rows, 1), step)]
