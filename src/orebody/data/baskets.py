"""Baskets: a vocabulary of items, and compressed sparse rows of their codes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orebody.data import layouts
from orebody.data.arrays import Ints
from orebody.data.errors import InputError, whole_number
from orebody.data.reading import Reading
from orebody.data.rows import Rows
from orebody.data.shards import Shards, load_rows

Label = str | int
Vocabulary = tuple[str, ...] | tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """A collection of baskets, as `read_baskets` returns it.

    `items` are the labels in ascending order, so an item's code, which is its position there,
    does not depend on the order of the rows. A row's codes are distinct, in any order.
    Baskets that are past the memory budget have their `rows` in scratch files.
    `ids` has each basket's text in each column that identifies it, if `keep_ids` asked for that.
    """

    items: Vocabulary
    rows: Rows | Shards
    reading: Reading = field(default_factory=Reading)
    ids: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.rows.n_rows

    def __repr__(self) -> str:
        return "\n".join([f"{len(self):,} baskets of {len(self.items):,} items"])

    def _batches(self) -> Iterator[Rows]:
        if isinstance(self.rows, Rows):
            yield self.rows
        else:
            yield from (load_rows([piece]) for piece in self.rows.pieces)

    def to_item_lists(self) -> list[list[Label]]:
        """The horizontal list layout: each basket's items, in ascending order."""
        starts, codes = layouts.to_sparse_rows(self._entries())
        return layouts.split(starts, np.array(self.items, object)[codes].tolist())

    def to_item_vectors(self, *, packed: bool = False) -> NDArray[Any]:
        """The horizontal bit-vector layout: a row for each basket, a boolean for each of `items`.

        If `packed`, a byte holds eight of them, as `np.packbits(bitorder="little")` gives.
        """
        return layouts.to_vectors(self._entries(), packed)

    def to_tid_lists(self) -> dict[Label, Ints]:
        """The vertical list layout: for each item, the rising positions of its baskets."""
        lists = layouts.split(*layouts.to_sparse_rows(self._entries().transposed()))
        return dict(zip(self.items, lists, strict=True))

    def to_tid_vectors(self, *, packed: bool = False) -> NDArray[Any]:
        """The vertical bit-vector layout: a row for each of `items`, a boolean for each basket."""
        return layouts.to_vectors(self._entries().transposed(), packed)

    @classmethod
    def from_item_lists(cls, lists: Iterable[Iterable[Label]]) -> Self:
        """The inverse of `to_item_lists`. Unlike `read_baskets`, it takes labels as they are.

        >>> Baskets.from_item_lists([["tea", "cup"], [], ["tea"]]).to_tid_vectors().astype(int)
        array([[1, 0, 0],
               [1, 0, 1]])
        """
        return cls._from_entries(*layouts.from_item_lists(lists))

    @classmethod
    def from_item_vectors(
        cls, vectors: ArrayLike, items: Sequence[Label] | None = None, *, packed: bool = False
    ) -> Self:
        """The inverse of `to_item_vectors`. Without `items` they are numbered from 0."""
        if packed and items is None:
            raise InputError("Packed vectors need `items=`, to tell their length.")
        n_packed = len(items) if packed and items is not None else None
        return cls._from_entries(layouts.from_vectors(vectors, n_packed), items)

    @classmethod
    def from_tid_lists(
        cls, lists: Mapping[Any, Iterable[int]], *, n_baskets: int | None = None
    ) -> Self:
        """The inverse of `to_tid_lists`. Only `n_baskets` can tell of empty baskets at the end."""
        n_baskets = None if n_baskets is None else whole_number("n_baskets", n_baskets, least=0)
        return cls._from_entries(layouts.from_tid_lists(lists.values(), n_baskets), list(lists))

    @classmethod
    def from_tid_vectors(
        cls,
        vectors: ArrayLike,
        items: Sequence[Label] | None = None,
        *,
        packed: bool = False,
        n_baskets: int | None = None,
    ) -> Self:
        """The inverse of `to_tid_vectors`. Packed vectors need `n_baskets`."""
        n_packed = whole_number("n_baskets", n_baskets, least=0) if packed else None
        entries = layouts.from_vectors(vectors, n_packed).transposed()
        if n_baskets not in (None, entries.shape[0]):
            raise InputError(f"These vectors have {entries.shape[0]:,} bits, not {n_baskets}.")
        return cls._from_entries(entries, items)

    def _entries(self) -> layouts.Entries:
        rows = self.rows if isinstance(self.rows, Rows) else load_rows(self.rows.pieces)
        return layouts.from_sparse_rows(*rows, len(self.items))

    @classmethod
    def _from_entries(cls, entries: layouts.Entries, items: Sequence[Label] | None) -> Self:
        labels = range(entries.shape[1]) if items is None else list(items)
        entries, vocabulary = layouts.in_label_order(entries, labels)
        return cls(vocabulary, Rows(*layouts.to_sparse_rows(entries)))
