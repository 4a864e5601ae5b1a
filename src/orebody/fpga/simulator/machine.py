"""A compiled design at its pins."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orebody.fpga.simulator.compiler import library_of
from orebody.fpga.simulator.logic import WORD
from orebody.fpga.simulator.program import Program, State
from orebody.fpga.words import Words

_Arguments = int | NDArray[Any]


class Machine:
    """It starts as after a reset, and keeps its state between calls."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._library = library_of(program.source)
        self._library.stream.restype = ctypes.c_int64
        self._states = np.stack([program.state] * 2)
        self._memory = program.memory.copy()
        self._pointers = np.array([a.ctypes.data for a in (*self._states, self._memory)], np.uintp)

    @property
    def state(self) -> State:
        now: State = self._states[int(self._pointers[0] > self._pointers[1])]
        return now

    def reset(self) -> None:
        self._states[:], self._memory[:] = self.program.state, self.program.memory

    def call(self, loop: str, *arguments: _Arguments) -> int:
        """Run one of the loops in `loops.cpp`."""
        passed = [
            ctypes.c_void_p(value.ctypes.data)
            if isinstance(value, np.ndarray)
            else ctypes.c_int64(value)
            for value in (self._pointers, *arguments)
        ]
        return int(getattr(self._library, loop)(*passed))

    def drive(self, **levels: ArrayLike) -> dict[str, Words]:
        """Give every input one value a cycle. Returns each output's, just before each edge."""
        inputs, outputs = self.program.inputs, self.program.outputs
        halves = [
            (np.asarray(levels[name], np.uint64) >> np.uint64(WORD * word)).astype(np.uint32)
            for name, addresses in inputs.items()
            for word in range(len(addresses))
        ]
        given = np.stack(np.broadcast_arrays(*halves), axis=1)
        ins, outs = (np.concatenate(list(pins.values())) for pins in (inputs, outputs))
        seen = np.empty((len(given), len(outs)), np.uint32)
        self.call("drive", len(given), len(ins), ins, given, len(outs), outs, seen)
        words = iter(seen.T.astype(np.uint64))
        return {
            name: np.bitwise_or.reduce([next(words) << WORD * j for j in range(len(addresses))])
            for name, addresses in outputs.items()
        }
