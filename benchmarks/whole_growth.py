"""Time and memory from a file to a saved result, at a usual size and at ten times that."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import Run, duration, note, table, times
from benchmarks.peak import measured
from benchmarks.whole import PAGE
from benchmarks.whole_baskets import LONG, orders
from benchmarks.whole_tables import TARGET, claims


def _orders(scale: float) -> pl.DataFrame:
    return orders(int(200_000 * scale), 2000)


def _products(scale: float) -> pl.DataFrame:
    return orders(int(200_000 * scale), int(50_000 * scale))


def _claims(scale: float) -> pl.DataFrame:
    return claims(int(200_000 * scale))


def _columns(scale: float) -> pl.DataFrame:
    readings = np.random.default_rng(41).normal(size=(500, int(1000 * scale))).round(3)
    return pl.DataFrame(readings).with_columns(**{TARGET: readings[:, 0] > readings[:, 1]})


_BASKETS = f"baskets = orebody.read_baskets(path, **{LONG}); "
_TREE = f"tree = orebody.grow_tree(path, target={TARGET!r}); tree.save(out + '.json')"
JOBS: list[tuple[str, Callable[[float], pl.DataFrame], str]] = [
    (
        "Itemsets at 0.1%: 200K orders",
        _orders,
        _BASKETS + "orebody.mine_itemsets(baskets, min_support=0.001).save(out + '.csv')",
    ),
    (
        "Rules at 0.1%: 200K orders",
        _orders,
        _BASKETS + "orebody.mine_rules(baskets, min_support=0.001).save(out + '.parquet')",
    ),
    (
        "Best rules, and five suggestions each: 200K orders",
        _orders,
        _BASKETS + "orebody.best_rules(baskets).recommend(baskets, 5).save(out + '.csv')",
    ),
    (
        "Closed itemsets at a count of 10: 200K orders of 50K products",
        _products,
        _BASKETS + "orebody.mine_itemsets(baskets, min_count=10, kind='closed').save(out + '.csv')",
    ),
    ("Tree: 200K claims", _claims, _TREE),
    ("Tree, then predict: 200K claims", _claims, _TREE + "; tree.predict(path)"),
    ("Tree: 1,000 columns", _columns, _TREE),
]


def measure(run: Run) -> None:
    rows = []
    with TemporaryDirectory() as folder:
        for name, make, job in (it for it in JOBS if run.only in it[0]):
            note(name)
            paths = [Path(folder, f"{make.__name__}-{scale}.csv") for scale in (0.05, 1, 10)]
            for path, scale in zip(paths, (0.05, 1, 10), strict=True):
                if not path.exists():
                    make(scale).write_csv(path)
            setup = f"import orebody; out, path = '{folder}/out', '{paths[0]}'; {job}"
            usual, large = (
                min(measured(setup, f"path = '{path}'; {job}") for _ in range(2))
                for path in paths[1:]
            )
            ratios = large.seconds / usual.seconds, large.growth / usual.growth
            figures = [
                (duration(it.seconds), f"{it.growth / 1e6:,.0f} MB") for it in (usual, large)
            ]
            rows.append([name, *figures[0], *figures[1], *map(times, ratios)])
    header = ["Job and usual size", "Time", "Growth", "At ten times", "Growth", "Time", "Memory"]
    run.publish(PAGE, "growth", table(header, rows))
