import re

import pytest

from orebody import InputError, LimitError
from orebody.fpga.board import flow, tools, ulx3s
from orebody.fpga.board.tools import Area, ToolError
from orebody.fpga.catalog import core_named

CHIP = Area(83_640, 83_640, 208)
IDCODE_OF_THE_85F = bytes.fromhex("e2000000 41113043")


def test_the_command_builds_a_bitstream_that_meets_100_mhz(command, tmp_path):
    options = "--board", "ulx3s", "--core-size", 2, "--buffer", 4096, "--mhz", 100
    done = command("fpga", "build", "bitvector", *options, "--keep", "logs")
    assert done.returncode == 0, done.stderr
    assert re.search(r"block RAMs +12 of 208", done.stdout)
    assert float(re.search(r"Fmax +([\d.]+) MHz, clocked at 100\n", done.stdout)[1]) >= 100
    assert IDCODE_OF_THE_85F in (tmp_path / "bitvector.bit").read_bytes()[:200]
    # nextpnr works the clock out from the oscillator and the PLL's dividers.
    log = (tmp_path / "logs/nextpnr.log").read_text()
    assert "PASS at 100.00 MHz" in log
    assert '"BEL": "X6/Y22/EBR1"' in (tmp_path / "logs/top.json").read_text()


def test_too_many_block_rams_end_the_build_before_placing_and_leave_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr(ulx3s, "NEXTPNR_OPTIONS", ("--25k", "--package", "CABGA381"))
    with pytest.raises(
        LimitError, match=r"size 2 needs 68 block RAMs.* has 56.*or a smaller `buffer=`"
    ):
        flow.build(core_named("bitvector", 2), flow.Target(), tmp_path, lambda stage: None)
    assert not list(tmp_path.glob("*.bit"))


@pytest.mark.parametrize(
    ("name", "size", "used", "message"),
    [
        ("cam", 100, Area(176_000, 110_000, 51), r"176,000 LUTs.*83,640\. Try `core_size=35`"),
        ("tree", 11, Area(190_000, 120_000, 51), "Try `core_size=9`"),
        ("bitvector", 200, Area(20_000, 9000, 267), "267 block RAMs.*Try `core_size=116`"),
    ],
)
def test_a_design_that_does_not_fit_is_given_a_size_that_will(name, size, used, message):
    with pytest.raises(LimitError, match=message):
        flow.check_fit(core_named(name, size), used, CHIP)
    flow.check_fit(core_named(name, size), CHIP, CHIP)


def test_a_design_that_misses_timing_is_given_a_size_and_a_clock_and_is_not_packed(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(flow, "synthesize", lambda *arguments: (CHIP, CHIP))
    monkeypatch.setattr(tools, "line_up_lanes", lambda *arguments: None)
    monkeypatch.setattr(tools, "place_and_route", lambda *arguments: 80.0)
    with pytest.raises(LimitError, match=r"80\.0 MHz.* is 100\. Try `core_size=25`.*`mhz=76`"):
        flow.build(core_named("cam", 40), flow.Target(mhz=100), tmp_path, lambda stage: None)


def test_a_tool_that_fails_is_quoted(tmp_path):
    with pytest.raises(ToolError, match=r"yosys failed: ERROR.*top\.il"):
        tools.synthesize(tmp_path)


@pytest.mark.parametrize(
    "options", [{"board": "icebreaker"}, {"mhz": 5}, {"buffer_words": 5000}, {"seed": 0}]
)
def test_a_target_that_cannot_be_built_is_refused_at_once(options):
    with pytest.raises(InputError, match="must be"):
        flow.Target(**options)


def test_every_clock_on_offer_is_met_closely_from_below():
    for mhz in ulx3s.CLOCKS_MHZ:
        clock = ulx3s.clock_for(mhz)
        assert 0.96 * mhz < clock.mhz <= mhz
        assert 400 <= clock.vco_mhz <= 800
