"""Ways to run a core that the tests of every core share."""

import random

import numpy as np
from amaranth.sim import Simulator

import orebody
from orebody.fpga.core import Search
from orebody.fpga.port import TILE_WORDS, LocalPort
from orebody.fpga.words import Op, pack
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import rank_items, take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources


class TwinPort(LocalPort):
    """A port to a core's software twin. It counts no cycles."""

    def __init__(self, core, tile_words=TILE_WORDS):
        super().__init__(core.word_bytes, tile_words)
        self._twin = core.twin()

    def run(self, parts):
        return self._twin(np.concatenate([*parts, pack(Op.SYNC)]))[:-1]


class RecordingPort(TwinPort):
    """Keeps the words that go in and out."""

    def __init__(self, core, tile_words=TILE_WORDS):
        super().__init__(core, tile_words)
        self.sent, self.answers = [], []

    def run(self, parts):
        self.sent.append(np.concatenate(parts))
        self.answers.append(super().run(parts))
        return self.answers[-1]


def in_amaranth(hardware, words, stalls=0.0, seed=0):
    """The answers to words and a SYNC in Amaranth's own simulator, and the cycles they take."""
    waiting, answers, cycles = [*map(int, words), int(Op.SYNC)][::-1], [], 0
    chance = random.Random(seed).random

    async def bench(context):
        nonlocal cycles
        i, o, offered = hardware.i, hardware.o, False
        while not answers or answers[-1] != Op.SYNC:
            offered = bool(waiting) and (offered or chance() >= stalls)
            context.set(i.valid, offered)
            context.set(i.payload.as_value(), waiting[-1] if offered else 0)
            context.set(o.ready, chance() >= stalls)
            if offered and context.get(i.ready):
                waiting.pop()
                offered = False
            if context.get(o.valid & o.ready):
                answers.append(context.get(o.payload.as_value()))
            await context.tick()
            cycles += 1
            assert cycles < 1_000_000

    simulator = Simulator(hardware)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return np.array(answers[:-1], np.uint64), cycles


def search_of(baskets, min_count, **options):
    """What a driver is given for some baskets."""
    baskets, job = orebody.read_baskets(baskets), Job(Resources(progress=False), "Mining")
    census = take_census(baskets.rows, len(baskets.items), job)
    return Search(census, rank_items(census.counts, min_count), Query(min_count, **options), job)
