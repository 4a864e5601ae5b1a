"""The files that the reading suite reads: generated ones, and those of a given folder."""

import gzip
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import orebody
from benchmarks.harness import Run

BASKET, ITEM = "InvoiceNo", "Description"


def shop_export(path: Path, n_rows: int = 500_000) -> Path:
    """An invented shop's order lines: eight columns, 4,000 products, about 20 lines an order."""
    random = np.random.default_rng(0)
    syllables = np.array(["BAG", "RED", "HEART", "LANTERN", "SET OF 3", "TIN", "CAKE", "GARDEN"])
    names = [
        f"{' '.join(random.choice(syllables, random.integers(2, 6)))} {n}" for n in range(4000)
    ]
    products = (len(names) * random.random(n_rows) ** 2).astype(int)
    orders = np.cumsum(random.random(n_rows) < 0.05)
    columns = {
        BASKET: 500_000 + orders,
        "StockCode": 20_000 + products,
        ITEM: np.array(names)[products],
        "Quantity": random.integers(1, 25, n_rows),
        "InvoiceDate": np.datetime64("2024-01-01T08:00:00") + 1200 * orders,
        "UnitPrice": (0.5 + products % 97 / 8).round(2),
        "CustomerID": 12_000 + orders * 7919 % 4000,
        "Country": np.array(["United Kingdom", "France", "Norway"])[orders % 11 // 5],
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def unpacked(source: Path, folder: Path) -> Path:
    if source.suffix != ".gz":
        return source
    (folder / source.stem).write_bytes(gzip.decompress(source.read_bytes()))
    return folder / source.stem


def repeated(source: Path, folder: Path, times: int = 10) -> Path:
    """An export several times over, with new ids each time. The id must be the first column."""
    header, *rows = source.read_bytes().splitlines(keepends=True)
    path = folder / f"{source.stem} x {times}.csv"
    with path.open("wb") as file:
        file.write(header)
        for copy in range(1, times + 1):
            file.writelines(b"%d%s" % (copy, row) for row in rows)
    return path


def _given(run: Run, pattern: str) -> list[Path]:
    return sorted(run.data.rglob(pattern)) if run.data else []


def long_files(run: Run, folder: Path) -> Iterator[Path]:
    for source in [shop_export(folder / "generated shop.csv"), *_given(run, "online_retail.csv*")]:
        yield (plain := unpacked(source, folder))
        yield repeated(plain, folder)
        if source != plain:
            yield source


def fimi_files(run: Run, folder: Path) -> Iterator[Path]:
    rows = orebody.synthetic.quest(1_000_000).rows
    words = list(map(str, rows.codes.tolist()))
    lines = (" ".join(words[begin:end]) + "\n" for begin, end in pairwise(rows.starts.tolist()))
    (path := folder / "generated Quest.dat").write_text("".join(lines))
    yield path
    yield from (
        unpacked(source, folder) for source in _given(run, "*.dat") + _given(run, "*.dat.gz")
    )


def table_files(run: Run, folder: Path) -> Iterator[Path]:
    numbers = np.random.default_rng(0).random((8, 1_000_000)) * 1e5
    for name, columns in {"17 digits": numbers, "2 decimals": numbers.round(2)}.items():
        path = folder / f"generated, {name}.csv"
        csv.write_csv(pa.table(list(columns), list("abcdefgh")), path)
        yield path
    yield shop_export(folder / "generated shop.csv")
    yield from (unpacked(source, folder) for source in _given(run, "online_retail.csv*"))
    yield from sorted(_given(run, "tables/*.csv"), key=lambda path: -path.stat().st_size)
