"""Reading: long CSV against pandas and Polars, tables against PyArrow, FIMI text, and lists."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fim
import numpy as np
import pandas as pd
import polars as pl
from pyarrow import csv
from scipy import sparse

import orebody
from benchmarks.harness import Run, agree, duration, mean_and_least, note, table, timed, times
from benchmarks.reading_files import BASKET, ITEM, fimi_files, long_files, table_files

PAGE = "performance-reading.md"

_GROWTH = """
import io, sys, orebody
def peak():
    status = open("/proc/self/status").read().split()
    return 1024 * int(status[status.index("VmHWM:") + 1])
options = dict(basket=sys.argv[2], item=sys.argv[3])
orebody.read_baskets(io.StringIO(f"{sys.argv[2]},{sys.argv[3]}\\n1,a"), **options)
before = peak()
orebody.read_baskets(sys.argv[1], **options)
print(peak() - before)
"""


def _files(run: Run, make: Callable[[Run, Path], Iterator[Path]]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for path in make(run, Path(folder)):
            if run.only in path.name:
                note(path.name)
                yield path


def _megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.3g}"


def _polars_pairs(path: Path) -> pl.LazyFrame:
    pairs = pl.scan_csv(path, infer_schema=False).select(BASKET, pl.col(ITEM).str.strip_chars())
    return pairs.drop_nulls()


def _flags(rows: Any, columns: Any) -> Any:
    return sparse.csr_matrix((np.ones(len(rows), bool), (rows, columns)))


def polars_to_matrix(path: Path) -> Any:
    """Ends in the sparse matrix that rusket takes."""
    codes = (pl.col(name).cast(pl.Categorical(pl.Categories.random())) for name in (BASKET, ITEM))
    pairs = _polars_pairs(path).select(code.to_physical() for code in codes).collect()
    return _flags(pairs[BASKET].to_numpy(), pairs[ITEM].to_numpy())


def polars_to_lists(path: Path) -> list[list[str]]:
    """Ends in the lists that pyfim takes."""
    return _polars_pairs(path).group_by(BASKET).agg(ITEM).collect()[ITEM].to_list()


def pandas_to_matrix(path: Path) -> Any:
    pairs = pd.read_csv(path, usecols=[BASKET, ITEM], dtype="str", engine="pyarrow").dropna()
    return _flags(pairs[BASKET].factorize()[0], pairs[ITEM].str.strip().factorize()[0])


def _n_pairs(result: Any) -> int:
    if isinstance(result, list):
        return sum(len(set(basket)) for basket in result)
    return len(result.rows.codes) if isinstance(result, orebody.Baskets) else result.nnz


def _growth(path: Path) -> str:
    """How much a new process's peak memory grows by. Only Linux says."""
    if sys.platform != "linux":
        return ""
    command = [sys.executable, "-c", _GROWTH, path, BASKET, ITEM]
    return f"{int(subprocess.check_output(command)) / 1e6:.0f} MB"


def long(run: Run) -> None:
    ours = partial(orebody.read_baskets, basket=BASKET, item=ITEM)
    readers = [ours, polars_to_matrix, polars_to_lists, pandas_to_matrix]
    rows = []
    for path in _files(run, long_files):
        seconds, results = zip(
            *(timed(partial(read, path), _n_pairs, budget=1.5) for read in readers), strict=True
        )
        agree(path.name, **{str(position): result for position, result in enumerate(results)})
        lead = times(min(seconds[1:]) / seconds[0])
        rows.append([path.name, _megabytes(path), *map(duration, seconds), lead, _growth(path)])
    header = ["File", "MB", "Orebody", "Polars to matrix", "Polars to lists", "pandas to matrix"]
    run.publish(PAGE, "long", table([*header, "Lead", "Our memory"], rows))


def tables(run: Run) -> None:
    rows = []
    for path in _files(run, table_files):
        orebody.read_table(path)  # Loads the kernels that this file needs.
        ours, shape = timed(partial(orebody.read_table, path), lambda t: (len(t), len(t.columns)))
        theirs, their_shape = timed(partial(csv.read_csv, path), lambda arrow: arrow.shape)
        agree(path.name, orebody=shape, pyarrow=their_shape)
        seconds = duration(ours), duration(theirs)
        rows.append([path.name, _megabytes(path), *seconds, f"{ours / theirs:.2f}"])
    run.publish(PAGE, "tables", table(["File", "MB", "Orebody", "PyArrow", "Ratio"], rows))


def fimi(run: Run) -> None:
    rows = []
    for path in _files(run, fimi_files):
        speeds = []
        for threads in (1, None):
            seconds, n_baskets = timed(partial(orebody.read_baskets, path, threads=threads), len)
            speeds.append(round(path.stat().st_size / 1e6 / seconds))
        n_lines = sum(bool(line.strip()) for line in path.read_bytes().splitlines())
        agree(path.name, orebody=n_baskets, lines=n_lines)
        rows.append([path.name, _megabytes(path), *speeds])
    run.publish(PAGE, "fimi", table(["File", "MB", "MB/s, one thread", "MB/s, all"], rows))


def lists(run: Run) -> None:
    """pyfim is given a support that no item has, so that it does nothing but read."""
    rows, leads = [], []
    for path in _files(run, fimi_files):
        words = [line.split() for line in path.read_text().splitlines()[:100_000]]
        forms = [[list(map(int, row)) for row in words], words]
        forms.append([list(map(sys.intern, row)) for row in words])
        n_items, cells = sum(map(len, words)), []
        for form in forms:
            ours, _ = timed(partial(orebody.read_baskets, form, threads=1))
            theirs, _ = timed(partial(fim.eclat, form, supp=-len(form) - 1, report="#"))
            cells.append(f"{1e9 * ours / n_items:.1f} / {1e9 * theirs / n_items:.1f}")
            leads.append(theirs / ours)
        rows.append([path.stem, *cells])
    figures = table(["Baskets", "Integers", "Strings", "Shared strings"], rows)
    run.publish(PAGE, "lists", f"{figures}\n\nGeometric mean lead: {mean_and_least(leads)}.")


SECTIONS = {"long": long, "tables": tables, "fimi": fimi, "lists": lists}
