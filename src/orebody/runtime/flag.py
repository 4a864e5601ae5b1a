"""A kernel's side of a job's flag."""

from orebody.data.arrays import Longs
from orebody.runtime.job import DONE, STOP
from orebody.runtime.kernel import step
from orebody.runtime.unsafe import at, atomic_add, atomic_read, first


@step
def should_stop(flag: Longs) -> bool:
    """Whether the job was interrupted or has failed, so that its outcome no longer matters."""
    return bool(atomic_read(at(first(flag), STOP)))


@step
def advance(flag: Longs, units: int) -> None:
    """Move the job's progress bar."""
    atomic_add(at(first(flag), DONE), units)
