"""The signals of a simulation as a Value Change Dump."""

import io
from typing import BinaryIO

import numpy as np
from vcd import VCDWriter

from orebody.fpga.simulator.logic import WORD
from orebody.fpga.simulator.program import Probe, State

MOST_CHANGES = 2_000_000
"""About 30 MB. A whole search would fill a disk."""

PERIOD_NS = 10


class Waveform:
    """Writes every signal, from the first cycle until the file is full."""

    def __init__(self, file: BinaryIO, probes: list[Probe]) -> None:
        self._text = io.TextIOWrapper(file, "ascii", newline="\n")
        self._writer = VCDWriter(self._text, "1 ns", date="")
        self._clock = self._writer.register_var("pins", "clk", "wire", 1)
        self._probes = probes
        self._variables = [
            self._writer.register_var(probe.path[:-1], probe.path[-1], "wire", probe.width, 0)
            for probe in probes
        ]
        self._addresses = np.concatenate([probe.addresses for probe in probes])
        self._owners = np.repeat(range(len(probes)), [len(probe.addresses) for probe in probes])
        self._before = np.zeros(len(self._addresses), np.uint32)
        self.n_cycles = self._n_changes = 0

    @property
    def is_full(self) -> bool:
        return self._n_changes >= MOST_CHANGES

    def add_cycle(self, state: State) -> None:
        time, words = self.n_cycles * PERIOD_NS, state[self._addresses]
        changed = self._owners[words != self._before].tolist()
        self._writer.change(self._clock, time, 1)
        for j in changed:
            value = 0
            for address in reversed(self._probes[j].addresses):
                value = value << WORD | state.item(address)
            self._writer.change(self._variables[j], time, value)
        self._writer.change(self._clock, time + PERIOD_NS // 2, 0)
        self._before = words
        self.n_cycles += 1
        self._n_changes += len(changed) + 2

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        """Write what is left. The file stays open."""
        self._writer.close(self.n_cycles * PERIOD_NS)
        self._text.detach()
