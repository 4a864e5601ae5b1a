"""Banks of lanes along one bus, which moves a bank a clock. Counts leave in the same direction."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from orebody.fpga.bitvector.ops import (
    ADDRESS_BITS,
    PIECE_BITS,
    TILE_BASKETS,
    TILE_PIECES,
    WORD_BITS,
    LaneOp,
)
from orebody.fpga.feedforward import Pipeline, delayed, lasting
from orebody.fpga.words import Op

BANK_LANES = 8
MOST_LANES = 1024
COUNT = range(TILE_BASKETS + 1)

BUS = data.StructLayout(
    {
        "bits": PIECE_BITS,
        "address": ADDRESS_BITS,
        "lane": range(MOST_LANES),
        **dict.fromkeys(["stores", "fills", "ands", "reads"], 1),
    }
)

READ_PAUSE = 2
"""After `READ` n, the next can be taken n clocks later, and this many more."""

_COUNTING = 4
"""The clocks from an address at a lane's memory until the shared bits are ready to be added."""


def n_banks(n_lanes: int) -> int:
    return -(-n_lanes // BANK_LANES)


def latency(n_lanes: int) -> int:
    """The clocks from a `READ` until the last lane's count is out."""
    return _first_count(n_lanes) + n_lanes


def _first_count(n_lanes: int) -> int:
    return 1 + n_banks(n_lanes) + _COUNTING + 2


class Lane(wiring.Component):
    """A tile of one item's bit vector, and the number of bits that it shares with a prefix.

    `mask` is due a clock after its address. On `capture` the count moves to `shadow`, from where
    it is shifted out while the lane goes on with the next prefix.
    """

    address: In(ADDRESS_BITS)
    bits: In(PIECE_BITS)
    write: In(1)
    mask: In(PIECE_BITS)
    capture: In(1)
    behind: In(COUNT)
    shadow: Out(COUNT)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tile = m.submodules.tile = Memory(shape=PIECE_BITS, depth=TILE_PIECES, init=[])
        write, read = tile.write_port(), tile.read_port()
        m.d.comb += [write.addr.eq(self.address), write.data.eq(self.bits), write.en.eq(self.write)]
        m.d.comb += read.addr.eq(self.address)
        shared, count = delayed(m, read.data & self.mask), Signal(COUNT)
        thirds = [delayed(m, _ones_of_six(shared[at : at + 6])) for at in range(0, PIECE_BITS, 6)]
        m.d.sync += count.eq(Mux(self.capture, 0, count + delayed(m, sum(thirds[1:], thirds[0]))))
        m.d.sync += self.shadow.eq(Mux(self.capture, count, self.behind))
        return m


def _ones_of_six(bits: Value) -> Value:
    """Four full adders, spelled as gates: they are two levels of LUTs and no carry chain."""

    def add(a: Value, b: Value, c: Value | int) -> tuple[Value, Value]:
        return a ^ b ^ c, a & b | c & (a | b)

    (low, low_carry), (high, high_carry) = add(*bits[:3]), add(*bits[3:])
    return Cat(low ^ high, *add(low_carry, high_carry, low & high))


class Bank(wiring.Component):
    """A few lanes that share one stage of the bus. Lane 0's count leaves first."""

    number: In(range(MOST_LANES // BANK_LANES))
    bus_in: In(BUS)
    bus: Out(BUS)
    behind: In(COUNT)
    counts: Out(COUNT)

    def __init__(self, n_lanes: int) -> None:
        super().__init__()
        self._n_lanes = n_lanes

    def elaborate(self, platform: object) -> Module:
        m, coming, bus = Module(), self.bus_in, self.bus
        m.d.sync += bus.eq(coming)
        mask, capture = delayed(m, Mux(bus.ands, bus.bits, 0)), delayed(m, bus.reads, _COUNTING)
        behind, low = self.behind, (BANK_LANES - 1).bit_length()
        stores_here = coming.stores & (coming.lane[low:] == self.number)
        for j in reversed(range(self._n_lanes)):
            lane = m.submodules[f"lane{j}"] = Lane()
            m.d.sync += lane.write.eq(coming.fills | stores_here & (coming.lane[:low] == j))
            m.d.comb += [lane.address.eq(bus.address), lane.bits.eq(bus.bits), lane.mask.eq(mask)]
            m.d.comb += [lane.capture.eq(capture), lane.behind.eq(behind)]
            behind = lane.shadow
        m.d.sync += self.counts.eq(behind)  # The next bank captures a clock later.
        return m


class Lanes(Pipeline):
    """A `READ` waits until the counts of the one before it are on their way."""

    def __init__(self, n_lanes: int) -> None:
        super().__init__(WORD_BITS, latency(n_lanes))
        self._n_lanes = n_lanes

    def elaborate(self, platform: object) -> Module:
        m, word, n_lanes = self.frame(), self.entered, self._n_lanes
        bus, counts = Signal(BUS), 0
        m.d.sync += Cat(bus.bits, bus.address).eq(word.value)
        ops = LaneOp.STORE, LaneOp.FILL, LaneOp.AND, Op.READ
        for flag, op in zip((bus.stores, bus.fills, bus.ands, bus.reads), ops, strict=True):
            m.d.sync += flag.eq(word.valid & (word.op == op))
        with m.If(word.valid & (word.op == LaneOp.SELECT)):
            m.d.sync += bus.lane.eq(word.value)

        reads = word.valid & (word.op == Op.READ)
        shifting = lasting(m, reads, word.value[: n_lanes.bit_length()], 2 * n_lanes)
        m.d.comb += self.waits.eq((self.i.payload.op == Op.READ) & (reads | shifting))

        for number in reversed(range(n_banks(n_lanes))):
            bank = Bank(min(BANK_LANES, n_lanes - number * BANK_LANES))
            m.submodules[f"bank{number}"] = bank
            m.d.comb += [bank.number.eq(number), bank.bus_in.eq(bus), bank.behind.eq(counts)]
            bus, counts = bank.bus, bank.counts
        m.d.comb += [self.answer.op.eq(Op.COUNT), self.answer.value.eq(counts)]
        m.d.comb += self.answer.valid.eq(delayed(m, shifting, _first_count(n_lanes) - 1))
        return m
