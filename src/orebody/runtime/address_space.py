"""Living within `ulimit -v`, which counts libraries, stacks and whatever is merely reserved.

The C runtime and CPython abort or hang when those are denied, so room is kept for them.
"""

import sys
from math import inf

from orebody.data.errors import LimitError

LEAST_BYTES = 750_000_000
RESERVED_BYTES = 200_000_000
"""For the libraries and kernels that a job has yet to load."""

BYTES_A_THREAD = 100_000_000


def address_limit() -> float:
    """The bytes of address space that this process may have. Too few to load in are refused."""
    if sys.platform != "linux":
        return inf
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        return inf
    if limit < LEAST_BYTES:
        raise LimitError(
            f"Orebody needs {LEAST_BYTES // 10**6} MB of address space, and `ulimit -v` allows "
            f"{limit // 10**6} MB."
        )
    return limit


def most_threads() -> float:
    return max((address_limit() - LEAST_BYTES) / BYTES_A_THREAD, 0) + 1
