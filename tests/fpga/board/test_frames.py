"""Bitstreams outlive the host's code, so a change to these bytes needs a new `VERSION`."""

from orebody.fpga.board import frames
from orebody.fpga.board.frames import Identity, Request, Status
from orebody.fpga.words import Op, pack


def test_a_request_keeps_its_layout_and_holds_no_start_byte_but_its_first():
    frame = frames.encode_request(Request(False, 0x7E, 0x800, 1, 1), pack(Op.LAST, 0x7D0), 2)
    assert frame.hex(" ") == "7e 00 7d 5e 00 08 01 00 01 00 fa 69 a2 48 01 7d 5d 63 9d 6d 86"


def test_a_reply_keeps_its_layout():
    head = (
        bytes.fromhex("01")
        + b"cam\0\0\0\0\0\0"
        + bytes.fromhex("1a00 03 0f 09 01 00 0100 10270000")
    )
    reply = frames.checked(head + bytes.fromhex("750000"))
    assert frames.is_sound(reply)
    assert frames.decode_head(reply) == (
        Identity(frames.VERSION, b"cam\0\0\0\0\0\0", 26, 3, 15),
        Status(9, True, False, 1, 10_000),
    )
    assert frames.decode_answers(reply, 3).tolist() == pack(Op.COUNT, 7).tolist()
