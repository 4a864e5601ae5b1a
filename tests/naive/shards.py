"""Making small baskets go the way of those that are past memory."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from orebody.itemsets import passes


@contextmanager
def cramped(room, n_workers=2):
    """Gives the options under which a task has room for so many entries, and any result."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(n_workers) as pool:
        patch.setattr(passes, "ENTRY_BYTES", 10**18)
        patch.setattr(passes, "LEAST_ROOM", room)
        yield {"executor": pool}
