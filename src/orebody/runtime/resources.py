"""The options that say where work runs, as one object."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orebody.data.errors import InputError, whole_number
from orebody.runtime.memory import default_budget, parse_size, usable_cores

if TYPE_CHECKING:
    from orebody.runtime.cluster import Cluster

LEAST_TASK_MEMORY = 64_000_000
"""Rather than give each task less, fewer run at once, with more threads each."""


class Resources:
    """The threads, memory, folder and workers that a job may use, and whether it shows progress.

    `progress=None` shows a bar only to a person: in a terminal or a notebook. With an executor,
    `memory` holds for each process, and `threads` for the driver and for each task.
    """

    def __init__(
        self,
        threads: int | None = None,
        memory: int | str | None = None,
        *,
        scratch: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> None:
        self._threads = None if threads is None else whole_number("threads", threads)
        self._memory = None if memory is None else parse_size(memory)
        self.threads = self._threads or usable_cores()
        self.scratch, self.executor, self.progress = scratch, executor, progress
        if scratch is not None and not (
            isinstance(scratch, str | os.PathLike) and Path(scratch).expanduser().is_dir()
        ):
            raise InputError(f"`scratch=` must name a folder that exists, not {scratch}.")
        if executor is not None:
            from orebody.runtime.cluster import check_executor

            check_executor(executor)

    @cached_property
    def memory(self) -> int:
        """The budget of this process in bytes."""
        return self._memory or default_budget()

    @cached_property
    def cluster(self) -> "Cluster | None":
        """The executor's workers, once they have shown that they see the scratch folder."""
        if self.executor is None:
            return None
        from orebody.runtime.cluster import connect
        from orebody.runtime.scratch import Scratch

        with Scratch(self.scratch) as scratch:
            return connect(self.executor, scratch.path)

    @property
    def n_workers(self) -> int:
        """How many tasks `spread` runs at once."""
        if self.cluster:
            return self.cluster.n_workers
        return max(min(self.threads, self.memory // LEAST_TASK_MEMORY), 1)

    @property
    def task_memory(self) -> int:
        """The budget of each of those."""
        if self.cluster:
            return max((self._memory or self.cluster.memory) // self.cluster.n_together, 1)
        return self.memory // self.n_workers

    def task_threads(self, n_tasks: int) -> int:
        """The threads of each of so many tasks."""
        if self.cluster:
            return self._threads or 1
        return self.threads // max(min(self.n_workers, n_tasks), 1)

    def keywords(self) -> dict[str, Any]:
        """The options as they were given, for a reader."""
        return {
            "threads": self._threads,
            "memory": self._memory,
            "scratch": self.scratch,
            "executor": self.executor,
            "progress": self.progress,
        }

    def here(self, *, quiet: bool = False) -> "Resources":
        """The same without the executor, which a result must not need once it is returned."""
        progress = False if quiet else self.progress
        return Resources(self._threads, self._memory, scratch=self.scratch, progress=progress)
