"""The host's end of the serial line: a `Port` to the core on a board."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from random import SystemRandom
from time import monotonic
from typing import Protocol

import numpy as np

from orebody.data.errors import InputError, OrebodyError, import_extra
from orebody.fpga.board import frames
from orebody.fpga.board.frames import STAGING_WORDS, Identity, Request, Status
from orebody.fpga.catalog import core_named
from orebody.fpga.core import Core
from orebody.fpga.port import REPLAY, Part, Port
from orebody.fpga.words import NO_WORDS, OP_BITS, Op, Words, ops_of, pack
from orebody.runtime.job import Job

ATTEMPTS = 8
TIMEOUT_SECONDS = 0.25
"""Several times what the longest request and the longest reply take together."""

PATIENCE_SECONDS = 30
"""The longest that a core may work on one frame's words without an answer."""

_LONGEST_REPLY = frames.REPLY_HEAD_BYTES + 8 * frames.OUTBOX_WORDS + frames.CHECK_BYTES


class LinkError(OrebodyError):
    """The board cannot be reached, or what it says cannot be trusted."""


class Line(Protocol):
    """As much of pyserial's `Serial` as is used."""

    def write(self, data: bytes, /) -> object: ...

    def read(self, size: int, /) -> bytes:
        """So many bytes, or fewer if they are long in coming."""


@contextmanager
def open_board(path: str, name: str, size: int | None, job: Job) -> Iterator["BoardPort"]:
    """The board at a serial port. It must hold the named core, and at `size` if that is given."""
    serial = import_extra("serial", "fpga")
    timeouts = {"timeout": TIMEOUT_SECONDS, "write_timeout": 4 * TIMEOUT_SECONDS}
    try:
        with serial.Serial(os.fspath(path), frames.BAUD, exclusive=True, **timeouts) as line:
            # Otherwise an FTDI chip keeps each reply back for up to 16 ms.
            with suppress(AttributeError, NotImplementedError, ValueError):
                line.set_low_latency_mode(True)
            yield BoardPort(line, name, size, job)
    except serial.SerialException as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise LinkError(f"Cannot use the serial port {path}: {reason}.") from error


class BoardPort(Port):
    """`cycles` are those in which the core had a word to take, as the board counts them.

    `link_bytes` are all that were written and read. They include framing and `n_retries`.
    """

    def __init__(
        self, line: Line, name: str, size: int | None = None, job: Job | None = None
    ) -> None:
        super().__init__()
        self._line, self._job, self._n_held, self.n_retries = line, job, 0, 0
        self._identity: Identity | None = None
        self._status = Status(SystemRandom().randrange(frames.SEQUENCES), False, False, 0, 0)
        self._answers: list[Words] = []
        self._call(hello=True)
        assert self._identity
        _check(self._identity, name, size)
        self.core: Core = core_named(name, self._identity.size)
        self.tile_words = (1 << self._identity.buffer_bits) - STAGING_WORDS
        self._skip_old_answers()

    def hold(self, words: Words) -> None:
        if len(words) > self.tile_words:
            raise ValueError(f"{len(words)} words do not fit a buffer of {self.tile_words}")
        for start in range(0, len(words), STAGING_WORDS):
            self._call(start, words[start : start + STAGING_WORDS])
        self._n_held = len(words)

    def exchange(self, parts: Iterable[Part]) -> Words:
        self._answers, waiting = [NO_WORDS], [NO_WORDS]
        for part in parts:
            if part is REPLAY:
                self._send(np.concatenate(waiting))
                self._play(0, NO_WORDS, self._n_held)
                waiting = [NO_WORDS]
            else:
                waiting.append(part)
        self._send(np.concatenate([*waiting, pack(Op.SYNC)]))
        self._wait_for(pack(Op.SYNC))
        answers = np.concatenate(self._answers)
        return answers.compress(ops_of(answers) != Op.SYNC)

    def _skip_old_answers(self) -> None:
        """A run that was cut short may have left words anywhere, a `SYNC` of its own among them."""
        mark = pack(Op.SYNC, SystemRandom().randrange(1, 1 << self.core.word_bits - OP_BITS))
        self._answers = [NO_WORDS]
        self._wait(lambda: not self._status.playing)
        self._send(mark)
        self._wait_for(mark)
        self.cycles = 0

    def _send(self, words: Words) -> None:
        for start in range(0, len(words), STAGING_WORDS):
            piece = words[start : start + STAGING_WORDS]
            self._play(self.tile_words, piece, len(piece))

    def _play(self, start: int, stored: Words, n_played: int) -> None:
        self._call(start, stored, n_played)
        self._wait(lambda: not self._status.playing)

    def _wait_for(self, mark: Words) -> None:
        self._wait(lambda: np.array_equal(self._answers[-1][-1:], mark))

    def _wait(self, is_over: Callable[[], object]) -> None:
        """Collect answers until something holds."""
        deadline = monotonic() + PATIENCE_SECONDS
        while not is_over():
            self._call()
            if self._status.n_answers:
                deadline = monotonic() + PATIENCE_SECONDS
            elif monotonic() > deadline:
                raise LinkError("The core on the board has stopped. Load the bitstream again.")

    def _call(
        self, start: int = 0, stored: Words = NO_WORDS, n_played: int = 0, *, hello: bool = False
    ) -> None:
        """Have one request carried out exactly once, and take in the reply."""
        sequence = (self._status.sequence + 1) % frames.SEQUENCES
        request = Request(hello, sequence, start, len(stored), n_played)
        frame = frames.encode_request(request, stored, 0 if hello else self.core.word_bytes)
        for _ in range(ATTEMPTS):
            self._line.write(frame)
            self.link_bytes += len(frame)
            if self._take(self._read_reply(), sequence):
                return
            self.n_retries += 1
            self._read(_LONGEST_REPLY)  # Lets the line fall silent.
        if hello:
            raise LinkError(
                "No board answers at this serial port. Load a bitstream from `orebody fpga build`."
            )
        raise LinkError(f"The board gave no sound reply in {ATTEMPTS} attempts. Check its cable.")

    def _read_reply(self) -> bytes:
        reply = self._read(frames.REPLY_HEAD_BYTES)
        if len(reply) == frames.REPLY_HEAD_BYTES:
            identity, status = frames.decode_head(reply)
            n_bytes = status.n_answers * identity.word_bytes + frames.CHECK_BYTES
            reply += self._read(min(n_bytes, _LONGEST_REPLY))
        return reply

    def _read(self, size: int) -> bytes:
        data = self._line.read(size)
        self.link_bytes += len(data)
        return data

    def _take(self, reply: bytes, sequence: int) -> bool:
        """Take in a reply if it is sound, and is to this request."""
        if len(reply) <= frames.REPLY_HEAD_BYTES or not frames.is_sound(reply):
            return False
        identity, status = frames.decode_head(reply)
        if self._identity and not (status.greeted and identity == self._identity):
            raise LinkError("The board was reset or loaded anew during the run. Run again.")
        if status.sequence != sequence:
            return False
        n_cycles = (status.cycles - self._status.cycles) % (1 << 32)
        if self._identity:
            self.cycles += n_cycles
            if status.n_answers:
                self._answers.append(frames.decode_answers(reply, identity.word_bytes))
            if self._job:
                self._job.advance(n_cycles)
        self._identity, self._status = identity, status
        return True


def _check(identity: Identity, name: str, size: int | None) -> None:
    held = identity.name.rstrip(b"\0").decode(errors="replace")
    if identity.version != frames.VERSION:
        raise LinkError("The board's bitstream is from another release of Orebody. Build it again.")
    if held != name:
        raise InputError(
            f'The board holds the {held} core. Pass `device="fpga:{held}"`, or load a bitstream '
            f"of {name}."
        )
    if size not in (None, identity.size):
        raise InputError(
            f"The board's {name} core has size {identity.size}, not {size}. Leave out `core_size=`."
        )
