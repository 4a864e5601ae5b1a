"""Each FPGA core in the simulator, at its default size, from a file to the processor's itemsets."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import orebody
from benchmarks.harness import Run, agree, duration, note, table
from orebody.fpga.catalog import CORES, core_named
from orebody.fpga.simulator.port import SimulatedPort

BAKERY = Path(__file__).parents[1] / "examples" / "bakery.csv"

CASES = [
    ("groceries.csv", 0.01, list(CORES)),
    ("T10I4D100K.dat*", 0.005, [name for name in CORES if name not in ("systolic", "cam")]),
]
"""The two that are left out would take minutes."""


def _building(name: str) -> float:
    with TemporaryDirectory() as empty, patch.dict(os.environ, OREBODY_CACHE_DIR=empty):
        start = perf_counter()
        SimulatedPort(core_named(name))
        return perf_counter() - start


def _rows(path: Path, support: float, names: list[str]) -> Iterator[list[str]]:
    expected, cycles, seconds = orebody.mine_itemsets(path, min_support=support), {}, {}
    for name in names:
        note(f"{name} on {path.name}")
        start = perf_counter()
        found = orebody.mine_itemsets(
            path, min_support=support, device=f"fpga:{name}", progress=False
        )
        seconds[name], cycles[name] = duration(perf_counter() - start), f"{found.stats['cycles']:,}"
        agree(path.name, core=list(found), cpu=list(expected))
    title = f"{path.name.partition('.')[0]} at {support:.1%}, {len(expected):,} itemsets: cycles"
    yield [title, *(cycles.get(name, "") for name in CORES)]
    yield ["Time to simulate", *(seconds.get(name, "") for name in CORES)]


def simulation(run: Run) -> None:
    for name in CORES:  # Compiles the kernels and the simulators before any clock starts.
        orebody.count_itemsets(BAKERY, min_count=5, device=f"fpga:{name}")
    rows = [
        ["Size", *(f"{core.size} {core.unit}" for core in map(core_named, CORES))],
        ["Time to build, once", *(duration(_building(name)) for name in CORES)],
    ]
    for pattern, support, names in CASES:
        if run.only in pattern and (path := run.data and next(run.data.rglob(pattern), None)):
            rows += _rows(path, support, names)
    run.publish("fpga.md", "simulation", table(["", *(f"`{name}`" for name in CORES)], rows))


SECTIONS = {"simulation": simulation}
