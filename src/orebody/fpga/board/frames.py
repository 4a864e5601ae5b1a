"""The bytes on the serial line. The host sends a request, and the board answers with a reply.

    request   START, then escaped: head, CRC-32, words to store, CRC-32
    reply     head, the core's answers, CRC-32

Each CRC covers all that comes before it. The board carries out only a sound request whose sequence
number is the next one, and repeats its last reply to any other sound one. So the host may send a
request again whenever a reply is missing or damaged.
"""

from struct import Struct
from typing import NamedTuple
from zlib import crc32

import numpy as np

from orebody.fpga.words import Words

VERSION = 1
"""Of these frames and of every core's words. A host refuses a bitstream of another version."""

BAUD = 3_000_000
BITS_A_BYTE = 10

START, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
"""Within a request, START and ESCAPE are sent as ESCAPE and then the byte with FLIP flipped."""

CHECK_BYTES = 4
SEQUENCES = 256

BUFFER_WORDS = 1 << 15
STAGING_WORDS = 1 << 11
"""The end of the buffer, through which words pass that are not held for replay."""

OUTBOX_WORDS = 1 << 10


class Request(NamedTuple):
    """Store words in the buffer from `start`, and then play words from there to the core."""

    hello: bool  # makes any sequence number the next one
    sequence: int
    start: int
    n_stored: int
    n_played: int


class Identity(NamedTuple):
    """What a bitstream holds."""

    version: int
    name: bytes  # padded with zeros
    size: int
    word_bytes: int
    buffer_bits: int


class Status(NamedTuple):
    sequence: int  # of the last request that was carried out
    greeted: bool  # by a hello, since the chip was configured
    playing: bool
    n_answers: int  # in this reply; the next request frees them
    cycles: int  # modulo 2**32


REQUEST, IDENTITY, STATUS = Struct("<?BHHH"), Struct("<B9sHBB"), Struct("<B??HI")
REPLY_HEAD_BYTES = IDENTITY.size + STATUS.size


def checked(data: bytes) -> bytes:
    """Bytes followed by their CRC."""
    return data + crc32(data).to_bytes(CHECK_BYTES, "little")


def is_sound(frame: bytes) -> bool:
    return checked(frame[:-CHECK_BYTES]) == frame


def encode_request(request: Request, words: Words, word_bytes: int) -> bytes:
    body = words.astype("<u8").view(np.uint8).reshape(-1, 8)[:, :word_bytes].tobytes()
    frame = checked(checked(REQUEST.pack(*request)) + body)
    for special in (ESCAPE, START):
        frame = frame.replace(bytes([special]), bytes([ESCAPE, special ^ FLIP]))
    return bytes([START]) + frame


def decode_head(reply: bytes) -> tuple[Identity, Status]:
    return Identity(*IDENTITY.unpack_from(reply)), Status(*STATUS.unpack_from(reply, IDENTITY.size))


def decode_answers(reply: bytes, word_bytes: int) -> Words:
    body = np.frombuffer(reply[REPLY_HEAD_BYTES:-CHECK_BYTES], np.uint8).reshape(-1, word_bytes)
    return np.pad(body, ((0, 0), (0, 8 - word_bytes))).view("<u8").ravel().astype(np.uint64)
