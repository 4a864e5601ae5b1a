"""Itemsets and rules from a file that is past the memory budget, and on Dask workers."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import Run, agree, duration, note, table, times
from benchmarks.peak import Measured, measured
from orebody.runtime.scratch import Scratch

N_BASKETS = 20_000_000
BUDGET = "512MB"
JOBS = {
    "Itemsets at 0.5%": "mine_itemsets(path, min_support=0.005, **where)",
    "Itemsets at 0.1%": "mine_itemsets(path, min_support=0.001, **where)",
    "Closed at 0.1%": "mine_itemsets(path, min_support=0.001, kind='closed', **where)",
    "The top 10,000": "mine_itemsets(path, top=10_000, **where)",
    "Rules at 0.1%": "mine_rules(path, min_support=0.001, **where)",
    "Best rules": "best_rules(path, **where)",
    "Itemsets at 0.5%, by class": (
        "mine_itemsets(path, min_support=0.005, algorithm='eclat', **where)"
    ),
}

_OURS = """
import hashlib, pathlib
from contextlib import ExitStack
from orebody import best_rules, mine_itemsets, mine_rules
from orebody.cli.resources import ClusterOptions
stack, where = ExitStack(), {where!r}
if "cluster" in where:
    where = stack.enter_context(ClusterOptions(**where).opened()) | dict(threads=1)
path = {small!r}
{job}.save({out!r})
path = {large!r}
"""
_DIGEST = "stack.close(); result = hashlib.sha256(pathlib.Path({out!r}).read_bytes()).hexdigest()"

_PEERS = {
    "pyfim": (
        "import fim",
        """
        with open(path) as file:
            baskets = [list(map(int, line.split())) for line in file]
        result = len(fim.eclat(baskets, supp=-(len(baskets) // 200), algo="o"))
        """,
    ),
    "rusket": (
        "import numpy as np, polars as pl, rusket, scipy.sparse as sp",
        """
        lists = pl.read_csv(path, has_header=False).to_series().str.split(" ")
        lists = lists.cast(pl.List(pl.Int32)).rechunk().to_arrow()
        ones = np.ones(len(lists.values), np.uint8)
        codes, starts = lists.values.to_numpy().copy(), lists.offsets.to_numpy().copy()
        matrix = sp.csr_matrix((ones, codes, starts))
        matrix.sort_indices()
        result = len(rusket.mine(matrix, min_support=0.005 - 1e-9, method="fpgrowth"))
        """,
    ),
}


@contextmanager
def _files() -> Iterator[dict[str, str]]:
    with Scratch(None) as scratch:
        files = {name: f"{scratch.path}/{name}.dat" for name in ("small", "large")}
        for path, n_baskets in zip(files.values(), (20_000, N_BASKETS), strict=True):
            options = ["--baskets", str(n_baskets), "-o", path]
            subprocess.run(
                [sys.executable, "-m", "orebody", "generate", "quest", *options], check=True
            )
        yield files | {"out": str(Path(scratch.path, "out.parquet"))}


def _ours(job: str, files: dict[str, str], repeats: int = 1, **where: object) -> Measured:
    """From the file to a saved result, in a process that has done the same with a small file."""
    setup = _OURS.format(where=where, job=job, **files)
    work, after = f"{job}.save({files['out']!r})", _DIGEST.format(**files)
    return min(measured(setup, work, after) for _ in range(repeats))


def _megabytes(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:,.0f} MB"


def past_memory(run: Run) -> None:
    rows = []
    with _files() as files:
        for name, job in JOBS.items():
            if run.only in name:
                note(name)
                free, bound = (_ours(job, files, memory=it) for it in ("16GB", BUDGET))
                agree(name, in_memory=free.result, on_disk=bound.result)
                figures = [(duration(it.seconds), _megabytes(it.growth)) for it in (free, bound)]
                rows.append([name, *figures[0], *figures[1], times(bound.seconds / free.seconds)])
    header = ["Job", "In memory", "Growth", f"Under {BUDGET}", "Growth", "Time taken"]
    run.publish("scaling.md", "baskets-on-disk", table(header, rows))


def peers(run: Run) -> None:
    with _files() as files:
        job = JOBS["Itemsets at 0.5%"]
        ours = _ours(job, files, memory=BUDGET)
        n_found = measured("import orebody", f"result = len(orebody.load({files['out']!r}))").result
        rows = [[f"Orebody, under {BUDGET}", duration(ours.seconds), _megabytes(ours.growth), ""]]
        for name, (setup, work) in _PEERS.items():
            note(name)
            theirs = measured(f"{setup}; import gc; gc.disable(); path = {files['large']!r}", work)
            agree(name, ours=n_found, theirs=theirs.result)
            figures = duration(theirs.seconds), _megabytes(theirs.growth)
            rows.append([name, *figures, times(theirs.seconds / ours.seconds)])
    run.publish("scaling.md", "baskets-peers", table(["", "Time", "Growth", "Time taken"], rows))


def workers(run: Run) -> None:
    rows = []
    with _files() as files:
        for name in ("Itemsets at 0.5%", "Rules at 0.1%"):
            note(name)
            one, two = (
                _ours(JOBS[name], files, 2, memory=BUDGET, cluster="local", threads=n)
                for n in (1, 2)
            )
            agree(name, one=one.result, two=two.result)
            speedup = f"{one.seconds / two.seconds:.2f}x"
            rows.append([name, duration(one.seconds), duration(two.seconds), speedup])
    header = ["Job", "One worker", "Two workers", "Speedup"]
    run.publish("scaling.md", "baskets-on-workers", table(header, rows))


SECTIONS = {"memory": past_memory, "peers": peers, "workers": workers}
