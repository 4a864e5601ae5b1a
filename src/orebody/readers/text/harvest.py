"""What is kept of each block of a file, and how that is joined into whole columns.

Memory that the process has not had before costs more than parsing into it. So the blocks are moved
into the columns one by one, and each gives its memory back for the next.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Floats
from orebody.data.table import NO_INTEGER, Column
from orebody.readers.fields import Words
from orebody.readers.text.plain_numbers import Numbers, numbers_in
from orebody.readers.text.scan import Block
from orebody.readers.text.spans import Encoded, Move, Packed, join, planned_merge
from orebody.readers.values.numbers import EMPTY, OTHER, POINT, POINT_OR_GROUP, WHOLE
from orebody.runtime.job import Job

ALL_CELLS = -1
"""In place of a column's position: the cells of all the rows, one after another."""

_STEPS_A_ROW = 10


class Harvest(NamedTuple):
    """One block's columns: `texts` by their positions, and the rest as `numbers`."""

    n_rows: int
    texts: dict[int, Any]
    numbers: Numbers | None
    last_row: Packed | None


class Harvester:
    """Takes the columns at some `positions`. Those that are `numeric` too may become numbers.

    Text is encoded in the columns that `repeats` is true of. With `kept`, `Block.cells` is taken.
    """

    def __init__(
        self,
        positions: Sequence[int],
        numeric: Sequence[int],
        repeats: Callable[[int], bool],
        kept: Bools | None,
    ) -> None:
        self._positions, self._numeric = np.array(positions, np.int64), np.array(numeric, np.int64)
        self._repeats, self._kept = cache(repeats), kept

    def take(self, block: Block) -> Harvest:
        positions, numbers, n_rows = self._positions, None, len(block.marks.lines)
        if len(self._numeric):
            numbers = numbers_in(block, self._numeric)
            is_text = np.ones(positions.max() + 1, bool)
            is_text[self._numeric] = ~numbers.is_read
            positions = positions[is_text[positions]]
        encoded = np.array(list(map(self._repeats, positions.tolist())), bool)
        texts = dict(zip(positions.tolist(), block.columns(positions, encoded), strict=True))
        if self._kept is None:
            return Harvest(n_rows, texts, numbers, block.last_row())
        codes, cells = block.cells(None if self._kept.all() else self._kept)
        texts[ALL_CELLS] = Encoded(block.workspace.keep(codes), cells)
        return Harvest(n_rows, texts, numbers, None)

    def join(
        self, harvests: list[Harvest], has_point: Callable[[], bool], job: Job
    ) -> dict[int, Words | Column]:
        """The columns of some harvests, which are given up.

        One is left out if only some blocks had numbers, or if its numbers are such as 1.234, and
        the file does not show that it `has_point` as its decimal mark.
        """
        harvests[:] = [harvest for harvest in harvests if harvest.n_rows] or harvests[:1]
        n_rows = sum(harvest.n_rows for harvest in harvests)
        steps = _STEPS_A_ROW * n_rows * (len(harvests) > 1)
        columns, moves = self._planned(harvests, has_point, job, steps)
        harvests.clear()

        def move_block(block: int) -> None:
            for move in moves.pop(block):
                move()

        job.map(move_block, list(moves), steps=steps * len(columns) // _STEPS_A_ROW)
        return columns

    def _planned(
        self, harvests: list[Harvest], has_point: Callable[[], bool], job: Job, steps: int
    ) -> tuple[dict[int, Words | Column], dict[int, tuple[Move, ...]]]:
        """Columns that are whole once each block's moves are made."""
        texts = [at for at in harvests[0].texts if all(at in own.texts for own in harvests)]
        plans = job.map(partial(_planned_text, harvests), texts, steps=steps)
        columns: dict[int, Words | Column] = {
            at: words for at, (words, _) in zip(texts, plans, strict=True)
        }
        moves = [own for _, own in plans if own]
        if parts := [harvest.numbers for harvest in harvests if harvest.numbers]:
            forms = np.bitwise_or.reduce([part.forms for part in parts])
            is_read, is_whole = forms & OTHER == 0, forms | EMPTY == WHOLE | EMPTY
            in_doubt = is_read & (forms & (POINT | POINT_OR_GROUP) == POINT_OR_GROUP)
            if in_doubt.any() and not has_point():
                is_read &= ~in_doubt
            for chosen, whole in ((is_whole, True), (is_read & ~is_whole, False)):
                if chosen.any():
                    numbers, own = _planned_numbers(parts, chosen, whole)
                    columns.update(zip(self._numeric[chosen].tolist(), numbers, strict=True))
                    moves.append(own)
        return columns, dict(enumerate(zip(*moves, strict=True)))


def _planned_text(harvests: Sequence[Harvest], position: int) -> tuple[Words, list[Move]]:
    parts = [harvest.texts[position] for harvest in harvests]
    if isinstance(parts[0], Packed):
        return Words(None, join(parts)), []
    merged, moves = planned_merge(parts)
    return Words(*merged), moves


def _planned_numbers(
    parts: Sequence[Numbers], chosen: Bools, are_whole: bool
) -> tuple[list[Column], list[Move]]:
    shape = np.count_nonzero(chosen), sum(part.values.shape[1] for part in parts)
    matrix, moves, done = np.empty(shape, np.int64 if are_whole else np.float64), list[Move](), 0
    for part in parts:
        target = matrix[:, done : (done := done + part.values.shape[1])]
        moves.append(partial(_move_numbers, part.values, chosen[part.is_read], target))
    return [Column("integer" if are_whole else "number", values) for values in matrix], moves


def _move_numbers(values: Floats, chosen: Bools, target: NDArray[Any]) -> None:
    values = values if chosen.all() else values[chosen]
    target[:] = values if target.dtype.kind == "f" else np.fmax(values, NO_INTEGER)
