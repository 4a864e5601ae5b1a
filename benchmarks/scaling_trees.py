"""Trees past memory and on several workers. Each timed run is a new process, from file to tree."""

import math
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest import mock

import orebody
from benchmarks.harness import DOCS, Run, agree, duration, note, table
from benchmarks.peak import Measured, measured
from orebody.data.text import counted
from orebody.runtime.memory import format_size, parse_size, usable_cores
from orebody.synthetic import agrawal
from orebody.trees.disk import store

PAGE, BUDGET, FUNCTION = "performance-trees.md", "512MB", 2
SIZES = 2_500_000, 5_000_000, 10_000_000, 20_000_000
PATIENCE = 2
"""A peer is stopped when it has taken this many times as long as Orebody within the budget."""

PARTITIONS = 2, 4, 8, 16, 32, 64
COUNTED_ROWS, COUNTED_LEVELS, PROJECTED_ROWS = 1_000_000, 6, 2_000_000_000

_OURS = """
import hashlib, orebody
def grow(path, **options):
    labels = ["elevel", "car", "zipcode"]
    return orebody.grow_tree(path, target="group", categorical=labels, **options)
"""
_DIGEST = "result = [hashlib.sha256(tree.to_json().encode()).hexdigest()]"

_WORKERS = """
import os
from orebody.cli.resources import ClusterOptions
cluster = ClusterOptions(threads={n}, cluster="local").opened()
client = cluster.__enter__()["executor"]
def peaks():
    statuses = (open(f"/proc/{{pid}}/status").read() for pid in client.run(os.getpid).values())
    return [1024 * int(status.split("VmHWM:")[1].split()[0]) for status in statuses]
"""

_PEER = """
import numpy as np, pyarrow.compute, pyarrow.csv, {module}
from benchmarks import tree_peers
from benchmarks.table_cases import Case
def grow(path):
    rows = pyarrow.csv.read_csv(path)
    y = pyarrow.compute.equal(rows["group"], "B").to_numpy().astype(np.int32)
    matrix = np.empty((len(y), rows.num_columns - 1), np.float32, "F")
    for j in range(matrix.shape[1]):
        matrix[:, j] = rows[j].to_numpy()
    del rows
    case = Case("", matrix, y)
    return tree_peers.{call}.fit()
"""
_PEERS = {
    "YDF": ("ydf", f"yggdrasil(case, {usable_cores()}, with_subsets=False)"),
    "XGBoost": ("xgboost", f"xgboost(case, {usable_cores()})"),
    "scikit-learn": ("sklearn.tree", "scikit_learn(case)"),
}


@contextmanager
def _files(run: Run, *sizes: int) -> Iterator[list[str]]:
    """CSV files of so many rows, after a small one. They are kept if there is a data folder."""
    with TemporaryDirectory() as temporary:
        paths = [Path(run.data or temporary, f"agrawal-{rows}.csv") for rows in (20_000, *sizes)]
        for path in (path for path in paths if not path.exists()):
            options = "--rows", path.stem.split("-")[1], "--function", str(FUNCTION), "-o", path
            subprocess.run(
                [sys.executable, "-m", "orebody", "generate", "agrawal", *options], check=True
            )
        yield [str(path) for path in paths]


def _here(small: str, path: str, **options: Any) -> Measured:
    """The idle process has grown a small tree the same way, so its code is loaded."""
    cramped = options | {"memory": "1MB"} if options else {}
    setup = f"{_OURS}\ngrow({small!r}, **{cramped})"
    measured(setup, "")  # Compiling would count as idle memory.
    return measured(setup, f"tree = grow({path!r}, **{options})", _DIGEST)


def _on_workers(small: str, path: str, n: int) -> Measured:
    """The result is the tree's digest, and the most that a worker grew by."""
    warming = f"for _ in range({n}): grow({small!r}, executor=client, memory='1MB')"
    setup = "\n".join([_OURS, _WORKERS.format(n=n), warming, "idle = peaks()"])
    growth = "result.append(max(a - b for a, b in zip(peaks(), idle)))"
    after = "\n".join([_DIGEST, growth, "cluster.__exit__(None, None, None)"])
    return measured(setup, f"tree = grow({path!r}, executor=client, memory={BUDGET!r})", after)


def _peer(name: str, small: str, path: str, seconds: int) -> list[str]:
    module, call = _PEERS[name]
    setup, start = f"{_PEER.format(module=module, call=call)}\ngrow({small!r})", perf_counter()
    measured(setup, "")
    try:
        found = measured(setup, f"grow({path!r})", seconds=seconds + perf_counter() - start)
    except subprocess.TimeoutExpired:
        return [f"{name}, all it wants", f"stopped at {seconds} s", "", ""]
    return _row(f"{name}, all it wants", found)


def _row(name: str, found: Measured) -> list[str]:
    return [name, duration(found.seconds), format_size(found.idle), format_size(found.growth)]


def past_memory(run: Run) -> None:
    with _files(run, SIZES[-1]) as (small, path):
        runs = {
            "Orebody, in memory": _here(small, path),
            f"Orebody, {BUDGET}": _here(small, path, memory=BUDGET),
            f"Orebody, {BUDGET}, ScalParC": _here(small, path, memory=BUDGET, algorithm="scalparc"),
        }
        agree("the tree", **{name: found.result for name, found in runs.items()})
        within = runs[f"Orebody, {BUDGET}"]
        if within.growth > parse_size(BUDGET):
            note(f"Over the budget: {format_size(within.growth)}.")
        rows = [_row(*pair) for pair in runs.items()]
        note(str(rows))
        rows += [_peer(name, small, path, math.ceil(PATIENCE * within.seconds)) for name in _PEERS]
    run.publish(
        PAGE, "past-memory", table(["", "Time", "Idle process", "Growth at the peak"], rows)
    )


def workers(run: Run) -> None:
    counts = [n for n in (1, 2, 4, 8) if n <= usable_cores()]
    with _files(run, *SIZES) as (small, *paths):
        runs = {
            (size, n): _on_workers(small, path, n)
            for size, path in zip(SIZES, paths, strict=True)
            for n in counts
        }
    rows = []
    for size in SIZES:
        own = [runs[size, n] for n in counts]
        agree(f"{size:,} rows", **{str(n): runs[size, n].result[0] for n in counts})
        speedup = f"{own[0].seconds / own[-1].seconds:.2f}x"
        growths = max(found.result[1] for found in own), max(found.growth for found in own)
        times = (duration(found.seconds) for found in own)
        rows.append([size, *times, speedup, *map(format_size, growths)])
    header = ["Rows", *(counted(n, "worker") for n in counts), "Speedup"]
    run.publish(PAGE, "workers", table([*header, "A worker's growth", "The driver's"], rows))
    if run.write:
        _draw({key: found.seconds for key, found in runs.items()}, counts)


def _draw(seconds: dict[tuple[int, int], float], counts: list[int]) -> None:
    """The three charts of the SPRINT paper. A dashed line is the ideal."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9.5, 3.4), layout="constrained")
    speedup, scaleup, sizeup = figure.subplots(1, 3)
    ideal = {"color": "0.5", "linestyle": "--", "linewidth": 1}
    speedup.plot(counts, counts, label="Ideal", **ideal)
    for size in SIZES:
        name = f"{size / 1e6:g}M"
        speedup.plot(
            counts,
            [seconds[size, 1] / seconds[size, n] for n in counts],
            "o-",
            label=f"{name} rows",
        )
        if len(own := [n for n in counts if (size * n, n) in seconds]) > 1:
            scaleup.plot(own, [seconds[size * n, n] for n in own], "o-", label=f"{name} rows each")
            scaleup.plot(own, [seconds[size, 1]] * len(own), **ideal)
    millions = [size / 1e6 for size in SIZES]
    for n in counts:
        times = [seconds[size, n] for size in SIZES]
        sizeup.plot(millions, times, "o-", label=counted(n, "worker"))
        sizeup.plot(millions, [times[0] * size / SIZES[0] for size in SIZES], **ideal)
    speedup.set(title="Speedup", xlabel="Workers", ylabel="Times as fast as one", xticks=counts)
    scaleup.set(title="Scaleup", xlabel="Workers", ylabel="Seconds", xticks=counts)
    scaleup.set_ylim(0, 1.5 * scaleup.get_ylim()[1])
    sizeup.set(title="Sizeup", xlabel="Millions of rows", ylabel="Seconds", xlim=0, ylim=0)
    for axes in figure.axes:
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small", loc="upper left")
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "scaling-trees"}):
        figure.savefig(DOCS / "scaling-trees.svg", metadata={"Date": None})


def partitions(run: Run) -> None:
    """Nothing is timed, so threads stand in for workers. All split the same nodes together."""
    people, rows, trees = agrawal(COUNTED_ROWS, function=FUNCTION), [], {}
    for n in PARTITIONS:
        found = []
        for algorithm in ("sprint", "scalparc"):
            with (
                ThreadPoolExecutor(n) as pool,
                mock.patch.object(store, "SUBTREES_PER_THREAD", COUNTED_ROWS),
            ):
                options = {"algorithm": algorithm, "executor": pool, "max_depth": COUNTED_LEVELS}
                tree = orebody.grow_tree(people, target="group", **options)
            trees[f"{algorithm} {n}"] = tree.to_json()
            found.append(tree.stats)
        exchanged, probes = (
            [own[key] for own in found] for key in ("bytes_exchanged", "probe_bytes")
        )
        projected = [size * PROJECTED_ROWS / COUNTED_ROWS for size in probes]
        rows.append([n, *map(format_size, [*exchanged, *probes, *projected])])
    agree("the tree", **trees)
    names = "exchanged", "probe", "probe at 2 billion rows (projected)"
    header = [f"{algorithm}: {name}" for name in names for algorithm in ("SPRINT", "ScalParC")]
    run.publish(PAGE, "partitions", table(["Partitions", *header], rows))


SECTIONS = {"past_memory": past_memory, "workers": workers, "partitions": partitions}
