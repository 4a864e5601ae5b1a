"""A file's bytes: in memory if they are few, and otherwise mapped from disk."""

import mmap
import os
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self

import numpy as np

from orebody.data.arrays import Bytes
from orebody.data.stored import ArrayWriter, scratch_errors
from orebody.readers import limits
from orebody.readers.room import Room

_HELD_SHARE = 16
"""Content that passes the budget divided by this goes to a scratch file."""

_LINE_FEED, _RETURN = b"\n\r"


class Mapped(mmap.mmap):
    """A file on disk, which can also be read without bringing its pages into the process."""

    descriptor: int
    path: Path

    @classmethod
    def of(cls, file: IO[bytes], path: Path) -> Self:
        mapped = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.descriptor, mapped.path = os.dup(file.fileno()), path
        weakref.finalize(mapped, os.close, mapped.descriptor)
        return mapped


Content = bytes | bytearray | Mapped


class Gathering:
    """A context manager that joins blocks of bytes: in memory, or on disk if there is a `room`."""

    def __init__(self, name: str, room: Room | None) -> None:
        self._name, self._room, self._held = name, room, bytearray()
        self._closing = ExitStack()
        self._file: ArrayWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    def add(self, block: bytes) -> None:
        self._held += block
        if self._room is None:
            # Its cells will take about as much again.
            limits.check_memory(f"Reading {self._name}", 2 * len(self._held))
        elif self._file is None and not self._room.holds(_HELD_SHARE * len(self._held)):
            self._file = self._closing.enter_context(ArrayWriter(self._room.passing))
        if self._file:
            self._file.write(np.frombuffer(self._held, np.uint8))
            self._held = bytearray()

    def content(self) -> Content:
        """All that was added. Nothing more can be."""
        if self._file is None:
            return self._held
        self._closing.close()
        path = Path(self._file.path)
        with scratch_errors("read", path), path.open("rb") as file:
            return Mapped.of(file, path)


def count_line_ends(text: Bytes) -> int:
    """A return and a line feed after it count as one."""
    feeds, returns = text == _LINE_FEED, text == _RETURN
    if not returns.any():
        return int(np.count_nonzero(feeds))
    return int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))
