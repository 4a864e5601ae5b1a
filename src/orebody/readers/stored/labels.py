"""One vocabulary from those of the shards."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.stored_table import StoredLabels
from orebody.readers import limits
from orebody.readers.assemble import sorted_labels
from orebody.readers.room import Room

_LABEL_BYTES = 400
"""The budget that a label needs beside its text: twice what it takes while labels are sorted."""


class Vocabularies:
    """A context manager that numbers the labels of each name in the order in which they come.

    If they are too many, the names that `may_lack` a vocabulary are `given_up`, the largest first.
    """

    def __init__(self, room: Room, may_lack: Callable[[str], bool] = lambda name: False) -> None:
        self._room, self._file, self._may_lack = room, ArrayWriter(room.passing), may_lack
        self.given_up: set[str] = set()
        self._numbers: dict[str, dict[Any, int]] = {}
        self._n_bytes = Counter[str]()
        self._last: dict[str, tuple[bytes, StoredArray]] = {}

    def __enter__(self) -> Self:
        self._file.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._file.__exit__()

    def add(self, name: str, stored: StoredLabels, what: str) -> StoredArray:
        """The numbers of a shard's labels, which can be read once the block has ended."""
        text, known = stored.text.read().tobytes(), self._numbers.setdefault(name, {})
        if name not in self._last or (self._last[name][0] != text and name not in self.given_up):
            n_known, labels = len(known), stored.read().tolist()
            numbers = np.array([known.setdefault(label, len(known)) for label in labels], np.int32)
            self._last[name] = text, self._file.write(numbers)
            label_bytes = _LABEL_BYTES + len(text) // max(len(labels), 1)
            self._n_bytes[name] += (len(known) - n_known) * label_bytes
            self._make_room(what)
            limits.check_items(len(known))
        return self._last[name][1]

    def _make_room(self, what: str) -> None:
        while not self._room.bears(self._n_bytes.total()):
            spare = filter(self._may_lack, self._n_bytes)
            if (name := max(spare, key=self._n_bytes.__getitem__, default=None)) is None:
                raise self._room.refusal(what, "If they are ids, leave them out with `ignore=`")
            self.given_up.add(name)
            del self._n_bytes[name], self._numbers[name]

    def pop(self, name: str) -> tuple[list[Any], Ints]:
        """The labels in ascending order, and each number's position there.

        Numbers among strings become strings, as they do in one shard.
        """
        labels = list(self._numbers.pop(name, ()))
        if len(kinds := set(map(type, labels))) > 1 and str in kinds:
            labels = list(map(str, labels))
        return sorted_labels(labels)


def recodes(
    numbers: Sequence[StoredArray], positions: Ints, file: ArrayWriter
) -> list[StoredArray]:
    """What the codes of each shard stand for."""
    written = {own: file.write(positions[own.read()]) for own in set(numbers)}
    return [written[own] for own in numbers]
