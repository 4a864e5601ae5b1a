"""Writing a file so that it is either whole or as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from orebody.data.errors import OutputError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file beside `path`, and rename it into place if the block ends well.

    A device or a pipe cannot be replaced, so it is written directly.
    """
    target = Path(path).expanduser()
    partial = None
    try:
        if target.exists() and not target.is_file():
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        partial = target.with_name(f".orebody-{os.urandom(6).hex()}.partial")
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if partial and os.path.lexists(partial):
            partial.unlink()


def check_target(path: FilePath, source: FilePath | None = None) -> None:
    """Refuse, before the work is done, a path that has no folder or is the file being read."""
    target = Path(path).expanduser()
    if not target.parent.is_dir():
        raise OutputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if source and target.is_file() and os.path.isfile(source) and target.samefile(source):  # noqa: PTH113
        raise OutputError(f"Writing {path} would replace the file that is read. Name another.")
