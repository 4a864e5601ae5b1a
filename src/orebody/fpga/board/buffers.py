"""The replay buffer that feeds a core, and the outbox that keeps its answers for the host."""

from amaranth import Array, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from orebody.fpga.board.frames import OUTBOX_WORDS
from orebody.fpga.feedforward import delayed, landing

BANK_BITS = 14
"""A block RAM is this deep at its narrowest, so a bank needs no multiplexer after its RAMs."""

_READING = 4
"""The clocks from asking for a word until it is picked from its bank."""


def store_signature(word_bits: int) -> wiring.Signature:
    return wiring.Signature({"valid": Out(1), "address": Out(16), "word": Out(word_bits)})


class ReplayBuffer(wiring.Component):
    """On `play`, streams `length` words from `start`, one a clock if they are taken."""

    def __init__(self, word_bits: int, address_bits: int) -> None:
        self._address_bits = address_bits
        super().__init__(
            {
                "store": In(store_signature(word_bits)),
                "play": In(1),
                "start": In(16),
                "length": In(16),
                "playing": Out(1),
                "o": Out(stream.Signature(word_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        address, word = Signal(self._address_bits), Signal.like(self.store.word)
        further = Signal(range(-1, 1 << 16), init=-1)
        room = Signal()
        reads = self.playing & room
        m.d.comb += self.playing.eq(~further[-1])
        with m.If(self.play):
            m.d.sync += [address.eq(self.start), further.eq(self.length - 1)]
        with m.Elif(reads):
            m.d.sync += [address.eq(address + 1), further.eq(further - 1)]

        low, asked = min(BANK_BITS, self._address_bits), delayed(m, address)
        banks = [self._bank(m, j, asked[:low]) for j in range(1 << self._address_bits - low)]
        m.d.sync += word.eq(Array(banks)[delayed(m, asked[low:], 2)])
        m.d.comb += room.eq(landing(m, word, delayed(m, reads, _READING), self.o, _READING))
        return m

    def _bank(self, m: Module, number: int, address: Signal) -> Signal:
        """One bank's word at an address, two clocks later."""
        store, low = self.store, len(address)
        bank = m.submodules[f"bank{number}"] = Memory(
            shape=len(store.word), depth=1 << low, init=[]
        )
        write, read = bank.write_port(), bank.read_port()
        m.d.sync += [write.addr.eq(store.address[:low]), write.data.eq(store.word)]
        m.d.sync += write.en.eq(store.valid & (store.address[low:] == number))
        m.d.comb += read.addr.eq(address)
        return delayed(m, read.data)


class Outbox(wiring.Component):
    """A ring of answers. `turn` frees the `n_offered`, and soon after offers all that are left."""

    TURNING = 2
    """The clocks until `n_offered` is new."""

    def __init__(self, word_bits: int) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(word_bits)),
                "turn": In(1),
                "n_offered": Out(range(OUTBOX_WORDS)),
                "place": In(range(OUTBOX_WORDS)),
                "answer": Out(word_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ring = m.submodules.ring = Memory(shape=len(self.answer), depth=OUTBOX_WORDS, init=[])
        write, read = ring.write_port(), ring.read_port()
        oldest, n_kept = Signal.like(self.place), Signal.like(self.place)
        m.d.sync += [write.en.eq(self.i.valid & self.i.ready), write.data.eq(self.i.payload)]
        with m.If(write.en):
            m.d.sync += write.addr.eq(write.addr + 1)
        # `ready` learns of a word some clocks late, so it falls before the ring is full.
        m.d.sync += [n_kept.eq(write.addr - oldest), self.i.ready.eq(~n_kept[3:].all())]
        with m.If(self.turn):
            m.d.sync += oldest.eq(oldest + self.n_offered)
        with m.If(delayed(m, self.turn, self.TURNING - 1)):
            m.d.sync += self.n_offered.eq(write.addr - oldest)
        m.d.sync += [read.addr.eq(oldest + self.place), self.answer.eq(read.data)]
        return m
