"""Working arrays that a thread uses again for each block of a file."""

from threading import local
from typing import Any

import numpy as np

from orebody.readers.text.spans import HashTable, hash_table

_MOST_BLOCK_BYTES = 16 << 20


class Scratch(local):
    """Touching new memory costs more than tokenizing into it, so each thread keeps what it has."""

    def __init__(self) -> None:
        self._arrays: dict[str, Any] = {}
        self._table: HashTable | None = None
        self._room, self._block_bytes = np.empty(0, np.uint8), 0

    def keep(self, array: Any) -> Any:
        """A lasting copy, cut from blocks that grow until the system gives them huge pages."""
        if len(self._room) < array.nbytes:
            self._block_bytes = min(4 * self._block_bytes + array.nbytes, _MOST_BLOCK_BYTES)
            self._room = np.empty(max(self._block_bytes, array.nbytes), np.uint8)
        copy = self._room[: array.nbytes].view(array.dtype)
        copy[:] = array
        self._room = self._room[-(-array.nbytes // 8) * 8 :]
        return copy

    def table(self, n_codes: int) -> HashTable:
        """A hash table for some codes, which its user must leave empty."""
        if self._table is None or len(self._table.firsts) < n_codes:
            self._table = hash_table(n_codes + n_codes // 8)
        return self._table

    def array(self, name: str, size: int, dtype: type[np.generic]) -> Any:
        """An array of arbitrary content, which is valid until this thread asks for it again."""
        if name not in self._arrays or len(self._arrays[name]) < size:
            self._arrays[name] = np.empty(size + size // 8, dtype)
        return self._arrays[name][:size]
