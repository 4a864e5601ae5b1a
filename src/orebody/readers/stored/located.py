"""Files by their paths, so that any worker can open them."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.stored import ArrayWriter
from orebody.readers.contents import Mapped
from orebody.readers.files import File
from orebody.readers.room import Room


class UnseenError(InputError):
    """A task finds no file at a path, or not the one that the driver found."""


class Located(NamedTuple):
    """A file's name in messages, where its content is, and the size and age of that."""

    name: str
    path: Path
    stamp: tuple[int, int]

    @property
    def size(self) -> int:
        return self.stamp[0]

    def open(self) -> File:
        try:
            with self.path.open("rb") as stream:
                if _stamp(os.fstat(stream.fileno())) == self.stamp:
                    return File(self.name, Mapped.of(stream, self.path))
            cause = "it has changed"
        except OSError as error:
            cause = str(error.strerror)
        raise UnseenError(f"Cannot go on reading {self.name}, at {self.path}: {cause}.")


def locate(file: File, room: Room, copies: bool) -> Located:
    """Content that is in memory goes to a scratch file, and so does any other if it `copies`."""
    content = file.content
    if isinstance(content, Mapped) and (not copies or content.path.parent == Path(room.passing)):
        file.release()
        _, age = _stamp(os.fstat(content.descriptor))
        return Located(file.name, content.path.resolve(), (len(content), age))
    with ArrayWriter(room.passing) as copy:
        for block in file.blocks():
            copy.write(np.frombuffer(block, np.uint8))
    return Located(file.name, Path(copy.path), _stamp(Path(copy.path).stat()))


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, int(status.st_mtime)
