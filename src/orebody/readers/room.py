"""What one read may take: its share of memory, and scratch folders for what does not fit."""

from typing import Self

from orebody.data.errors import LimitError
from orebody.runtime.memory import format_size
from orebody.runtime.resources import LEAST_TASK_MEMORY, Resources
from orebody.runtime.scratch import Scratch

MOST_PIECE_BYTES = 3_900_000
LEAST_PIECE_BYTES = 30_000

_TASK_BYTES_A_BYTE = 64
"""About the most that a task takes for each byte of its piece: a digit on each line."""

_ALWAYS_FITS = 16_000_000
"""The default budget is never less, so a small read need not ask the system."""


class TooLarge(Exception):  # noqa: N818 - it is no error, and no user sees it
    """A source is not to be read whole. The reader starts again, a piece at a time."""


class Room:
    """A context manager. Its folders are made when first needed, and none outlives a failure."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self._kept: Scratch | None = None
        self._passing: Scratch | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        for scratch in (self._passing, self._kept if failure else None):
            if scratch:
                scratch.remove()

    @property
    def kept(self) -> Scratch:
        """The folder of the result's files."""
        self._kept = self._kept or Scratch(self.resources.scratch)
        return self._kept

    @property
    def passing(self) -> str:
        """The folder of the files that only the reading needs."""
        self._passing = self._passing or Scratch(self.resources.scratch)
        return self._passing.path

    @property
    def piece_bytes(self) -> int:
        """How much of a source one task takes."""
        share = self.resources.task_memory // _TASK_BYTES_A_BYTE
        return min(max(share, LEAST_PIECE_BYTES), MOST_PIECE_BYTES)

    def holds(self, n_bytes: float) -> bool:
        """Whether so much fits in the budget."""
        is_unsaid = self.resources.keywords()["memory"] is None
        return (is_unsaid and n_bytes < _ALWAYS_FITS) or n_bytes <= self.resources.memory

    def bears(self, n_bytes: float) -> bool:
        """The same for what can only be held whole. No budget is too small for a task's least."""
        return n_bytes <= LEAST_TASK_MEMORY or self.holds(n_bytes)

    def require(self, n_bytes: float, what: str, advice: str) -> None:
        if not self.bears(n_bytes):
            raise self.refusal(what, advice)

    def refusal(self, what: str, advice: str) -> LimitError:
        return LimitError(
            f"{what} cannot be kept on disk, and would need more than the budget of "
            f"{format_size(self.resources.memory)}. {advice}, or raise `memory=`."
        )
