"""Running kernels off the main thread, under one flag for Ctrl-C, limits and progress."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import pairwise
from math import inf
from time import monotonic
from typing import Self, TypeVar

import numpy as np

from orebody.runtime.progress import ProgressBar
from orebody.runtime.resources import Resources

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

STOP, DONE = 0, 8
"""Places in a job's flag, a cache line apart: whether to stop, and the units of work done."""

TICK_SECONDS = 0.1
PATIENCE_SECONDS = 0.5
MOST_THREADS = 4096
STEPS_WORTH_A_THREAD = 100_000
STEPS_IN_A_TICK = 10_000_000


def _start_pool() -> None:
    """Threads start when first needed and are reused. A forked child has none of them."""
    global _pool
    _pool = ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="orebody")


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)


def on_thread(work: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
    """Start work on a thread of the process's pool."""
    return _pool.submit(work, *arguments)


class Job:
    """One stretch of long work, used as a context manager.

    Python cannot interrupt compiled code, so the calling thread only waits and draws the progress
    bar. A kernel that may run for long takes `job.flag`, returns soon after `should_stop(flag)`,
    and reports with `advance(flag, units)` its share of `total`. Waiting past `seconds` raises
    `TimeoutError`, and going on when it no longer `is_wanted` raises `CancelledError`.
    """

    def __init__(
        self,
        resources: Resources,
        description: str,
        total: int | None = None,
        *,
        seconds: float = inf,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        self._deadline, self._is_wanted = monotonic() + seconds, is_wanted
        self.resources, self.threads = resources, resources.threads
        self.flag = np.zeros(2 * DONE, np.int64)
        self._bar = ProgressBar(description, total, resources.progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.close()

    def advance(self, units: int) -> None:
        """Report work done outside kernels. Only the calling thread may."""
        self.flag[DONE] += units
        self._bar.show(int(self.flag[DONE]))
        self.check()

    def check(self) -> None:
        """Raise if the job should end. A long loop that calls no other method calls this."""
        if monotonic() > self._deadline:
            raise TimeoutError
        if not self._is_wanted():
            raise CancelledError

    def count(self, units: int) -> None:
        """Report work that a task of `map` did outside kernels."""
        self.flag[DONE] += units

    def begin(self, description: str, total: int | None = None) -> None:
        """Start the next stage of the work, with a new flag."""
        self.flag = np.zeros_like(self.flag)
        self._bar.describe(description, total)

    def map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Iterable[Task],
        *,
        steps: int | None = None,
        watch: Callable[[], None] = lambda: None,
    ) -> list[Outcome]:
        """Do the tasks on the job's threads, and return their outcomes in order.

        Tasks are started in order. The first error stops the others and is raised here.
        `watch` is called ten times a second meanwhile, and may raise too. Where the work is
        known to take few `steps`, the calling thread joins in, or does it all.
        """
        if steps is not None and steps < STEPS_WORTH_A_THREAD:
            return [work(task) for task in tasks]
        tasks = list(tasks)
        waiting = enumerate(tasks)
        outcomes: dict[int, Outcome] = {}

        def take_tasks() -> None:
            for position, task in waiting:
                if self.flag[STOP]:
                    return
                outcomes[position] = work(task)

        running = set()
        joins_in = steps is not None and steps < STEPS_IN_A_TICK
        try:
            for _ in range(min(self.threads, len(tasks)) - joins_in):
                running.add(_pool.submit(take_tasks))
            if joins_in:
                take_tasks()
            while running:
                finished, running = wait(running, TICK_SECONDS, FIRST_EXCEPTION)
                while finished:  # Kept here, a future would form a cycle with its error.
                    finished.pop().result()
                if running:
                    watch()
                    self.check()
                self._bar.show(int(self.flag[DONE]))
        except BaseException as error:
            self.flag[STOP] = 1
            # Ctrl-C does not wait long, for a thread may be compiling.
            wait(running, None if isinstance(error, Exception) else PATIENCE_SECONDS)
            raise
        return [outcomes[position] for position in range(len(tasks))]

    def run(self, work: Callable[[], Outcome], *, steps: int | None = None) -> Outcome:
        """Do one task off the calling thread."""
        return self.map(lambda _: work(), [None], steps=steps)[0]

    def stream(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """The outcomes of short tasks in order, worked out a few ahead of their use."""
        ahead: deque[Future[Outcome]] = deque()
        for task in tasks:
            if self.threads == 1:
                yield work(task)
                continue
            ahead.append(_pool.submit(work, task))
            if len(ahead) > self.threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def map_range(
        self, work: Callable[[int, int], Outcome], length: int, *, steps: int
    ) -> list[Outcome]:
        """Call `work(start, stop)` on pieces of a range, each too short to delay Ctrl-C."""
        n_pieces = max(min(4 * self.threads, steps // STEPS_WORTH_A_THREAD), steps >> 24, 1)
        bounds = [length * piece // n_pieces for piece in range(n_pieces + 1)]
        return self.map(lambda piece: work(*piece), pairwise(bounds), steps=steps)
