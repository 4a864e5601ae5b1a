"""The whole design, simulated at its two serial pins, behind what looks like a serial port."""

import numpy as np

from orebody.fpga.board.shell import Shell
from orebody.fpga.simulator.machine import Machine
from orebody.fpga.simulator.program import program_of

SILENT_BITS = 60
"""A read gives up after so long a silence, where a real one would time out."""


def intact(data):
    return data


class SimulatedLine:
    """Faults are functions of the bytes `to_board` and `to_host`, and of the levels `at_pin`.

    The host's bits last `skew` times as long as the board's.
    """

    def __init__(self, core, clocks_a_bit=8, buffer_words=4096):
        shell = Shell(core, clocks_a_bit, buffer_words)
        self._machine = Machine(program_of(shell, {"rx": shell.rx}, {"tx": shell.tx}))
        self._clocks_a_bit = clocks_a_bit
        self.power_on()

    def power_on(self):
        self._machine.reset()
        self.to_board = self.to_host = self.at_pin = intact
        self.skew, self._levels, self._received = 1, np.ones(0, np.uint8), b""

    @property
    def _bit(self):
        return self._clocks_a_bit * self.skew

    def write(self, data):
        bits = np.unpackbits(np.frombuffer(self.to_board(data), np.uint8), bitorder="little")
        framed = np.pad(bits.reshape(-1, 8), [(0, 0), (1, 1)], constant_values=[(0, 0), (0, 1)])
        clocks = np.arange(int(framed.size * self._bit))
        self._drive(self.at_pin(framed.ravel()[(clocks / self._bit).astype(int)]))
        self._listen()

    def read(self, size):
        data, self._received = self._received[:size], self._received[size:]
        return data

    def _drive(self, levels):
        if len(levels):
            seen = self._machine.drive(rx=levels)["tx"].astype(np.uint8)
            self._levels = np.concatenate([self._levels, seen])

    def _listen(self):
        """Run until the board is silent, and decode what it said as a UART would."""
        n_silent = int(SILENT_BITS * self._bit)
        self._drive(np.ones(n_silent))
        while not self._levels[-n_silent:].all():
            self._drive(np.ones(max(5 * n_silent, len(self._levels) // 8)))
        levels, self._levels, starts = self._levels, self._levels[:0], []
        middles = ((np.arange(10) + 0.5) * self._bit).astype(int)
        for fall in (np.flatnonzero(levels[1:] < levels[:-1]) + 1).tolist():
            if not starts or fall > starts[-1] + middles[-1]:
                starts.append(fall)
        if starts:
            bits = levels[np.add.outer(starts, middles)]
            assert bits[:, -1].all(), "a stop bit is missing"
            self._received += self.to_host(np.packbits(bits[:, 1:-1], bitorder="little").tobytes())
