"""Running coarse tasks that can be retried: on this machine's threads, or on an executor's workers.

A task is a module-level function of a small, picklable argument and a `Job`. It finds its data in
files, writes only new files, and returns something small.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from functools import partial
from itertools import islice
from threading import Event
from typing import Any, TypeVar

from orebody.data.errors import ClusterError
from orebody.runtime.allocator import frugal
from orebody.runtime.cluster import check_sees
from orebody.runtime.job import PATIENCE_SECONDS, TICK_SECONDS, Job, on_thread
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def spread(
    job: Job,
    description: str,
    work: Callable[[Task, Job], Outcome],
    tasks: Iterable[Task],
    take: Callable[[Outcome], Any] = lambda outcome: outcome,
) -> list[Any]:
    """Do the tasks, `resources.n_workers` at a time, and return their outcomes in order.

    Each has a job of its own, with its share of the threads and `resources.task_memory`. As each
    outcome arrives, `take` is called with it on this thread, and what that returns is kept. The
    first error, or Ctrl-C, stops every task.
    """
    resources, tasks = job.resources, list(tasks)
    job.begin(description, len(tasks))
    share = resources.task_threads(len(tasks)), resources.task_memory
    waiting, outcomes, running = enumerate(tasks), [None] * len(tasks), dict[Future[Any], int]()
    with frugal(), ExitStack() as stack:
        stack.callback(_call_off, running, is_local=resources.cluster is None)
        if resources.cluster is None:
            ended = Event()
            stack.callback(ended.set)
            submit = partial(on_thread, _do, work, share, lambda: not ended.is_set())
            n_ahead = resources.n_workers
        else:
            lease = stack.enter_context(Scratch(resources.scratch)).path
            submit = partial(_send, resources.cluster.executor, work, share, lease)
            n_ahead = 2 * resources.n_workers
        while True:
            for position, task in islice(waiting, n_ahead - len(running)):
                running[_surviving(partial(submit, task))] = position
            if not running:
                return outcomes
            finished = wait(running, TICK_SECONDS, FIRST_COMPLETED).done
            job.advance(len(finished))
            while finished:
                future = finished.pop()
                outcomes[running.pop(future)] = take(_surviving(future.result))


def _do(
    work: Callable[[Task, Job], Outcome],
    share: tuple[int, int],
    is_wanted: Callable[[], bool],
    task: Task,
) -> Outcome:
    with Job(Resources(*share, progress=False), "", is_wanted=is_wanted) as job:
        return work(task, job)


def _send(executor: Executor, *arguments: Any) -> Future[Any]:
    """As one object, for Dask would search every tuple among its arguments for other tasks."""
    return executor.submit(partial(_do_far_away, *arguments))


def _do_far_away(
    work: Callable[[Task, Job], Outcome], share: tuple[int, int], lease: str, task: Task
) -> Outcome:
    """The driver holds the `lease`, a folder, for as long as it wants the outcome."""
    check_sees(lease)
    with frugal():
        return _do(work, share, partial(os.path.exists, lease), task)


def _surviving(ask: Callable[[], Outcome]) -> Outcome:
    """Dask gives a dead worker's tasks to others, and fails only if one task kills several."""
    try:
        return ask()
    except Exception as error:
        if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
            raise ClusterError(
                "A worker died. If it ran out of memory, lower `memory=`."
            ) from error
        raise


def _call_off(running: dict[Future[Any], int], *, is_local: bool) -> None:
    for future in running:
        future.cancel()
    if is_local:
        wait(running, PATIENCE_SECONDS)
