"""Every feature through every interface, from the input to the result, beside the best peer."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

from benchmarks.harness import Run, agree, duration, note, table, timed, times

PAGE = "performance-whole.md"


class Row(NamedTuple):
    """Contenders that do one job. All but commands return something that must agree."""

    job: str
    through: str
    data: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]


def program(module: str, *arguments: object) -> Callable[[], None]:
    """A call that runs a module in a new process."""

    def call() -> None:
        words = [sys.executable, "-m", module, *map(str, arguments)]
        subprocess.run(words, capture_output=True, check=True)

    return call


def publish(run: Run, name: str, rows: Iterable[Row]) -> None:
    """Time the rows, and list them with the worst ratio first. Ours is loaded by a first call."""
    lines = []
    for row in rows:
        if run.only not in (title := f"{row.job}, {row.through}, {row.data}"):
            continue
        row.ours()
        ours, result = timed(row.ours)
        theirs = {peer: timed(call) for peer, call in row.peers.items()}
        agree(title, orebody=result, **{peer: found for peer, (_, found) in theirs.items()})
        best = min(theirs, key=lambda peer: theirs[peer][0])
        ratio = theirs[best][0] / ours
        cells = [duration(ours), best.partition("_")[0], duration(theirs[best][0]), times(ratio)]
        note(f"{title}: {' '.join(cells)}")
        lines.append((ratio, [*row[:3], *cells]))
    header = ["Job", "Through", "Input", "Orebody", "Best peer", "Its time", "Ratio"]
    run.publish(PAGE, name, table(header, [line for _, line in sorted(lines)]))


def _section(name: str) -> Callable[[Run], None]:
    return lambda run: import_module(f"benchmarks.whole_{name}").measure(run)


SECTIONS = {name: _section(name) for name in ("baskets", "tables", "startup", "growth")}
