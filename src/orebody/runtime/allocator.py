"""Keeping glibc's allocator within a budget. With another C library, nothing here has effect."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_FRUGAL_BYTES, _USUAL_BYTES = 4 << 20, 32 << 20


@contextmanager
def frugal() -> Iterator[None]:
    """A block in which freed memory goes back to the system, and so does not count as growth.

    glibc otherwise keeps up to twice its largest freed array for each thread.
    """
    try:
        _keep_free(_FRUGAL_BYTES)
        yield
    finally:
        _call("malloc_trim", 0)
        _keep_free(_USUAL_BYTES)


def share_one_heap() -> None:
    """Stop each new thread from reserving 64 MB of address space."""
    _call("mallopt", _M_ARENA_MAX, 1)


def _keep_free(n_bytes: int) -> None:
    _call("mallopt", _M_MMAP_THRESHOLD, n_bytes)
    _call("mallopt", _M_TRIM_THRESHOLD, 2 * n_bytes)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), name):
        getattr(libc, name)(*arguments)
