"""The per-user store of compiled kernels.

Numba's own cache misses a change to a callee in another file, fails where nothing is writable,
and has no lock. Here a kernel is one file, named by a hash of everything that its machine code
depends on, and renamed into place when whole. So a file that exists is never stale.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from orebody.runtime.files import replacing
from orebody.runtime.progress import explain_compiling

log = logging.getLogger("orebody.compile")

_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (orebody[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    """Where compiled kernels are kept. It is safe to delete."""
    return Path(os.environ.get("OREBODY_CACHE_DIR") or user_cache_path("orebody"))


@cache
def _source(path: Path) -> tuple[bytes, list[Path]]:
    """A module's text, and the files of the Orebody modules that it imports."""
    text = path.read_bytes()
    names = []
    for module, members in _IMPORT.findall(text):
        names += [module, *(module + b"." + member for member in re.findall(rb"\w+", members))]
    files = (_PACKAGE_PARENT / f"{name.decode().replace('.', '/')}.py" for name in names)
    return text, [file for file in files if file.is_file()]


@cache
def source_hash(path: Path) -> str:
    """A hash of a module and of every Orebody module that it imports, however indirectly."""
    reached, digest = [path], hashlib.sha256()
    for file in reached:
        text, imported = _source(file)
        digest.update(text)
        reached += [other for other in dict.fromkeys(imported) if other not in reached]
    return digest.hexdigest()


class KernelCache:
    """The file of one kernel for one signature, with the two methods that Numba calls."""

    def __init__(self, function: Callable[..., Any], signature: Any, context: Any) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
        versions = sys.version, numba.__version__, np.__version__
        sources = source_hash(Path(function.__code__.co_filename))
        key = repr((sources, signature, context.codegen().magic_tuple(), settings, versions))
        self.path = cache_folder() / f"{self.name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    @contextmanager
    def lock_unless_filled(self) -> Iterator[None]:
        """Let one process compile while the others wait for its file."""
        with ExitStack() as held:
            with suppress(OSError):  # Nothing is writable, so each process compiles for itself.
                if not self.path.exists():
                    from filelock import FileLock

                    log.info("Compiling %s", self.name)
                    if not log.isEnabledFor(logging.INFO):
                        explain_compiling()
                    self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    held.enter_context(FileLock(f"{self.path}.lock"))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None if its file is missing or damaged."""
        try:
            saved = self.path.read_bytes()
        except OSError:
            return None
        checksum, payload = saved[:32], saved[32:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the kernel for later processes, if there is somewhere to keep it."""
        payload = dumps(compiled._reduce())
        # Such as a large global array, or a subkernel that calls itself with other types.
        if compiled.library.has_dynamic_globals or b".numba.unresolved$" in payload:
            raise TypeError(f"{self.name} refers to an address in this process")
        with suppress(OSError), replacing(self.path) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
