"""A core with all that lies between it and two serial pins."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from orebody.fpga.board.buffers import Outbox, ReplayBuffer
from orebody.fpga.board.frames import VERSION, Identity
from orebody.fpga.board.link import Listener, Speaker
from orebody.fpga.board.uart import Receiver, Transmitter
from orebody.fpga.core import Core
from orebody.fpga.feedforward import delayed


class Shell(wiring.Component):
    """rx, the listener, the replay buffer, the core, the outbox, the speaker and tx, in a line."""

    rx: In(1, init=1)
    tx: Out(1, init=1)
    busy: Out(1)

    def __init__(self, core: Core, clocks_a_bit: float, buffer_words: int) -> None:
        super().__init__()
        self._core, self._clocks_a_bit = core, clocks_a_bit
        self._buffer_bits = (buffer_words - 1).bit_length()

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        name = core.name.encode()
        identity = Identity(VERSION, name, core.size, core.word_bytes, self._buffer_bits)
        m.submodules.receiver = receiver = Receiver(self._clocks_a_bit)
        m.submodules.listener = listener = Listener(core.word_bits)
        m.submodules.buffer = buffer = ReplayBuffer(core.word_bits, self._buffer_bits)
        m.submodules.core = hardware = core.hardware()
        m.submodules.outbox = outbox = Outbox(core.word_bits)
        m.submodules.speaker = speaker = Speaker(identity)
        m.submodules.transmitter = transmitter = Transmitter(self._clocks_a_bit)

        wiring.connect(m, listener.store, buffer.store)
        wiring.connect(m, buffer.o, hardware.i)
        wiring.connect(m, hardware.o, outbox.i)
        wiring.connect(m, speaker.bytes, transmitter.bytes)
        m.d.comb += [
            receiver.pin.eq(self.rx),
            listener.byte.eq(receiver.byte),
            listener.strobe.eq(receiver.strobe),
            buffer.start.eq(listener.request.start),
            buffer.length.eq(listener.request.n_played),
            outbox.place.eq(speaker.place),
            speaker.answer.eq(outbox.answer),
            speaker.status.playing.eq(buffer.playing),
            speaker.status.n_answers.eq(outbox.n_offered),
            self.tx.eq(transmitter.pin),
        ]
        self._obey(m, listener, buffer, outbox, speaker)

        # Clocks in which the core waits for the line, to give or to take words, are not its own.
        m.d.sync += self.busy.eq(hardware.i.valid & hardware.o.ready)
        with m.If(self.busy):
            m.d.sync += speaker.status.cycles.eq(speaker.status.cycles + 1)
        return m

    def _obey(
        self, m: Module, listener: Listener, buffer: ReplayBuffer, outbox: Outbox, speaker: Speaker
    ) -> None:
        """Carry out a sound request if it is the next one, and reply in any case."""
        request, status = listener.request, speaker.status
        following = Signal.like(status.sequence)
        m.d.sync += following.eq(status.sequence + 1)
        is_next = status.greeted[0] & (request.sequence == following)
        m.d.sync += listener.fresh.eq(request.hello[0] | is_next)
        heard = listener.heard & speaker.idle
        accepted = delayed(m, heard & listener.fresh)
        with m.If(accepted):
            m.d.sync += [status.sequence.eq(request.sequence), status.greeted.eq(1)]
        m.d.sync += buffer.play.eq(accepted & request.n_played.any())
        m.d.comb += outbox.turn.eq(accepted)
        m.d.comb += speaker.begin.eq(delayed(m, heard, Outbox.TURNING + 2))
