"""What this machine has to give, and sizes as people write them."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from math import inf
from pathlib import Path
from time import monotonic

from orebody.data.errors import InputError, whole_number
from orebody.runtime.address_space import RESERVED_BYTES, address_limit, most_threads
from orebody.runtime.allocator import share_one_heap

MEMORY_SHARE = 0.5
"""The default budget, as a share of the memory that is available when a job starts."""

_UNITS = ("", "k", "m", "g", "t")
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b?)\s*", re.IGNORECASE)
_CONTAINER_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def usable_cores() -> int:
    """The number of cores that this process may run on, and has the address space for."""
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(n_cores or 1, most_threads()))


def default_budget() -> int:
    """The bytes that a job may use unless it is told."""
    return int(MEMORY_SHARE * _available_during(int(monotonic())))


@lru_cache(maxsize=1)
def _available_during(second: int) -> int:
    """Asking the system takes as long as a small job, so it is asked once a second."""
    return available_memory()


def available_memory() -> int:
    """The bytes that this process can still get, within a container's limit and `ulimit -v`."""
    import psutil

    rooms = [psutil.virtual_memory().available]
    for limit, usage, field in _CONTAINER_FILES:
        with suppress(OSError, ValueError):  # No such container, or "max" for no limit.
            allowed = int(Path("/sys/fs/cgroup", limit).read_text())
            used = Path("/sys/fs/cgroup", usage).read_text().split()
            rooms.append(allowed - int(used[used.index(field) + 1]))
    if (most := address_limit()) < inf:
        share_one_heap()
        unused = int(most) - psutil.Process().memory_info().vms
        rooms.append(max(unused - RESERVED_BYTES, unused // 4))
    return min(rooms)


def parse_size(size: int | str) -> int:
    """A number of bytes, from a number or a text.

    >>> parse_size("2GB"), parse_size("1.5 MiB")
    (2000000000, 1572864)
    """
    if not isinstance(size, str):
        return whole_number("memory", size)
    if not (match := _SIZE.fullmatch(size)):
        raise InputError(f'memory must be a size such as "512MB" or "2GB", not {size!r}.')
    number, unit, binary = match.groups(default="")
    scale = (1024 if binary else 1000) ** _UNITS.index(unit.lower())
    return whole_number("memory", int(float(number) * scale))


def format_size(n_bytes: float) -> str:
    """A number of bytes as people write it.

    >>> format_size(2_500_000_000), format_size(999)
    ('2.5 GB', '999 B')
    """
    for unit in _UNITS:
        if n_bytes < 999.5 or unit == _UNITS[-1]:
            break
        n_bytes /= 1000
    return f"{n_bytes:.3g} {unit.upper()}B"
