"""Compressed sparse rows of codes."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs


class Rows(NamedTuple):
    """Row r holds `codes[starts[r]:starts[r + 1]]`."""

    starts: Longs
    codes: Ints

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def n_entries(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    def run(self, start: int, stop: int) -> "Rows":
        """Consecutive rows, which start at 0 and use all their codes."""
        starts = self.starts[start : stop + 1]
        return Rows(starts - starts[0], self.codes[starts[0] : starts[-1]])


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of several parts, one after another. Each starts at 0 and uses all its codes."""
    offsets = accumulate((len(part.codes) for part in parts), initial=0)
    starts = [part.starts[1:] + offset for part, offset in zip(parts, offsets, strict=False)]
    codes = np.concatenate([np.zeros(0, np.int32), *(part.codes for part in parts)])
    return Rows(np.concatenate([np.zeros(1, np.int64), *starts]), codes)
