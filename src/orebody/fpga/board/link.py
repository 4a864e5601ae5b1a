"""The hardware that reads requests and writes replies, as `frames` lays them out."""

from struct import Struct, calcsize

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from orebody.fpga.board import frames
from orebody.fpga.board.buffers import store_signature
from orebody.fpga.board.frames import CHECK_BYTES, Identity, Request, Status
from orebody.fpga.feedforward import delayed


def _layout(fields: tuple[str, ...], packing: Struct) -> data.StructLayout:
    widths = (8 * calcsize(f"<{code}") for code in packing.format[1:])
    return data.StructLayout(dict(zip(fields, widths, strict=True)))


REQUEST = _layout(Request._fields, frames.REQUEST)
STATUS = _layout(Status._fields, frames.STATUS)

_SETTLING = 3
"""The clocks from a byte until it is known whether the frame is sound with it."""


class Listener(wiring.Component):
    """Checks requests, and stores the words of one whose head is sound and `fresh`.

    `heard` pulses at the end of a wholly sound request. A START byte always begins anew.
    """

    def __init__(self, word_bits: int) -> None:
        super().__init__(
            {
                "byte": In(8),
                "strobe": In(1),
                "request": Out(REQUEST),
                "fresh": In(1),
                "store": Out(store_signature(word_bits)),
                "heard": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        begins, arrives, byte = self._unescape(m)
        crc = m.submodules.crc = CRC32_ISO_HDLC(data_width=8).create()
        m.d.comb += [crc.start.eq(begins), crc.valid.eq(arrives), crc.data.eq(byte)]
        sound, settled = delayed(m, crc.match_detected), delayed(m, arrives, _SETTLING)

        head, word = Signal(REQUEST.size + 8 * CHECK_BYTES), self.store.word
        n_bytes, n_words = Signal(range(len(head) // 8 + 1)), Signal(16)
        is_last, has_words = delayed(m, n_bytes == 1), delayed(m, n_words.any())
        m.d.comb += self.request.eq(head)
        m.d.sync += [self.store.valid.eq(0), self.heard.eq(0)]
        with m.If(self.store.valid):
            m.d.sync += self.store.address.eq(self.store.address + 1)
        with m.If(settled):
            m.d.sync += n_bytes.eq(n_bytes - 1)

        def unless_restarted() -> None:
            with m.If(begins):
                m.d.sync += n_bytes.eq(len(head) // 8)
                m.next = "head"

        with m.FSM():
            with m.State("idle"):
                unless_restarted()
            with m.State("head"):
                with m.If(arrives):
                    m.d.sync += head.eq(Cat(head[8:], byte))
                m.d.sync += self.store.address.eq(self.request.start)
                m.d.sync += n_words.eq(self.request.n_stored)
                with m.If(settled & is_last & sound):
                    m.next = "between"
                with m.Elif(settled & is_last):
                    m.next = "idle"
                unless_restarted()
            with m.State("between"):
                m.d.sync += n_words.eq(n_words - 1)
                m.d.sync += n_bytes.eq(Mux(has_words, len(word) // 8, CHECK_BYTES))
                with m.If(has_words):
                    m.next = "word"
                with m.Else():
                    m.next = "check"
            with m.State("word"):
                with m.If(settled):
                    m.d.sync += word.eq(Cat(word[8:], byte))
                with m.If(settled & is_last):
                    m.d.sync += self.store.valid.eq(self.fresh)
                    m.next = "between"
                unless_restarted()
            with m.State("check"):
                with m.If(settled & is_last):
                    m.d.sync += self.heard.eq(sound)
                    m.next = "idle"
                unless_restarted()
        return m

    def _unescape(self, m: Module) -> tuple[Signal, Signal, Signal]:
        """A pulse for START, a pulse for a byte of the frame, and that byte."""
        is_start, is_escape = self.byte == frames.START, self.byte == frames.ESCAPE
        escaped, byte = Signal(), Signal(8)
        with m.If(self.strobe):
            m.d.sync += [escaped.eq(is_escape), byte.eq(self.byte ^ Mux(escaped, frames.FLIP, 0))]
        arrives = self.strobe & ~is_start & ~is_escape
        return delayed(m, self.strobe & is_start), delayed(m, arrives), byte


class Speaker(wiring.Component):
    """Writes a reply when told to `begin`. It reads answer number `place` from `answer`."""

    def __init__(self, identity: Identity) -> None:
        self._identity = int.from_bytes(frames.IDENTITY.pack(*identity), "little")
        super().__init__(
            {
                "begin": In(1),
                "idle": Out(1),
                "status": In(STATUS),
                "place": Out(range(frames.OUTBOX_WORDS)),
                "answer": In(8 * identity.word_bytes),
                "bytes": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crc = m.submodules.crc = CRC32_ISO_HDLC(data_width=8).create()
        head = Cat(Const(self._identity, 8 * frames.IDENTITY.size), self.status)
        queue, n_bytes = Signal(len(head)), Signal(range(len(head) // 8 + 1))
        # A byte takes many clocks to send, in which the queue, the CRC and `answer` all settle.
        sent = delayed(m, self.bytes.valid & self.bytes.ready)
        drained = delayed(m, sent & (n_bytes == 1), _SETTLING)
        has_more = delayed(m, self.place != self.status.n_answers)
        m.d.comb += [self.bytes.payload.eq(queue), crc.data.eq(queue), crc.valid.eq(sent)]
        with m.If(self.bytes.ready):
            m.d.sync += self.bytes.valid.eq(0)
        with m.If(sent):
            m.d.sync += [queue.eq(queue[8:]), n_bytes.eq(n_bytes - 1)]
            m.d.sync += self.bytes.valid.eq(n_bytes != 1)

        def say(value: Signal) -> None:
            m.d.sync += [queue[: len(value)].eq(value), n_bytes.eq(len(value) // 8)]
            m.d.sync += self.bytes.valid.eq(1)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += [self.idle.eq(1), crc.start.eq(1)]
                with m.If(self.begin):
                    say(head)
                    m.next = "answers"
            with m.State("answers"):
                with m.If(drained & has_more):
                    say(self.answer)
                    m.d.sync += self.place.eq(self.place + 1)
                with m.Elif(drained):
                    say(crc.crc)
                    m.d.sync += self.place.eq(0)
                    m.next = "check"
            with m.State("check"), m.If(drained):
                m.next = "idle"
        return m
