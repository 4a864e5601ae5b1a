"""The tables that trees are measured on, each as one float32 matrix that all contenders get."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import orebody
from benchmarks.harness import Run, note
from orebody.synthetic import agrawal


class Case(NamedTuple):
    name: str
    matrix: Any
    y: Any
    categorical: tuple[int, ...] = ()
    """Columns that hold codes of labels."""
    is_sparse: bool = False
    """Whether the peers are better off with a sparse matrix."""


def from_table(name: str, table: orebody.Table, target: str) -> Case:
    columns = [table.column(j) for j, column in enumerate(table.columns) if column != target]
    cells = [np.where(column.is_missing(), np.nan, column.values) for column in columns]
    y = np.unique(table.column(target).values, return_inverse=True)[1]
    categorical = tuple(j for j, column in enumerate(columns) if column.kind == "category")
    return Case(name, np.column_stack(cells).astype(np.float32), y, categorical)


def generated(function: int, rows: int = 1_000_000) -> Case:
    name = f"Agrawal {function}, {rows / 1e6:g}M rows"
    return from_table(name, agrawal(rows, function=function), "group")


def public_tables(run: Run) -> Iterator[tuple[str, orebody.Table, str]]:
    """The CSV files in `tables/` of the data folder, with the targets that targets.json names."""
    if run.data is None:
        note("No --data folder, so no public tables.")
        return
    folder = run.data / "tables"
    for name, target in json.loads((folder / "targets.json").read_text()).items():
        if run.only in name:
            yield name, orebody.read_table(folder / f"{name}.csv"), target


def one_hot(random: np.random.Generator) -> Case:
    codes = random.integers(0, 1000, 25_000)
    matrix, y = np.eye(1000, dtype=np.float32)[codes], random.integers(0, 2, 1000)[codes]
    return Case("1,000 one-hot columns", matrix, y, is_sparse=True)


def mostly_zero(random: np.random.Generator) -> Case:
    shape = 20_000, 500
    matrix = (random.exponential(1, shape) * (random.random(shape) < 0.005)).astype(np.float32)
    y = (matrix @ random.standard_normal(500) > 0).astype(np.int64)
    return Case("500 columns, 99.5% zero", matrix, y, is_sparse=True)


def many_classes(random: np.random.Generator) -> Case:
    y = random.integers(0, 1000, 20_000)
    matrix = random.normal(128, 30, (1000, 20))[y] + random.normal(0, 15, (20_000, 20))
    return Case("1,000 classes", matrix.round().clip(0, 255).astype(np.float32), y)


def big_categorical(random: np.random.Generator) -> Case:
    n = 100_000
    matrix, codes = random.random((n, 5), np.float32), (50_000 * random.random(n) ** 3).astype(int)
    matrix[:, 0] = codes
    level = random.random(50_000)[codes] + matrix[:, 1] + random.normal(0, 0.3, n)
    return Case("A 50,000-value code", matrix, (10 * level).astype(int).clip(0, 19), (0,))


def wide(random: np.random.Generator) -> Case:
    matrix = random.random((200, 20_000), np.float32)
    return Case("20,000 columns", matrix, random.integers(0, 2, 200))


def deep(_: np.random.Generator) -> Case:
    return Case("5,000 levels", np.arange(5001, dtype=np.float32)[:, None], np.arange(5001) % 2)


def hard_shapes() -> Iterator[Case]:
    """Shapes that defeat a plain SPRINT. A sparse one comes as a dense matrix and as a sparse."""
    for shape in (one_hot, mostly_zero, many_classes, big_categorical, wide, deep):
        case = shape(np.random.default_rng(0))
        yield case
        if case.is_sparse:
            yield case._replace(name=f"{case.name}, sparse", matrix=sparse.csc_matrix(case.matrix))
