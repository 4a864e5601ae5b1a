"""Arrays in scratch files. They are read into buffers, for mapped pages would count as resident."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from orebody.data.errors import ScratchError


class StoredArray(NamedTuple):
    """Where a one-dimensional array is. It is small, so a task can take it to any worker."""

    path: str
    offset: int
    dtype: np.dtype[Any]
    length: int
    checksum: int | None = None

    def part(self, start: int, stop: int) -> "StoredArray":
        """The elements from `start` up to `stop`."""
        offset = self.offset + start * self.dtype.itemsize
        return StoredArray(self.path, offset, self.dtype, stop - start)

    def read(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The elements, in the start of `out` if that is given."""
        array = np.empty(self.length, self.dtype) if out is None else out[: self.length]
        with scratch_errors("read", self.path), Path(self.path).open("rb") as file:
            file.seek(self.offset)
            if file.readinto(array.view(np.uint8).data) < array.nbytes:
                raise OSError("it has been cut short")
            if self.checksum is not None and crc32(array) != self.checksum:
                raise OSError("it has been changed")
        return array


class ArrayWriter:
    """Writes arrays to a new file, private to the user, that is whole once the block has ended.

    The file's name is drawn at random, so a task that runs twice never meets its other self.
    """

    def __init__(self, folder: str) -> None:
        self.path, self._size = str(Path(folder, os.urandom(8).hex())), 0

    def __enter__(self) -> Self:
        with scratch_errors("write", self.path):
            self._file = open(self.path, "xb", opener=partial(os.open, mode=0o600))
        return self

    def __exit__(self, *error: object) -> None:
        with scratch_errors("write", self.path):
            self._file.close()

    def write(self, array: NDArray[Any], *, checked: bool = False) -> StoredArray:
        """Add a one-dimensional array, straight after the last, and keep a checksum if asked."""
        array = np.ascontiguousarray(array)
        with scratch_errors("write", self.path):
            self._file.write(array.view(np.uint8).data)
        self._size += array.nbytes
        checksum = crc32(array) if checked else None
        return StoredArray(self.path, self._size - array.nbytes, array.dtype, len(array), checksum)


def discard(*arrays: StoredArray) -> None:
    """Give back the room of the files that hold some arrays."""
    for path in {array.path for array in arrays}:
        with suppress(OSError):
            Path(path).unlink()


@contextmanager
def scratch_errors(verb: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """Say what to do about a failure to "read" or "write" in the scratch folder."""
    try:
        yield
    except ScratchError:
        raise
    except OSError as error:
        advice = (
            "Scratch files must be left alone while they are in use."
            if verb == "read"
            else "Make room there, or name another folder with `scratch=`."
        )
        reason = error.strerror or error
        raise ScratchError(f"Cannot {verb} scratch data in {path}: {reason}. {advice}") from error
