"""A progress bar on standard error that appears only once work has proved long."""

import sys
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

COMPILING = "Compiling for this processor. It takes some seconds, and later runs skip it."
QUIET_SECONDS = 0.7
REDRAW_SECONDS = 0.1


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@cache
def explain_compiling() -> None:
    """Tell a person, once, why the first run is slow. The command tells everyone."""
    if _someone_is_watching():
        print(COMPILING, file=sys.stderr, flush=True)


class ProgressBar:
    """A bar that is drawn only when `show` is called, and that vanishes when closed."""

    def __init__(self, description: str, total: int | None, wanted: bool | None) -> None:
        self._description, self._total, self._wanted = description, total, wanted
        self._due = monotonic() + QUIET_SECONDS
        self._display: Progress | None = None

    def describe(self, description: str, total: int | None) -> None:
        """Go on to another stage."""
        self._description, self._total = description, total
        if self._display:
            self._display.remove_task(self._display.task_ids[0])
            self._display.add_task(description, total=total)

    def show(self, done: int) -> None:
        if monotonic() < self._due:
            return
        self._due = monotonic() + REDRAW_SECONDS
        if not (_someone_is_watching() if self._wanted is None else self._wanted):
            return
        self._display = self._display or self._open()
        self._display.update(self._display.task_ids[0], completed=done, refresh=True)

    def close(self) -> None:
        if self._display:
            self._display.stop()

    def _open(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console,
            auto_refresh=False,
            transient=console.is_terminal or console.is_jupyter,
            redirect_stdout=False,
        )
        display.add_task(self._description, total=self._total)
        display.start()
        return display
