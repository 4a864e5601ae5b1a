"""The host driver against the whole design, simulated at its serial pins."""

import contextlib
import random
from functools import cache

import numpy as np
import pytest

from orebody import InputError
from orebody.fpga.bitvector.ops import LaneOp
from orebody.fpga.board import frames, port
from orebody.fpga.board.port import BoardPort, LinkError
from orebody.fpga.catalog import core_named
from orebody.fpga.port import REPLAY
from orebody.fpga.simulator.port import SimulatedPort
from orebody.fpga.words import Op, pack
from orebody.itemsets.levelwise.driver import apriori
from tests.fpga.board.serial_line import SimulatedLine, intact
from tests.fpga.harness import search_of
from tests.naive.itemsets import random_baskets

SIZES = {"systolic": 4, "cam": 1, "happi": 4, "tree": 3, "bitvector": 9}
FEW = random_baskets(0, 30, [0.6] * 5)
MANY = random_baskets(1, 1500, [0.5] * 7)


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    chance = random.Random(0)
    monkeypatch.setattr(port, "SystemRandom", lambda: chance)


@cache
def _line(name, *options):
    return SimulatedLine(core_named(name, SIZES[name]), *options)


def line_to(name, *options):
    line = _line(name, *options)
    line.power_on()
    return line


def mines_exactly(board, baskets=FEW, min_count=5):
    search = search_of(baskets, min_count)
    tree, expected = board.core.mine(search, board)[0], apriori(*search)[0]
    return expected.n_nodes > 15 and all(map(np.array_equal, tree, expected))


def flipped(data, at, bits=1):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


def lost(data, at):
    return data[:at] + data[at + 1 :]


def doubled(data, at):
    return data[: at + 1] + data[at:]


def cut(data, at):
    return data[:at]


def restarted(data, at):
    return data[:at] + bytes([frames.START]) + data[at + 1 :]


FAULTS = [flipped, lost, doubled, cut, restarted]


def once(fault, *arguments):
    waiting = [lambda data: fault(data, *arguments)]
    return lambda data: (waiting.pop() if waiting else intact)(data)


def now_and_then(chance, share):
    def damage(data):
        if chance.random() > share:
            return data
        return chance.choice(FAULTS)(data, chance.randrange(len(data)))

    return damage


@pytest.mark.parametrize("name", SIZES)
def test_a_core_mines_through_the_pins_with_more_data_than_the_buffer_holds(name):
    board = BoardPort(line_to(name), name)
    assert (board.core.size, board.tile_words) == (SIZES[name], 2048)
    assert sum(map(len, MANY)) > 2 * board.tile_words
    assert mines_exactly(board, MANY, 150)
    assert board.n_retries == 0


def test_the_full_buffer_replays_what_was_held_across_its_banks():
    board = BoardPort(line_to("cam", 8, frames.BUFFER_WORDS), "cam")
    words = pack(Op.ITEM, np.arange(board.tile_words))
    words[::97] |= np.uint64(Op.READ)  # No block is loaded, so these come out as they are.
    board.hold(words)
    assert board.exchange([REPLAY, words[:98], REPLAY]).tolist() == [
        *words[::97],
        *words[:98:97],
        *words[::97],
    ]


def test_answers_that_outrun_the_line_hold_the_core_back():
    board, counts = BoardPort(line_to("bitvector"), "bitvector"), np.arange(700) % 19
    asks = pack([LaneOp.AND, Op.READ], np.column_stack([(1 << counts) - 1, np.full(700, 9)]))
    answers = board.exchange([pack(LaneOp.FILL, (1 << 18) - 1), asks])
    assert len(answers) > 6 * frames.OUTBOX_WORDS
    assert np.array_equal(answers, pack(Op.COUNT, np.repeat(counts, 9)))


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_byte_of_a_frame_changes_no_answer(direction, fault):
    line = line_to("bitvector")
    board = BoardPort(line, "bitvector")
    board.hold(pack([LaneOp.AND, Op.READ], [0b1011, 2]))
    board.exchange([pack(LaneOp.FILL, 0xFF)])
    words = pack([LaneOp.AND, Op.READ], [0x7D7E, 1])
    n_bytes = 26
    for at in range(n_bytes):
        setattr(line, direction, once(fault, at))
        assert np.array_equal(board.exchange([words, REPLAY]), pack(Op.COUNT, [6, 3, 3]))
    assert board.n_retries >= n_bytes - 5  # Some faults at a frame's ends do no harm.


@pytest.mark.parametrize("name", ["cam", "tree", "bitvector"])
@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_line_gives_the_same_itemsets(name, seed):
    line, chance = line_to(name), random.Random(seed)
    line.to_board = line.to_host = now_and_then(chance, 0.2)
    board = BoardPort(line, name)
    for _ in range(3):
        assert mines_exactly(board)
    assert board.n_retries


def test_glitches_at_the_pin_give_the_same_itemsets():
    line, chance = line_to("cam"), np.random.default_rng(0)
    line.at_pin = lambda levels: levels ^ (chance.random(len(levels)) < 1 / len(levels))
    board = BoardPort(line, "cam")
    for _ in range(5):
        assert mines_exactly(board)
    assert board.n_retries


def test_a_reply_that_comes_late_is_not_taken_for_the_next():
    line, replies = line_to("cam"), [b""]
    board = BoardPort(line, "cam")

    def every_other_one_late(reply):
        replies.append(reply)
        return replies[-2] if len(replies) % 2 else reply

    line.to_host = every_other_one_late
    assert mines_exactly(board)
    assert board.n_retries


@pytest.mark.parametrize("skew", [0.975, 1.025])
def test_the_host_may_be_a_little_off_the_rate_of_a_clock_that_is_no_multiple_of_it(skew):
    line = line_to("cam", 100e6 / frames.BAUD)
    line.skew = skew
    board = BoardPort(line, "cam")
    assert mines_exactly(board)
    assert board.n_retries == 0


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_a_line_that_damages_every_frame_ends_in_an_error(direction):
    line = line_to("cam")
    board = BoardPort(line, "cam")
    setattr(line, direction, lambda data: flipped(data, len(data) - 6))
    with pytest.raises(LinkError, match="no sound reply in 8 attempts"):
        mines_exactly(board)


def test_a_board_that_is_reset_during_a_run_ends_it():
    line = line_to("cam")
    board = BoardPort(line, "cam")
    line.power_on()
    with pytest.raises(LinkError, match="was reset"):
        mines_exactly(board)


@pytest.mark.parametrize("name", SIZES)
def test_a_run_that_was_cut_short_anywhere_leaves_nothing_for_the_next(name):
    line = line_to(name)
    for n_frames in range(1, 12):
        allowed = iter(range(n_frames))
        line.to_board = lambda data, allowed=allowed: data if next(allowed, -1) >= 0 else b""
        with contextlib.suppress(LinkError):
            mines_exactly(BoardPort(line, name), MANY[:700], 60)
        line.to_board = intact
        assert mines_exactly(BoardPort(line, name))


def test_silence_is_an_error_that_says_what_to_load():
    line = line_to("cam")
    line.to_host = lambda data: b""
    with pytest.raises(LinkError, match=r"No board answers.*orebody fpga build"):
        BoardPort(line, "cam")


def test_the_board_says_which_core_it_holds_and_at_what_size(monkeypatch):
    with pytest.raises(InputError, match="holds the cam core"):
        BoardPort(line_to("cam"), "tree")
    with pytest.raises(InputError, match="has size 1, not 2"):
        BoardPort(line_to("cam"), "cam", 2)
    monkeypatch.setattr(frames, "VERSION", frames.VERSION + 1)
    with pytest.raises(LinkError, match="another release"):
        BoardPort(line_to("cam"), "cam")


def test_a_core_that_never_answers_is_given_up_on(monkeypatch):
    board = BoardPort(line_to("cam"), "cam")
    monkeypatch.setattr(port, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(board, "_send", lambda words: None)
    with pytest.raises(LinkError, match="has stopped"):
        board.exchange([])


def test_the_board_counts_nearly_the_cycles_that_the_simulator_does():
    board = BoardPort(line_to("cam"), "cam")
    simulated = SimulatedPort(board.core, tile_words=board.tile_words)
    for each in (board, simulated):
        board.core.mine(search_of(MANY, 150), each)
    assert 0.99 * simulated.cycles < board.cycles <= simulated.cycles
    assert simulated.link_bytes < board.link_bytes < 1.3 * simulated.link_bytes
