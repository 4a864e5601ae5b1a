"""A file's bytes: in memory if they are few, and otherwise read from disk as they are wanted."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from orebody.data.arrays import Bytes
from orebody.data.errors import InputError, LimitError
from orebody.data.stored import ArrayWriter, scratch_errors
from orebody.readers import limits
from orebody.readers.room import Room
from orebody.runtime.memory import format_size

_HELD_SHARE = 16
"""Content that passes the budget divided by this goes to a scratch file."""

_LINE_FEED, _RETURN = b"\n\r"


class UnseenError(InputError):
    """There is no file at a path, or not the one that was found there before."""


@dataclass(frozen=True)
class OnDisk:
    """Bytes that any worker can read. They are not mapped, for that would count as memory.

    They begin `n_skipped` bytes into the file.
    """

    path: Path
    status: os.stat_result
    n_skipped: int = 0

    def __len__(self) -> int:
        return self.status.st_size - self.n_skipped

    def __getitem__(self, span: slice) -> bytes:
        begin, end, _ = span.indices(len(self))
        self.copy_to(copy := np.empty(max(end - begin, 0), np.uint8), begin)
        return copy.tobytes()

    def copy_to(self, target: Bytes, begin: int) -> None:
        """Fill an array with the bytes from `begin` on. The file may have grown meanwhile."""
        try:
            with self.path.open("rb", buffering=0) as file:
                now, then = os.fstat(file.fileno()), self.status
                is_same = (now.st_size, int(now.st_mtime)) == (then.st_size, int(then.st_mtime))
                if not (is_same or (os.path.samestat(now, then) and now.st_size > then.st_size)):
                    raise OSError("it has changed")
                file.seek(self.n_skipped + begin)
                while len(target):
                    if not (n_read := file.readinto(target.data)):
                        raise OSError("it has become shorter")
                    target = target[n_read:]
        except OSError as error:
            raise UnseenError(
                f"Cannot go on reading {self.path}: {error.strerror or error}."
            ) from None


Content = bytes | bytearray | OnDisk


class Spool:
    """A context manager that joins blocks of bytes: in memory, or on disk if there is a `room`."""

    def __init__(self, name: str, room: Room | None) -> None:
        self._name, self._room, self._held = name, room, bytearray()
        self._closing, self._n_written = ExitStack(), 0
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
            self._n_written += len(self._held)
            self._held = bytearray()
            if shutil.disk_usage(folder := Path(self._file.path).parents[1]).free < self._n_written:
                raise LimitError(
                    f"{self._name} comes to more than {format_size(self._n_written)}, and {folder} "
                    "has no room for reading it. Name another folder with `scratch=`."
                )

    def content(self) -> Content:
        """All that was added. Nothing more can be."""
        if self._file is None:
            return self._held
        self._closing.close()
        path = Path(self._file.path)
        with scratch_errors("read", path):
            return OnDisk(path, path.stat())


def count_line_ends(text: Bytes) -> int:
    """A return and a line feed after it count as one."""
    feeds, returns = text == _LINE_FEED, text == _RETURN
    if not returns.any():
        return int(np.count_nonzero(feeds))
    return int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))
