"""Timing, tables and charts, for every suite."""

import gc
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter
from typing import Any

DOCS = Path(__file__).parents[1] / "docs"


@dataclass(frozen=True)
class Run:
    """The options of one run."""

    data: Path | None
    only: str
    write: bool

    def publish(self, page: str, name: str, markdown: str) -> None:
        """Print a table and, with --write, put it between its two marks in a page of the docs."""
        print(f"\n## {name}\n\n{markdown}\n", flush=True)
        if self.write:
            path, start, end = DOCS / page, f"<!-- {name} -->", f"<!-- /{name} -->"
            between = re.compile(f"{re.escape(start)}.*{re.escape(end)}", re.DOTALL)
            text, n_found = between.subn(
                lambda _: f"{start}\n{markdown}\n{end}", path.read_text("utf-8")
            )
            if n_found != 1:
                raise SystemExit(f"{path} needs the marks {start} and {end}.")
            path.write_text(text, "utf-8")


def timed(
    call: Callable[[], Any],
    summarise: Callable[[Any], Any] = lambda result: result,
    budget: float = 0.5,
) -> tuple[float, Any]:
    """The best of up to seven times, within about `budget` seconds, and the result's summary.

    The collector is off, or Python peers' lists would look slow, and freeing is not timed.
    """
    times: list[float] = []
    gc.disable()
    try:
        while len(times) < 7 and sum(times) < budget:
            start = perf_counter()
            result = call()
            times.append(perf_counter() - start)
            summary = summarise(result)
            del result
    finally:
        gc.enable()
    return min(times), summary


def agree(case: str, **results: Any) -> None:
    """Stop unless every contender gave the same result."""
    first, *others = results.values()
    if any(other != first for other in others):
        raise SystemExit(f"The results differ on {case}: {results}")


def note(text: str) -> None:
    """Say how far the run is."""
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 9.95 else f"{ratio:.1f}x"


def mean_and_least(ratios: Iterable[float]) -> str:
    ratios = list(ratios)
    return f"**{times(geometric_mean(ratios))}** (least {times(min(ratios))})"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Markdown, with every column but the first to the right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    cells = ([f"{c:,}" if type(c) is int else str(c) for c in row] for row in [header, rule, *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def chart(name: str, title: str, cases: Sequence[str], ratios: dict[str, Sequence[float]]) -> None:
    """Write docs/NAME.svg: for each case, how many times faster than the best peer, by series."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 1.4 + 0.23 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for (label, values), marker in zip(ratios.items(), "osD^v", strict=False):
        axes.scatter(values, cases, label=label, marker=marker, s=24, zorder=3)
    highest = max(max(values) for values in ratios.values())
    ticks = [tick for tick in (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500) if tick < 2.5 * highest]
    axes.set(xscale="log", xlabel="Times as fast as the best peer", ylim=(len(cases) - 0.4, -0.6))
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.minorticks_off()
    axes.axvline(1, color="0.3", linewidth=1)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title)
    figure.legend(loc="outside lower center", ncols=len(ratios), frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(DOCS / f"{name}.svg", metadata={"Date": None})
