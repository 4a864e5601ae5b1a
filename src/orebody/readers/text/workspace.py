"""Working arrays that a thread uses again for each block of a file."""

from threading import local
from typing import Any

import numpy as np

from orebody.readers.text.spans import HashTable, hash_table

_MOST_BLOCK_BYTES = 34 << 20
"""From 32 MiB on, glibc always gives a block back to the system when it is freed."""


class _Reused(local):
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.table: HashTable | None = None


_FOR_SMALL_FILES = _Reused()


class Workspace(local):
    """Touching new memory costs more than tokenizing into it, so each thread keeps what it has.

    For a file that `is_small`, it keeps it for the next such file too.
    """

    def __init__(self, is_small: bool = False) -> None:
        self._reused = _FOR_SMALL_FILES if is_small else _Reused()
        self._room, self._block_bytes = np.empty(0, np.uint8), 0

    def lasting(self, size: int, dtype: Any) -> Any:
        """A new array, cut from blocks that grow until the system gives them huge pages."""
        n_bytes = size * np.dtype(dtype).itemsize
        if len(self._room) < n_bytes:
            self._block_bytes = min(4 * self._block_bytes + n_bytes, _MOST_BLOCK_BYTES)
            self._room = np.empty(max(self._block_bytes, n_bytes), np.uint8)
        array, self._room = self._room[:n_bytes].view(dtype), self._room[-(-n_bytes // 8) * 8 :]
        return array

    def keep(self, array: Any) -> Any:
        """A lasting copy."""
        copy = self.lasting(len(array), array.dtype)
        copy[:] = array
        return copy

    def table(self, n_codes: int) -> HashTable:
        """A hash table for some codes, which its user must leave empty."""
        reused = self._reused
        if reused.table is None or len(reused.table.firsts) < n_codes:
            reused.table = hash_table(n_codes + n_codes // 8)
        return reused.table

    def array(self, name: str, size: int, dtype: type[np.generic]) -> Any:
        """An array of arbitrary content, which is valid until this thread asks for it again."""
        arrays = self._reused.arrays
        if name not in arrays or len(arrays[name]) < size:
            arrays[name] = np.empty(size + size // 8, dtype)
        return arrays[name][:size]
