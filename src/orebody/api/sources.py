"""The baskets that a mining function works on, and what becomes of their scratch files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from orebody.data.baskets import Baskets
from orebody.data.errors import ClusterError, InputError, did_you_mean
from orebody.itemsets import mining
from orebody.itemsets.query import Query
from orebody.itemsets.stored.spilling import placed
from orebody.readers.baskets import read_baskets
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch


def check_reading(reading: dict[str, Any], function: Callable[..., Any]) -> None:
    """Refuse a keyword that is neither a mining function's own nor one of `read_baskets`."""
    known = {**(read_baskets.__kwdefaults__ or {}), **(function.__kwdefaults__ or {})}
    for name in sorted(reading.keys() - known.keys()):
        raise InputError(f"{function.__name__} has no option {name}.{did_you_mean(name, known)}")


@contextmanager
def baskets_from(source: Any, reading: dict[str, Any], resources: Resources) -> Iterator[Baskets]:
    """Read a source. If the block fails, the shards that were written for it are removed."""
    baskets = read_baskets(source, **reading, **resources.keywords())
    if baskets is source:
        check_reach(baskets, resources)
    folder = None if baskets is source else _folder_of(baskets)
    with folder.kept() if folder else nullcontext():
        yield baskets


def _folder_of(baskets: Baskets) -> Scratch | None:
    owner = getattr(baskets.rows, "owner", None)
    return owner if isinstance(owner, Scratch) else None


def check_reach(baskets: Baskets | None, resources: Resources) -> None:
    """Refuse workers that cannot see the shards of an earlier reading."""
    if baskets is not None and (folder := _folder_of(baskets)) and resources.cluster:
        from orebody.runtime.cluster import connect

        try:
            connect(resources.executor, folder.path)
        except ClusterError as error:
            raise ClusterError(
                f"{error} Give it to `read_baskets` too, which put the baskets there."
            ) from None


def check_splits(query: Query, resources: Resources) -> None:
    """Refuse an executor for an algorithm or a device that works in one process."""
    if resources.executor and not mining.splits(query):
        raise InputError(
            "On a cluster, itemsets are mined on the CPU by Partition and Eclat. "
            "Leave out `executor=`, or `algorithm=` and `device=`."
        )


@contextmanager
def mining_job(
    baskets: Baskets, query: Query, resources: Resources, description: str
) -> Iterator[tuple[Baskets, Query, Job]]:
    """The arguments of `mining.mine` or `mining.count`."""
    with (
        Job(resources, description) as job,
        placed(baskets, job) if mining.splits(query) else nullcontext(baskets) as at_hand,
    ):
        yield at_hand, query, job
