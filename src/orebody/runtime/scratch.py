"""Private folders for the files of a run, which leave nothing behind."""

import os
import platform
import re
import shutil
import sys
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Self

from orebody.data.stored import scratch_errors

_ON_DISK = Path("/var/tmp")
"""Many systems keep /tmp in memory."""

_PREFIX = f"orebody-{platform.node()}-"
"""A lock on a folder is seen only on the host that holds it."""

_SECONDS_TO_CLAIM = 60

_living: "weakref.WeakSet[Scratch]" = weakref.WeakSet()


class Scratch:
    """A new folder inside `parent` that only the user can enter.

    It is removed when its `with` block ends, when nothing refers to it, or when the program ends.
    If the process is killed, the next one on this host that works in `parent` removes it.
    Tasks are handed `path`, never the object.
    """

    def __init__(self, parent: str | os.PathLike[str] | None) -> None:
        if parent is None:
            is_unsaid = "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK)
            parent = _ON_DISK if is_unsaid else tempfile.gettempdir()
        folder = Path(parent).expanduser().absolute()
        with scratch_errors("write", folder):
            self.path = tempfile.mkdtemp(prefix=_PREFIX, dir=folder)
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid(), _claim(self.path))
        _sweep(folder)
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


def _claim(path: str | Path) -> int | None:
    """Lock a folder until this descriptor is closed. None if that cannot be done."""
    if sys.platform == "win32":
        return None
    import fcntl

    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        os.close(descriptor)
    return None


@cache
def _sweep(parent: Path) -> None:
    """Remove the user's folders that no process holds."""
    if sys.platform == "win32":
        return
    made_here = re.compile(rf"{re.escape(_PREFIX)}\w{{8}}(-ended)*")
    for folder in parent.glob("orebody-*"):
        with suppress(OSError):
            status = folder.lstat()
            is_old = time.time() - status.st_mtime > _SECONDS_TO_CLAIM
            is_ours = made_here.fullmatch(folder.name) and status.st_uid == os.getuid()
            if is_old and is_ours and (claim := _claim(folder)) is not None:
                _remove(str(folder), os.getpid(), claim)


def _remove(path: str, pid: int, claim: int | None) -> None:
    """It is renamed first, so that a task that is still running can add no file to it."""
    if os.getpid() == pid:
        with suppress(OSError):
            path = str(Path(path).rename(f"{path}-ended"))
        shutil.rmtree(path, ignore_errors=True)
    if claim is not None:
        os.close(claim)
