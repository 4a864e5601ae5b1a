"""`port=` through pyserial and a pseudo-terminal, with the simulated design at its other end."""

import os
import select
import threading
from contextlib import contextmanager

import pytest

import orebody
from orebody.fpga.board import port
from orebody.fpga.catalog import core_named
from tests.fpga.board.serial_line import SimulatedLine
from tests.naive.itemsets import as_dict, frequent, random_baskets

pytestmark = pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")

BASKETS = random_baskets(0, 40, [0.5] * 6)


@contextmanager
def terminal(line):
    """The path of a serial port that leads to a line, or to nothing."""
    master, slave = os.openpty()
    over = threading.Event()

    def relay():
        while not over.is_set():
            if (
                select.select([master], [], [], 0.02)[0]
                and (data := os.read(master, 4096))
                and line
            ):
                line.write(data)
                os.write(master, line.read(4096))

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield os.ttyname(slave)
    finally:
        over.set()
        thread.join()
        os.close(master)
        os.close(slave)


def test_the_function_mines_at_the_size_that_the_board_holds_though_a_byte_is_lost():
    line, losses = SimulatedLine(core_named("cam", 1)), iter([0, 0, 0, 1])
    line.to_host = lambda data: data[next(losses, 0) :]
    with terminal(line) as path:
        found = orebody.mine_itemsets(BASKETS, min_count=4, device="fpga:cam", port=path)
    assert as_dict(found) == frequent(BASKETS, 4)
    assert found.stats["core_size"] == 1
    assert found.stats["cycles"] > sum(map(len, BASKETS))
    assert next(losses, None) is None


def test_the_command_mines_on_a_board_and_names_the_core_that_it_holds(command, tmp_path):
    (tmp_path / "b.dat").write_text("".join(" ".join(map(str, row)) + "\n" for row in BASKETS))
    mine = "itemsets", "b.dat", "--min-count", 4
    with terminal(SimulatedLine(core_named("cam", 1))) as path:
        done = command(*mine, "--device", "fpga:cam", "--port", path)
        refused = command(*mine, "--device", "fpga:tree", "--port", path)
    assert (done.returncode, done.stdout) == (0, command(*mine).stdout)
    assert refused.returncode == 2
    assert 'holds the cam core. Pass --device "fpga:cam"' in refused.stderr


def test_a_port_with_no_board_or_no_device_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(port, "TIMEOUT_SECONDS", 0.02)
    (tmp_path / "file").touch()
    with terminal(None) as silent:
        for path, message in [
            (silent, "No board answers"),
            (tmp_path / "absent", "absent: No such file"),
            (tmp_path / "file", "Cannot use the serial port"),
        ]:
            with pytest.raises(orebody.OrebodyError, match=message):
                orebody.mine_itemsets(BASKETS, min_count=4, device="fpga:cam", port=path)
    assert not (tmp_path / "file").read_bytes()
