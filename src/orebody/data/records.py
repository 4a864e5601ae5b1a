"""Small Python objects in a scratch file, where there are too many of them to hold."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any, Generic, Self, TypeVar

import numpy as np

from orebody.data.stored import ArrayWriter, StoredArray

Record = TypeVar("Record")

_RUN = 16
_NO_RUN: tuple[int, list[Any]] = (-1, [])


class StoredRecords(Generic[Record]):
    """A sequence that is read a few records at a time. Only the last few are held."""

    def __init__(self, records: Iterable[Record], file: ArrayWriter) -> None:
        waiting, places, length = iter(records), [], 0
        while run := list(islice(waiting, _RUN)):
            saved = file.write(np.frombuffer(pickle.dumps(run), np.uint8), checked=True)
            places.append((saved.offset, saved.length, saved.checksum))
            length += len(run)
        self._path, self._places, self._held = file.path, np.array(places, np.int64), _NO_RUN
        self._positions: Sequence[int] = range(length)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, position: int) -> Record:
        run, within = divmod(self._positions[position], _RUN)
        if (held := self._held)[0] != run:
            offset, length, checksum = self._places[run].tolist()
            saved = StoredArray(self._path, offset, np.dtype(np.uint8), length, checksum)
            held = self._held = run, pickle.loads(saved.read().data)
        record: Record = held[1][within]
        return record

    def __iter__(self) -> Iterator[Record]:
        return map(copy(self).__getitem__, range(len(self)))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_held": _NO_RUN}

    def only(self, positions: Sequence[int]) -> Self:
        """Some of the records. Those of many shards can share their `positions`."""
        some, own = copy(self), self._positions
        some._positions = positions if isinstance(own, range) else [own[at] for at in positions]
        return some
