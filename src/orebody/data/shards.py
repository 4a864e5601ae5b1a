"""Rows of baskets that are kept in scratch files, a shard at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.rows import Rows
from orebody.data.stored import ArrayWriter, StoredArray

_BATCH = 1 << 14


class StoredRows(NamedTuple):
    """Some rows, in the narrowest integers that hold them.

    A reader writes a shard before it knows all the items. Its codes are then the shard's own, and
    `recode` has what each stands for.
    """

    lengths: StoredArray
    codes: StoredArray
    recode: StoredArray | None = None

    @property
    def n_rows(self) -> int:
        return self.lengths.length

    @property
    def n_entries(self) -> int:
        return self.codes.length


@dataclass(frozen=True, eq=False)
class Shards:
    """Rows in order. Their files last as long as `owner`, which a task must not be handed."""

    pieces: tuple[StoredRows, ...]
    owner: object

    @cached_property
    def n_rows(self) -> int:
        return sum(piece.n_rows for piece in self.pieces)

    @cached_property
    def n_entries(self) -> int:
        return sum(piece.n_entries for piece in self.pieces)

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle outlives the files, so it holds the rows themselves."""
        return Rows, tuple(load_rows(self.pieces))


def store_rows(rows: Rows, n_codes: int, file: ArrayWriter) -> StoredRows:
    """Write rows whose codes are below `n_codes`."""
    lengths, codes = np.diff(rows.starts), rows.codes[rows.starts[0] : rows.starts[-1]]
    return StoredRows(
        file.write(lengths.astype(np.min_scalar_type(lengths.max(initial=0))), checked=True),
        file.write(codes.astype(np.min_scalar_type(n_codes)), checked=True),
    )


def load_rows(pieces: Sequence[StoredRows]) -> Rows:
    """The rows of some shards, one after another."""
    starts = np.zeros(sum(piece.n_rows for piece in pieces) + 1, np.int64)
    codes = np.empty(sum(piece.n_entries for piece in pieces), np.int32)
    row = entry = 0
    for piece in pieces:
        starts[row + 1 : row + 1 + piece.n_rows] = piece.lengths.read()
        _read_codes(piece, codes[entry : entry + piece.n_entries])
        row, entry = row + piece.n_rows, entry + piece.n_entries
    return Rows(np.cumsum(starts, out=starts), codes)


def _read_codes(piece: StoredRows, out: Ints) -> None:
    codes = piece.codes.read()
    if piece.recode is None:
        out[:] = codes
        return
    recode = piece.recode.read().astype(np.int32, copy=False)
    for start in range(0, len(codes), _BATCH):  # NumPy widens the indices that it is given.
        recode.take(codes[start : start + _BATCH], out=out[start : start + _BATCH], mode="clip")
