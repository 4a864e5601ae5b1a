"""Pieces from which stages are built."""

from itertools import pairwise
from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring

from orebody.fpga.core import Stage


def elastic(m: Module, o: Any, word: Value, is_valid: Value) -> Value:
    """Drive a stream from a buffer of two words. Returns whether it takes one in this cycle.

    That comes from a register, so a stall travels back one stage a clock. The second word is the
    one that arrives meanwhile.
    """
    out = Signal(len(Value.cast(word)), reset_less=True)
    spare, has_room = Signal.like(out), Signal(init=1)
    moves = o.ready | ~o.valid
    m.d.comb += o.payload.eq(out)
    with m.If(has_room):
        m.d.sync += spare.eq(word)
    with m.If(moves):
        m.d.sync += [out.eq(Mux(has_room, word, spare)), o.valid.eq(is_valid | ~has_room)]
    m.d.sync += has_room.eq(moves | (has_room & ~is_valid))
    return has_room


def chain(m: Module, whole: Stage, stages: dict[str, Stage]) -> None:
    """Make a stage out of others in a line."""
    for name, stage in stages.items():
        m.submodules[name] = stage
    line = list(stages.values())
    wiring.connect(m, wiring.flipped(whole.i), line[0].i)
    for before, after in pairwise(line):
        wiring.connect(m, before.o, after.i)
    wiring.connect(m, line[-1].o, wiring.flipped(whole.o))
