"""A compiled design at its pins."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orebody.fpga.simulator.compiler import library_of
from orebody.fpga.simulator.program import State, program_of
from orebody.fpga.words import Words

_Arguments = int | NDArray[Any]


class Machine:
    """A design of one clock, which starts as after a reset and keeps its state between calls.

    `inputs` and `outputs` name the signals that are its pins, each of 64 bits at most.
    """

    def __init__(
        self, design: Any, inputs: dict[str, Any], outputs: dict[str, Any], *, probed: bool = False
    ) -> None:
        self.program = program_of(design, inputs, outputs, probed=probed)
        self._inputs, self._outputs = list(inputs), list(outputs)
        self._library = library_of(self.program.source)
        self._library.stream.restype = ctypes.c_int64
        self._states = np.stack([self.program.state] * 2)
        self._memory = self.program.memory.copy()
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
        pins = self.program.pins
        columns = np.broadcast_arrays(*(np.asarray(levels[n], np.uint64) for n in self._inputs))
        halves = [
            (column >> np.uint64(32 * word)).astype(np.uint32)
            for name, column in zip(self._inputs, columns, strict=True)
            for word in range(len(pins[name]))
        ]
        given = np.stack(halves, axis=1)
        inputs, outputs = (
            np.array([address for name in names for address in pins[name]], np.int64)
            for names in (self._inputs, self._outputs)
        )
        seen = np.empty((len(given), len(outputs)), np.uint32)
        self.call("drive", len(given), len(inputs), inputs, given, len(outputs), outputs, seen)
        words = iter(seen.T.astype(np.uint64))
        return {
            name: np.bitwise_or.reduce([next(words) << 32 * j for j in range(len(pins[name]))])
            for name in self._outputs
        }
