"""The five FPGA cores at full size, beside the processor. The tables go to docs/fpga.md.

Area and Fmax are from the reports of `fpga_builds`, which builds any that is missing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np

import orebody
from benchmarks.fpga_builds import FULL_SIZES, report_of
from benchmarks.harness import Run, agree, duration, note, table, timed, times
from orebody.data.baskets import Baskets
from orebody.data.rows import Rows
from orebody.fpga.board.frames import BAUD, BITS_A_BYTE, STAGING_WORDS
from orebody.fpga.catalog import core_named
from orebody.fpga.core import Core, Search
from orebody.fpga.port import Cost
from orebody.fpga.simulator.port import SimulatedPort
from orebody.itemsets.levelwise.driver import apriori
from orebody.itemsets.query import Query, least_count
from orebody.itemsets.ranking import rank_items, take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.synthetic import quest

PAGE = "fpga.md"

PUBLISHED = {
    "systolic": "4x software",
    "cam": "24x software",
    "happi": "47-122x `systolic`",
}

MOST_SIMULATED = 25_000_000
"""Longer runs are not simulated. Their formula is checked on a sample of the same baskets."""

SAMPLE_BASKETS, SAMPLE_CYCLES = 2000, 10_000_000
"""A sample's support is raised until it takes no more cycles than these."""


class Data(NamedTuple):
    name: str
    baskets: Baskets
    support: float

    def search(self, n_baskets: int | None = None) -> Search:
        starts, codes = self.baskets.rows
        starts = starts if n_baskets is None else starts[: n_baskets + 1]
        job = Job(Resources(threads=1, progress=False), self.name)
        census = take_census(Rows(starts, codes), len(self.baskets.items), job)
        query = Query(least_count(self.support, census.rows.n_rows))
        return Search(census, rank_items(census.counts, query.min_count), query, job)


def _data(run: Run) -> Iterator[Data]:
    shapes = [(40, 10, 0.01), (5, 2, 0.005), (10, 4, 0.005), (15, 6, 0.005), (20, 8, 0.005)]
    published = run.data and next(run.data.rglob("T10I4D100K.dat*"), None)
    if published:
        yield Data("FIMI's T10I4D100K", orebody.read_baskets(published), 0.005)
    for size, pattern_size, support in shapes:
        baskets = quest(100_000, size=size, pattern_size=pattern_size)
        yield Data(f"T{size}I{pattern_size}D100K", baskets, support)


@dataclass(frozen=True)
class Entrant:
    """A core as it was built."""

    core: Core
    tile_words: int
    fmax_mhz: float

    @cached_property
    def _port(self) -> SimulatedPort:
        return SimulatedPort(self.core, tile_words=self.tile_words)

    def simulate(self, search: Search) -> Cost:
        port = self._port
        port.cycles = port.link_bytes = 0
        trees = self.core.mine(search, port)[0], apriori(*search)[0]
        agree(self.core.name, core=np.array(trees[0]).tolist(), cpu=np.array(trees[1]).tolist())
        return Cost(port.cycles, port.link_bytes)


class Outcome(NamedTuple):
    cost: Cost
    is_simulated: bool
    error: float  # of the formula's cycles, as a share of the simulator's
    core_seconds: float

    @property
    def link_seconds(self) -> float:
        return self.cost.link_bytes * BITS_A_BYTE / BAUD


def _outcome(entrant: Entrant, data: Data) -> Outcome:
    note(f"{entrant.core.name} on {data.name}")
    search = data.search()
    cost = predicted = entrant.core.predict(search, entrant.tile_words)
    if is_simulated := cost.cycles <= MOST_SIMULATED:
        cost = counted = entrant.simulate(search)
    else:
        while predicted.cycles > SAMPLE_CYCLES:
            data = data._replace(support=1.25 * data.support)
            search = data.search(SAMPLE_BASKETS)
            predicted = entrant.core.predict(search, entrant.tile_words)
        counted = entrant.simulate(search)
    error = abs(predicted.cycles / counted.cycles - 1)
    return Outcome(cost, is_simulated, error, cost.cycles / entrant.fmax_mhz / 1e6)


def _area_rows(reports: list[dict[str, Any]]) -> Iterator[list[str]]:
    def share(report: dict[str, Any], resource: str) -> str:
        own = report["used"][resource] - report["shell"][resource]
        return f"{own:,} ({own / report['available'][resource]:.0%})"

    for label, resource in [
        ("LUTs", "luts"),
        ("Flip-flops", "flip_flops"),
        ("Block RAMs", "block_rams"),
    ]:
        yield [label, *(share(report, resource) for report in reports), ""]
    yield ["Fmax", *(f"{report['fmax_mhz']:.0f} MHz" for report in reports), ""]


def _data_rows(data: Data, outcomes: list[Outcome], cpu: tuple[float, int]) -> list[list[str]]:
    def row(label: str, cell: Callable[[Outcome], str], last: str = "") -> list[str]:
        return [label, *map(cell, outcomes), last]

    def millions(n: int) -> str:
        return f"{n / 1e6:,.0f} M" if n >= 99.95e6 else f"{n / 1e6:.3g} M"

    def seconds(n: float) -> str:
        return f"{n:,.0f} s" if n >= 10 else duration(n)

    title, array = f"**{data.name} at {data.support:.1%}**: {cpu[1]:,} itemsets", outcomes[0].cost
    return [
        row(title, lambda _: ""),
        row(
            "Cycles", lambda each: millions(each.cost.cycles) + ("" if each.is_simulated else " †")
        ),
        row("Fewer than `systolic`", lambda each: times(array.cycles / each.cost.cycles)),
        row("Link bytes", lambda each: millions(each.cost.link_bytes)),
        row("Time at Fmax", lambda each: seconds(each.core_seconds), duration(cpu[0])),
        row("With the link", lambda each: seconds(each.core_seconds + each.link_seconds)),
    ]


def _error(share: float) -> str:
    return f"under {ceil(1e4 * share) / 100:g}%" if share else "none"


def _on_cpu(data: Data) -> tuple[float, int]:
    mine = partial(orebody.mine_itemsets, data.baskets, min_support=data.support, threads=1)
    mine()  # Loads the kernels before the clock starts.
    return timed(mine, len)


def comparison(run: Run) -> None:
    chosen = [data for data in _data(run) if run.only in data.name]
    on_cpu = [_on_cpu(data) for data in chosen]
    reports = {name: report_of(name) for name in FULL_SIZES}
    entrants = [
        Entrant(core_named(name, own["size"]), own["buffer_words"] - STAGING_WORDS, own["fmax_mhz"])
        for name, own in reports.items()
    ]
    rows = [
        ["Size", *(f"{each.core.size} {each.core.unit}" for each in entrants), "1 thread"],
        *_area_rows(list(reports.values())),
        ["Published claim", *(PUBLISHED.get(name, "") for name in reports), ""],
    ]
    outcomes = [[_outcome(entrant, data) for entrant in entrants] for data in chosen]
    for data, own, cpu in zip(chosen, outcomes, on_cpu, strict=True):
        rows += _data_rows(data, own, cpu)
    errors = (max(each.error for each in own) for own in zip(*outcomes, strict=True))
    rows.append(["**Formula's worst error**", *map(_error, errors), ""])
    header = ["", *(f"`{name}`" for name in reports), "Orebody on the CPU"]
    run.publish(PAGE, "comparison", table(header, rows))


SECTIONS = {"comparison": comparison}
