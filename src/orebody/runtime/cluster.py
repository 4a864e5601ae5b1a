"""What a Dask client or any other executor offers: how many workers, and how much memory."""

import os
import socket
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

import orebody
from orebody.data.errors import ClusterError, InputError
from orebody.runtime.memory import MEMORY_SHARE, available_memory, usable_cores

PATIENCE_SECONDS = 60
"""How long a Dask cluster may take to get its first worker."""


class Cluster(NamedTuple):
    """An executor that runs `n_workers` tasks at once, `n_together` of them in one process."""

    executor: Executor
    n_workers: int
    n_together: int
    memory: int  # the default budget of one process


class _Host(NamedTuple):
    name: str
    pid: int
    available: int


def check_executor(executor: object) -> None:
    if not (executor is None or _is_dask(executor) or isinstance(executor, Executor)):
        raise InputError(
            "executor must be a Dask Client or a concurrent.futures.Executor, "
            f"not {type(executor).__name__}."
        )


def connect(executor: Any, folder: str) -> Cluster:
    """Ask the workers what they have, and refuse those that could not do a task in `folder`."""
    question = folder, orebody.__version__
    if _is_dask(executor):
        try:
            executor.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise ClusterError("The Dask cluster has no workers.") from None
        threads, hosts = executor.nthreads().values(), executor.run(_survey, *question).values()
        described = executor.scheduler_info()["workers"].values()
        limits = [worker["memory_limit"] for worker in described if worker["memory_limit"]]
        n_workers, n_together = sum(threads), max(threads)
        executor = executor.get_executor(pure=False)
    else:
        known = getattr(executor, "num_workers", None) or getattr(executor, "_max_workers", None)
        n_workers, limits = known or usable_cores(), []
        asked = [executor.submit(_survey, *question) for _ in range(n_workers)]
        hosts = [future.result() for future in asked]
        is_here = any(host[:2] == (socket.gethostname(), os.getpid()) for host in hosts)
        n_together = n_workers if is_here else 1
    n_processes = -(-n_workers // (n_together * len({host.name for host in hosts})))
    available = min([*limits, *(host.available // n_processes for host in hosts)])
    return Cluster(executor, n_workers, n_together, int(MEMORY_SHARE * available))


def check_sees(path: str) -> None:
    """Refuse, on a worker, a file or folder that only the driver has."""
    if not os.access(path, os.R_OK):
        raise ClusterError(
            f"A worker on {socket.gethostname()} cannot see {Path(path).parent}. "
            "Name a folder with `scratch=` that every worker can reach, by the same path and as "
            "the same user."
        )


def _survey(folder: str, version: str) -> _Host:
    if version != orebody.__version__:
        raise ClusterError(
            f"A worker on {socket.gethostname()} has Orebody {orebody.__version__}, "
            f"not {version}. Install the same version everywhere."
        )
    check_sees(folder)
    return _Host(socket.gethostname(), os.getpid(), available_memory())


def _is_dask(executor: object) -> bool:
    return hasattr(executor, "get_executor")
