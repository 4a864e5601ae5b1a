"""The values of a stored column in ascending order, without sorting them all together."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from orebody.data.records import StoredRecords
from orebody.data.stored import ArrayWriter, StoredArray, discard
from orebody.data.stored_table import StoredColumn
from orebody.data.table import Column
from orebody.readers.layouts.ranges import Ranges, even_ranges, ranked
from orebody.runtime.job import Job

_LEAST_BLOCK = 256
_MOST_BLOCKS = 1 << 19


class _Runs:
    """Sorted runs on disk. The first value of each block of each run is held, as its fence."""

    def __init__(self, runs: list[StoredArray], fences: list[NDArray[Any]], block: int) -> None:
        self._runs, self._block = list(zip(runs, fences, strict=True)), block
        self._fences = np.sort(np.concatenate(fences))
        self._length = sum(run.length for run in runs)

    def __len__(self) -> int:
        return self._length

    def searchsorted(self, value: Any, side: Literal["left", "right"]) -> int:
        blocks = self._blocks(value, side)
        return sum(start + int(block.searchsorted(value, side)) for start, block in blocks)

    def __getitem__(self, rank: int) -> Any:
        """The value is the last fence with no more than `rank` below it, or in the block after."""
        low = min(rank // self._block, len(self._fences) - 1)
        high = min(low + len(self._runs) + 1, len(self._fences))
        fence = self._fences[bisect_right(self._fences, rank, low, high, key=self._n_below) - 1]
        if rank < (n_up_to := self.searchsorted(fence, "right")):
            return fence
        above = np.concatenate([block[block > fence] for _, block in self._blocks(fence, "right")])
        return np.sort(above)[rank - n_up_to]

    def _n_below(self, value: Any) -> int:
        return self.searchsorted(value, "left")

    def _blocks(self, value: Any, side: Literal["left", "right"]) -> list[tuple[int, NDArray[Any]]]:
        """In each run, where the block starts that a value would go into, and its values."""
        blocks = []
        for run, fences in self._runs:
            start = max(int(fences.searchsorted(value, side)) - 1, 0) * self._block
            blocks.append((start, run.part(start, min(start + self._block, run.length)).read()))
        return blocks


def stored_ranges(
    task: tuple[Sequence[StoredRecords[StoredColumn]], int, int, str], job: Job
) -> Ranges | None:
    """The even ranges of the column at one position of some shards."""
    columns, position, bins, folder = task
    shards = [own[position] for own in columns]
    block = max(_LEAST_BLOCK, sum(shard.values.length for shard in shards) // _MOST_BLOCKS)
    runs, fences = [], []
    with ArrayWriter(folder) as file:
        for shard in shards:
            values = ranked(Column(shard.kind, shard.read()))
            runs.append(file.write(values))
            fences.append(values[::block].copy())
            job.check()
    ranges = even_ranges(shards[0].kind, _Runs(runs, fences, block), bins)
    discard(*runs)
    return ranges
