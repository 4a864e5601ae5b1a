"""The rows of the whole-product table for trees, on inputs used nowhere else."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

import orebody
from benchmarks import table_peers
from benchmarks.harness import Run
from benchmarks.table_cases import deep, mostly_zero, one_hot
from benchmarks.table_peers import TARGET
from benchmarks.whole import Row, program, publish
from orebody.sklearn import SprintClassifier


def claims(n_rows: int) -> pl.DataFrame:
    """Insurance claims: amounts with gaps, counts and labels, and a noisy outcome."""
    random = np.random.default_rng(31)
    amounts = random.lognormal(6, 1, (5, n_rows)).round(2)
    counts, codes = (
        random.poisson(3, (3, n_rows)),
        random.integers(0, [[3], [12], [40]], (3, n_rows)),
    )
    risk = np.log(amounts[0] / amounts[1]) + (counts[0] > 4) + np.sin(codes[2]) * (codes[0] == 1)
    amounts[2, random.random(n_rows) < 0.1] = np.nan
    columns = {f"amount {j}": pl.Series(it, nan_to_null=True) for j, it in enumerate(amounts)}
    columns |= {f"count {j}": it for j, it in enumerate(counts)}
    columns |= {f"code {j}": "type " + pl.Series(it).cast(pl.String) for j, it in enumerate(codes)}
    is_refused = risk + random.normal(0, 0.4, n_rows) > 1
    return pl.DataFrame(columns | {TARGET: np.where(is_refused, "refused", "paid")})


def _of_matrix(matrix: Any, y: Any) -> pl.DataFrame:
    return pl.DataFrame(matrix).with_columns(**{TARGET: "class " + pl.Series(y).cast(pl.String)})


def spectra() -> pl.DataFrame:
    """400 samples of 4,000 readings."""
    random = np.random.default_rng(32)
    readings = random.normal(size=(400, 4000)).cumsum(axis=1).round(3)
    return _of_matrix(readings, (readings[:, 1500] > readings[:, 1400]).astype(int))


def glyphs() -> pl.DataFrame:
    """30,000 rows of 16 measurements, in 150 classes."""
    random = np.random.default_rng(33)
    y = random.integers(150, size=30_000)
    return _of_matrix(
        (random.normal(size=(150, 16))[y] + random.normal(0, 0.6, (len(y), 16))).round(3), y
    )


def _grow(source: Any, model: Path) -> None:
    orebody.grow_tree(source, target=TARGET).save(model)


def _predict(source: Path, model: Path) -> int:
    return len(orebody.load(model).predict(source))


def _fit_and_predict(data: Any, y: Any) -> int:
    return len(SprintClassifier().fit(data, y).predict(data))


def _rows_for(name: str, frame: pl.DataFrame, folder: Path, everywhere: bool) -> Iterator[Row]:
    names = [it for it in table_peers.PEERS if it != "XGBoost" or frame[TARGET].n_unique() == 2]
    csv, model, out = folder / f"{name}.csv", folder / "tree.json", folder / "out.csv"
    frame.write_csv(csv)

    def peers(job: Callable[..., Any], source: Any, *rest: Path) -> dict[str, Any]:
        return {it: partial(job, it, source, folder / it, *rest) for it in names}

    def started(job: str, *rest: Path) -> dict[str, Any]:
        module = "benchmarks.table_peers"
        return {it: program(module, job, it, csv, folder / it, *rest) for it in names}

    yield Row(
        "Tree to .json",
        "function",
        csv.name,
        partial(_grow, csv, model),
        peers(table_peers.grow, csv),
    )
    rows = frame.to_pandas()
    ours = partial(_fit_and_predict, rows.drop(columns=TARGET), rows[TARGET])
    theirs = {it: partial(table_peers.fit_and_predict, it, rows) for it in names}
    yield Row("Fit and predict", "estimator", f"{name}, pandas", ours, theirs)
    # The peers do not prune, so predictions come from a tree that is as large as theirs.
    orebody.grow_tree(frame, target=TARGET, prune=None).save(full := folder / "full.json")
    yield Row(
        "Predict",
        "function",
        csv.name,
        partial(_predict, csv, full),
        peers(table_peers.predict, csv),
    )
    if everywhere:
        frame.write_parquet(parquet := csv.with_suffix(".parquet"))
        ours = partial(_grow, parquet, model)
        yield Row("Tree to .json", "function", parquet.name, ours, peers(table_peers.grow, parquet))
        ours = program("orebody", "tree", csv, "--target", TARGET, "-o", model)
        yield Row("Tree to .json, judged", "command", csv.name, ours, started("grow_and_judge"))
        ours = program("orebody", "predict", full, csv, "-o", out)
        yield Row("Predict to .csv", "command", csv.name, ours, started("predict", out))


def rows(folder: Path) -> Iterator[Row]:
    for name, n_rows in (("claims-200", 200), ("claims-5K", 5000), ("claims-400K", 400_000)):
        yield from _rows_for(name, claims(n_rows), folder, everywhere=n_rows > 200)
    yield from _rows_for("spectra", spectra(), folder, everywhere=False)
    yield from _rows_for("glyphs", glyphs(), folder, everywhere=False)
    for case in (shape(np.random.default_rng(0)) for shape in (one_hot, mostly_zero, deep)):
        data = case.matrix, case.y
        names = ["scikit-learn", "XGBoost"]  # YDF takes minutes on these.
        theirs = {
            it: partial(table_peers.fit_and_predict, it, *data, case.is_sparse) for it in names
        }
        yield Row(
            "Fit and predict", "estimator", case.name, partial(_fit_and_predict, *data), theirs
        )


def measure(run: Run) -> None:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        publish(run, "tables", rows(Path(folder)))
