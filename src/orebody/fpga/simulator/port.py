"""A simulated core at its streams."""

import inspect
import pickle
import sys
from pathlib import Path
from time import thread_time
from typing import BinaryIO

import amaranth
import numpy as np

from orebody.fpga.core import Core
from orebody.fpga.port import TILE_WORDS, LocalPort
from orebody.fpga.simulator.compiler import cached
from orebody.fpga.simulator.machine import Machine
from orebody.fpga.simulator.program import Program, program_of
from orebody.fpga.simulator.waveform import Waveform
from orebody.fpga.words import NO_WORDS, Op, Words, pack
from orebody.runtime.cache import source_hash
from orebody.runtime.job import Job

STRETCH_SECONDS = 0.02
"""The compiled loop returns this often, so that Python sees Ctrl-C and draws the progress bar."""

MOST_STRETCH = 1 << 18
PATIENCE_CYCLES = 1 << 25
_RANDOM, _SENT, _RECEIVED, _OVER = 9, 12, 13, 14  # Fields of `Streams` in loops.cpp.


def _program_of(core: Core, probed: bool) -> Program:
    """Amaranth takes seconds to elaborate a large core, so its program is cached too."""

    def translate() -> bytes:
        hardware = core.hardware()
        i, o = hardware.i, hardware.o
        inputs = {"i_valid": i.valid, "i_word": i.payload, "o_ready": o.ready}
        outputs = {"i_ready": i.ready, "o_valid": o.valid, "o_word": o.payload}
        return pickle.dumps(program_of(hardware, inputs, outputs, probed=probed))

    sources = [source_hash(Path(file)) for file in (__file__, inspect.getfile(type(core)))]
    versions = sys.version, amaranth.__version__, np.__version__
    program: Program = pickle.loads(cached((core, probed, sources, versions), translate))
    return program


class SimulatedPort(LocalPort):
    """A port to a core's hardware, compiled. It reports each cycle to the job as progress.

    `stalls` is the chance in each cycle that the sender, and that the receiver, waits. With `vcd`,
    the port is used within `with port.waveform`.
    """

    def __init__(
        self,
        core: Core,
        job: Job | None = None,
        *,
        tile_words: int = TILE_WORDS,
        stalls: float = 0,
        seed: int = 0,
        vcd: BinaryIO | None = None,
    ) -> None:
        super().__init__(core.word_bytes, tile_words)
        program = _program_of(core, probed=vcd is not None)
        self._machine = Machine(program)
        self._job, self._answers = job, np.empty(MOST_STRETCH, np.uint64)
        self.waveform = Waveform(vcd, program.probes) if vcd else None
        pins = program.inputs | program.outputs
        ends = ("valid", 0), ("ready", 0), ("word", 0), ("word", -1)
        addresses = [pins[f"{side}_{pin}"][word] for side in "io" for pin, word in ends]
        self._streams = np.array([*addresses, int(stalls * 2**16), 0, 0, Op.SYNC, 0, 0, 0])
        self.cycles_per_second = self._idle_speed()
        self._machine.reset()
        self._streams[_RANDOM] = seed

    def run(self, parts: list[Words]) -> Words:
        answers = [piece for part in parts if len(part) for piece in self._send(part, False)]
        return np.concatenate([*answers, *self._send(pack(Op.SYNC), True)])[:-1]

    def _send(self, words: Words, drains: bool) -> list[Words]:
        words, streams = np.ascontiguousarray(words, np.uint64), self._streams
        streams[_SENT] = streams[_OVER] = 0
        answers, last_moved = [], self.cycles
        while not streams[_OVER]:
            n_sent = streams[_SENT]
            self._stretch(words, drains)
            answers.append(self._answers[: streams[_RECEIVED]].copy())
            if streams[_RECEIVED] or streams[_SENT] > n_sent:
                last_moved = self.cycles
            elif self.cycles - last_moved > PATIENCE_CYCLES:
                raise RuntimeError("The core neither takes nor gives a word")
        return answers

    def _stretch(self, words: Words, drains: bool) -> None:
        waveform = self.waveform if self.waveform and not self.waveform.is_full else None
        most = min(int(self.cycles_per_second * STRETCH_SECONDS) + 1, MOST_STRETCH)
        n_cycles = self._stream(1 if waveform else most, words, drains)
        self.cycles += n_cycles
        if waveform:
            waveform.add_cycle(self._machine.state)
        if self._job:
            self._job.advance(n_cycles)

    def _stream(self, n_cycles: int, words: Words, drains: bool) -> int:
        self._streams[_RECEIVED] = 0
        arguments = n_cycles, words, len(words), drains, self._answers
        return self._machine.call("stream", self._streams, *arguments)

    def _idle_speed(self) -> float:
        """The logic has no branches, so an idle cycle takes as long as any."""
        n_cycles = 16
        while True:
            start = thread_time()
            self._stream(n_cycles, NO_WORDS, False)
            if (seconds := thread_time() - start) > STRETCH_SECONDS or n_cycles == MOST_STRETCH:
                return n_cycles / seconds
            n_cycles *= 2
