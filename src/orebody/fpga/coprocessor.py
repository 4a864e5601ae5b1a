"""A core as one of `itemsets.mining`'s algorithms."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.catalog import core_named
from orebody.fpga.core import Core, Search
from orebody.fpga.port import TILE_WORDS, Port
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.runtime.files import FilePath, replacing
from orebody.runtime.job import Job

log = logging.getLogger("orebody")

LONG_SECONDS = 3
"""A simulation that takes longer says so first."""

_UNITS = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}


class Coprocessor:
    """Mines on the board at a serial `port`, or else in the simulator.

    A query for the `top` itemsets may take several searches, whose costs add up.
    """

    def __init__(self, name: str, size: int | None, vcd: FilePath | None, port: str | None) -> None:
        self._core, self._size, self._vcd, self._port = core_named(name, size), size, vcd, port
        self._cycles = self._link_bytes = 0

    def __call__(
        self, census: Census, ranking: Ranking, query: Query, job: Job
    ) -> tuple[PrefixTree, dict[str, Any]]:
        with Job(job.resources.here(quiet=True), "") as quiet:  # The port draws the only bar.
            search = Search(census, ranking, query, quiet)
            with self._board(job) if self._port else self._simulator(search, job) as (core, port):
                tree, stats = core.mine(search, port)
        self._cycles += port.cycles
        self._link_bytes += port.link_bytes
        costs = {"core_size": core.size, "cycles": self._cycles, "link_bytes": self._link_bytes}
        return tree, costs | stats

    @contextmanager
    def _board(self, job: Job) -> Iterator[tuple[Core, Port]]:
        from orebody.fpga.board.port import open_board

        job.begin("Mining on the board")
        with open_board(str(self._port), self._core.name, self._size, job) as board:
            yield board.core, board

    @contextmanager
    def _simulator(self, search: Search, job: Job) -> Iterator[tuple[Core, Port]]:
        """The formula comes first, so what the core would refuse late is refused at once."""
        from orebody.fpga.simulator.port import SimulatedPort

        core = self._core
        n_cycles = core.predict(search, TILE_WORDS).cycles
        with replacing(self._vcd) if self._vcd else nullcontext() as vcd:
            port = SimulatedPort(core, job, vcd=vcd)
            seconds = n_cycles / port.cycles_per_second
            if seconds > LONG_SECONDS and job.resources.progress is not False:
                what = f"{n_cycles:,} cycles of the {core.name} core"
                log.warning("Simulating %s will take about %s.", what, duration(seconds))
            job.begin(f"Simulating the {core.name} core", n_cycles)
            with port.waveform or nullcontext():
                yield core, port
        if port.waveform and port.waveform.n_cycles < port.cycles:
            log.warning(
                "%s is full after the first %s of %s cycles. For all, mine fewer baskets or items.",
                *(self._vcd, f"{port.waveform.n_cycles:,}", f"{port.cycles:,}"),
            )


def duration(seconds: float) -> str:
    """A time to two digits, in the largest unit of which it has two.

    >>> duration(3.4), duration(112), duration(7000), duration(1e6)
    ('3 seconds', '110 seconds', '120 minutes', '12 days')
    """
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "seconds")
    return f"{float(f'{seconds / _UNITS.get(unit, 1):.2g}'):,.0f} {unit}"
