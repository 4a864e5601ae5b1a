"""Where a task writes, and how much it may hold at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from orebody.runtime.resources import Resources

Item = TypeVar("Item")

LEAST_MEMORY = 2**20
USABLE = 0.75
"""The share of a task's budget that is planned for. The allocator wastes some."""

LONGEST_BLOCK = 2**18
"""Entries are streamed at most this many at a time, which the processor's cache holds."""

TASKS_PER_WORKER = 3


class Room(NamedTuple):
    folder: str
    n_workers: int
    memory: int
    """For each task."""

    @classmethod
    def of(cls, folder: str, resources: Resources, held: int) -> "Room":
        """What is left to each task when this process has `held` bytes in use."""
        left = 1 if resources.cluster else max(1 - held / resources.memory, 0.25)
        memory = int(USABLE * left * resources.task_memory)
        return cls(folder, resources.n_workers, max(memory, LEAST_MEMORY))

    @property
    def block(self) -> int:
        """How many entries are streamed at a time."""
        return min(max(self.memory // 128, 1), LONGEST_BLOCK)

    def shared(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        """Consecutive items for each of a few tasks a worker."""
        n_tasks = min(len(items), TASKS_PER_WORKER * self.n_workers)
        ends = [len(items) * task // n_tasks for task in range(1, n_tasks + 1)]
        return [items[begin:end] for begin, end in pairwise([0, *ends])]
