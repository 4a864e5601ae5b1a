"""The rows of the whole-product table for itemsets and rules, on inputs used nowhere else."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import orebody
from benchmarks.basket_cases import giants, wide
from benchmarks.basket_peers import BASKET, ITEM, MIN_CONFIDENCE, peers_for
from benchmarks.harness import Run
from benchmarks.whole import Row, program, publish
from orebody.synthetic import quest

LONG = {"basket": BASKET, "item": ITEM}


class Input(NamedTuple):
    name: str
    source: Any
    min_count: int

    @property
    def is_dense(self) -> bool:
        return self.name.startswith("ballots")

    @property
    def options(self) -> dict[str, str]:
        if isinstance(self.source, list) or getattr(self.source, "suffix", "") == ".dat":
            return {"layout": "lines"}
        return LONG if BASKET in getattr(self.source, "columns", [BASKET]) else {}


def orders(n_orders: int, n_products: int) -> pl.DataFrame:
    """A shop's export: a row for each product of each order."""
    baskets = quest(
        n_orders, size=6, pattern_size=3, items=n_products, patterns=n_products, seed=21
    )
    names = pl.Series([f"{('Fresh', 'Dried', 'Tinned')[j % 3]} article {j}" for j in baskets.items])
    ids = 700_000 + np.repeat(np.arange(n_orders), np.diff(baskets.rows.starts))
    return pl.DataFrame({BASKET: ids, ITEM: names.gather(baskets.rows.codes), "units": ids % 4 + 1})


def ballots(n_voters: int = 20_000) -> list[list[str]]:
    """Twenty-eight votes by members of three parties: a small input with a large result."""
    random = np.random.default_rng(22)
    lines = random.random((3, 28))[random.choice(3, n_voters, p=[0.55, 0.3, 0.15])] < 0.7
    votes = lines ^ (random.random(lines.shape) < 0.12)
    return [[f"{'NY'[vote]}{j}" for j, vote in enumerate(row)] for row in votes.tolist()]


def write_lines(path: Path, lists: list[list[Any]]) -> Path:
    path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in lists))
    return path


def ours(data: Input, wanted: str, out: Any) -> int:
    baskets, least = orebody.read_baskets(data.source, **data.options), data.min_count
    if wanted == "count":
        return orebody.count_itemsets(baskets, min_count=least)
    if wanted.endswith("rules"):
        sides = {
            "min_confidence": MIN_CONFIDENCE,
            "max_consequent": 1 if wanted == "rules" else None,
        }
        found = orebody.mine_rules(baskets, min_count=least, **sides)
    else:
        found = orebody.mine_itemsets(baskets, min_count=least, kind=wanted)
    if out == "records":
        return sum(1 for record in found if record[0])
    if isinstance(out, str):
        return len(getattr(found, f"to_{out}")())
    found.save(out)
    return len(found)


def _title(wanted: str, out: Any) -> str:
    names = {"all": "Itemsets", "rules": "One-item rules"}
    return names.get(wanted, wanted.capitalize()) + f" to {getattr(out, 'suffix', out)}" * bool(out)


def by_function(data: Input, wanted: str, out: Any) -> Row:
    question = data.source, data.min_count, wanted, out
    peers = {peer.__name__: partial(peer, *question) for peer in peers_for(wanted, data.is_dense)}
    return Row(_title(wanted, out), "function", data.name, partial(ours, data, wanted, out), peers)


def by_command(data: Input, wanted: str, out: Path) -> Row:
    words = (
        ["rules", "--max-consequent", 1] if wanted == "rules" else ["itemsets", "--kind", wanted]
    )
    words += [data.source, "--min-count", data.min_count, "-o", out]
    words += [word for name, value in data.options.items() for word in (f"--{name}", value)]
    question = data.source, data.min_count, wanted, out
    peers = {
        peer.__name__: program("benchmarks.basket_peers", peer.__name__, *question)
        for peer in peers_for(wanted, data.is_dense)
    }
    return Row(_title(wanted, out), "command", data.name, program("orebody", *words), peers)


def rows(folder: Path) -> Iterator[Row]:
    csv, parquet, json, txt = (folder / f"out.{it}" for it in ("csv", "parquet", "json", "txt"))
    shops = []
    for name, n_orders, n_products, least in (
        ("kiosk", 5000, 200, 10),
        ("chain", 600_000, 8000, 60),
    ):
        frame = orders(n_orders, n_products)
        frame.write_csv(folder / f"{name}.csv")
        frame.write_parquet(folder / f"{name}.parquet")
        shops.append(Input(f"{name}.csv", folder / f"{name}.csv", least))
        lists = frame.group_by(BASKET).agg(ITEM)[ITEM].to_list()
        yield by_function(
            Input(f"{name}.parquet", folder / f"{name}.parquet", least), "all", parquet
        )
        yield by_function(Input(f"{name}, pandas", frame.to_pandas(), least), "all", "pandas")
        yield by_function(Input(f"{name}, Polars", frame, least), "all", "polars")
        yield by_function(Input(f"{name}, lists", lists, least), "all", "records")
    votes = Input("ballots.dat", write_lines(folder / "ballots.dat", ballots()), 5000)
    flags = orebody.read_baskets(votes.source, **votes.options)
    onehot = pl.DataFrame(flags.to_item_vectors(), list(flags.items)).to_pandas()
    yield by_function(Input("ballots, one-hot pandas", onehot, 7500), "all", "pandas")
    for out in (parquet, json, txt, "records", "pandas", "polars"):
        yield by_function(votes, "all", out)
    for data in (*shops, votes):
        for wanted in ("all", "closed", "maximal", "generators"):
            yield by_function(data, wanted, csv)
        yield by_function(data, "count", "")
        yield by_command(data, "all", csv)
        data = data._replace(min_count=7500) if data is votes else data
        for wanted, out in (
            ("rules", csv),
            ("rules", "pandas"),
            ("rules", "records"),
        ):
            yield by_function(data, wanted, out)
        yield by_command(data, "rules", csv)
        data = data._replace(min_count=10_500) if data.is_dense else data
        yield by_function(data, "all rules", parquet)
    for name, make, least in (("wide", wide, 9), ("giants", giants, 45)):
        path = write_lines(folder / f"{name}.dat", make().to_item_lists())
        row = by_function(Input(path.name, path, least), "all", csv)
        yield row._replace(peers={"pyfim": row.peers["pyfim"]})  # The others take minutes.


def measure(run: Run) -> None:
    with TemporaryDirectory() as folder:
        publish(run, "baskets", rows(Path(folder)))
