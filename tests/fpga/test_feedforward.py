import numpy as np
import pytest
from amaranth.sim import Simulator

from orebody.fpga.feedforward import SYNC_CLOCKS, Pipeline, delayed
from orebody.fpga.words import Op, pack
from tests.fpga.harness import in_amaranth


class Echo(Pipeline):
    def elaborate(self, platform):
        m = self.frame()
        m.d.comb += self.answer.eq(delayed(m, self.entered, self.latency))
        return m


WORDS = pack(Op.COUNT, np.arange(150))


@pytest.mark.parametrize("latency", [1, 2, 18, 19])
def test_a_pipeline_that_is_never_held_up_takes_a_word_a_clock(latency):
    answers, cycles = in_amaranth(Echo(16, latency), WORDS)
    assert np.array_equal(answers, WORDS)
    assert cycles == len(WORDS) + latency + SYNC_CLOCKS


@pytest.mark.parametrize("latency", [1, 2, 18, 19])
def test_nothing_in_flight_is_lost_while_the_receiver_waits(latency):
    echo, answers = Echo(16, latency), []

    async def bench(context):
        waiting = WORDS.tolist()[::-1]
        for cycle in range(900):
            context.set(echo.o.ready, cycle % 150 >= 100)
            context.set(echo.i.valid, bool(waiting))
            context.set(echo.i.payload.as_value(), waiting[-1] if waiting else 0)
            if context.get(echo.i.valid & echo.i.ready):
                waiting.pop()
            if context.get(echo.o.valid & echo.o.ready):
                answers.append(context.get(echo.o.payload.as_value()))
            await context.tick()

    simulator = Simulator(echo)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert answers == WORDS.tolist()
