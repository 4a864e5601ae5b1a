"""Scratch files of which any part can be checked, for kernels trust the entries that they read.

A file ends with a *seal* for each page: the CRC-32 of all bytes up to that page's end. A part is
read with the rest of its pages, which must lead from the seal before them to their last.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from orebody.data.stored import ArrayWriter, StoredArray, scratch_errors

PAGE = 2**15
_SEAL = np.dtype("<u4")


class SealedArray(StoredArray):
    __slots__ = ()

    def part(self, start: int, stop: int) -> "SealedArray":
        return SealedArray(*super().part(start, stop))

    def read(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        array = np.empty(self.length, self.dtype) if out is None else out[: self.length]
        if self.length:
            with scratch_errors("read", self.path):
                _read_checked(self.path, self.offset, array.view(np.uint8).data)
        return array


def _read_checked(path: str, start: int, part: memoryview) -> None:
    stop = start + len(part)
    first_page, last_page = start // PAGE, (stop - 1) // PAGE
    with Path(path).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        size -= _SEAL.itemsize * -(-size // (PAGE + _SEAL.itemsize))
        if size < stop:
            raise OSError("it has been cut short")

        def seal(page: int) -> int:
            file.seek(size + page * _SEAL.itemsize)
            return int.from_bytes(file.read(_SEAL.itemsize), "little")

        crc, expected = seal(first_page - 1) if first_page else 0, seal(last_page)
        file.seek(first_page * PAGE)
        crc = crc32(file.read(start % PAGE), crc)
        file.readinto(part)
        crc = crc32(part, crc)
        if crc32(file.read(min((last_page + 1) * PAGE, size) - stop), crc) != expected:
            raise OSError("it has been changed")


class SealingWriter(ArrayWriter):
    """Writes arrays that are always checked, whether they are read whole or in parts."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._seals: list[int] = []

    def __exit__(self, *error: object) -> None:
        try:
            if error[0] is None:
                super().write(np.array(self._seals, _SEAL))
        finally:
            super().__exit__(*error)

    def write(self, array: NDArray[Any], *, checked: bool = True) -> SealedArray:
        stored = super().write(array := np.ascontiguousarray(array))
        data, seals = array.view(np.uint8).data, self._seals
        if rest := -stored.offset % PAGE:
            seals[-1] = crc32(data[:rest], seals[-1])
        for start in range(rest, len(data), PAGE):
            seals.append(crc32(data[start : start + PAGE], seals[-1] if seals else 0))
        return SealedArray(*stored)
