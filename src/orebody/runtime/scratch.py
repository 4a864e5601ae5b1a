"""Private folders for the files of a run, which leave nothing behind."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from orebody.data.stored import scratch_errors

_ON_DISK = Path("/var/tmp")
"""Many systems keep /tmp in memory."""

_living: "weakref.WeakSet[Scratch]" = weakref.WeakSet()


class Scratch:
    """A new folder inside `parent` that only the user can enter.

    It is removed when its `with` block ends, when nothing refers to it, or when the program ends.
    Tasks are handed `path`, never the object.
    """

    def __init__(self, parent: str | os.PathLike[str] | None) -> None:
        if parent is None:
            is_unsaid = "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK)
            parent = _ON_DISK if is_unsaid else tempfile.gettempdir()
        folder = Path(parent).expanduser().absolute()
        with scratch_errors("write", folder):
            self.path = tempfile.mkdtemp(prefix="orebody-", dir=folder)
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())
        _living.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("Data that is kept in scratch files cannot be pickled or copied.")

    @contextmanager
    def kept(self) -> Iterator[Self]:
        """A block that the folder outlives, unless it fails."""
        try:
            yield self
        except BaseException:
            self.remove()
            raise


def remove_all() -> None:
    """Remove this process's folders, before an exit that runs no handlers."""
    for scratch in list(_living):
        scratch.remove()


def _remove(path: str, pid: int) -> None:
    """It is renamed first, so that a task that is still running can add no file to it."""
    if os.getpid() == pid:
        with suppress(OSError):
            path = str(Path(path).rename(f"{path}-ended"))
        shutil.rmtree(path, ignore_errors=True)
