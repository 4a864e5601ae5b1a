"""The options that say where work runs, and the cluster that one of them opens."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from orebody.cli.options import Options
from orebody.data.errors import ClusterError, import_extra

CONNECT_SECONDS = 10

_LEAVE_CTRL_C_TO_THE_DRIVER = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@dataclass
class ResourceOptions(Options):
    threads: Annotated[
        int | None, Option(metavar="N", help="Threads to use. [default: all cores]")
    ] = None
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="Memory to use, such as 2GB. [default: half of what is free]"),
    ] = None
    scratch: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Where data goes that is past memory. [default: /var/tmp]"),
    ] = None
    progress: Annotated[
        bool | None,
        Option("--progress/--no-progress", help="Show a progress bar. [default: in a terminal]"),
    ] = None


@dataclass
class ClusterOptions(ResourceOptions):
    cluster: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="A Dask scheduler to work with, or `local` to start a worker for each thread.",
        ),
    ] = None

    @contextmanager
    def opened(self) -> Iterator[dict[str, Any]]:
        """The library's keyword arguments, with an `executor` that lasts for the block."""
        given = self.keywords()
        with ExitStack() as stack:
            if (address := given.pop("cluster", None)) is not None:
                distributed = import_extra("distributed", "cluster")
                if address == "local":
                    workers = _local_cluster(distributed, given.pop("threads", None), self.scratch)
                    address = stack.enter_context(workers)
                given["executor"] = stack.enter_context(_client(distributed, address))
            yield given


def _client(distributed: Any, address: Any) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from error


@contextmanager
def _local_cluster(distributed: Any, n_workers: int | None, folder: str | None) -> Iterator[Any]:
    """A worker runs any code that it is sent, so other users of the machine are kept out by TLS."""
    from orebody.runtime.resources import Resources
    from orebody.runtime.scratch import Scratch

    n_workers = Resources(n_workers, scratch=folder).threads
    import_extra("cryptography", "cluster")
    with (
        Scratch(folder) as scratch,
        import_extra("dask.config", "cluster").set({"temporary-directory": scratch.path}),
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            preload=[_LEAVE_CTRL_C_TO_THE_DRIVER],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster
