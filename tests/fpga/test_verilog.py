import os
import shutil
import subprocess

import numpy as np
import pytest

from orebody.fpga.catalog import CORES, core_named
from orebody.fpga.verilog import verilog_of
from orebody.fpga.words import Op
from tests.fpga.harness import RecordingPort, search_of

pytestmark = pytest.mark.skipif(
    not shutil.which("verilator") and not os.environ.get("CI"), reason="Verilator is not installed"
)

BENCH = """
module bench;
  reg aclk = 0, aresetn = 0, ready = 0;
  reg [15:0] words [0:{n_words}];
  integer sent = 0, cycle = 0;
  wire takes, gives, last;
  wire [15:0] answer;
  wire offers = aresetn && sent < {n_words};
  orebody_happi core(.aclk(aclk), .aresetn(aresetn),
    .s_axis_tdata(words[sent]), .s_axis_tvalid(offers), .s_axis_tready(takes),
    .m_axis_tdata(answer), .m_axis_tvalid(gives), .m_axis_tready(ready), .m_axis_tlast(last));
  initial $readmemh("words.hex", words);
  always #1 aclk = !aclk;
  always @(posedge aclk) begin
    cycle <= cycle + 1;
    aresetn <= 1;
    ready <= cycle % 7 > 2;
    if (offers && takes) sent <= sent + 1;
    if (gives && ready) $display("%0d", answer);
    if (gives && ready && last || cycle > 1000000) $finish;
  end
endmodule
"""


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("name", CORES)
def test_the_command_writes_verilog_that_is_clean_under_lint(name, command, tmp_path):
    assert command("fpga", "verilog", name, "--core-size", 3, "-o", "core.v").returncode == 0
    lint = "verilator", "--lint-only", "-Wall", "--top-module", f"orebody_{name}", "core.v"
    assert run(tmp_path, *lint).stderr == ""


def test_the_verilog_mines_through_its_axi_ports(tmp_path):
    core = core_named("happi", 2)
    baskets = np.random.default_rng(0).random((1500, 30)) < 0.1
    twin = RecordingPort(core)
    levels = core.mine(search_of(baskets, 22), twin)[1]["levels"]
    assert levels[1]["filtered"] > 0
    words = [*np.concatenate(twin.sent).tolist(), Op.SYNC]
    (tmp_path / "words.hex").write_text("".join(f"{word:x}\n" for word in words))
    (tmp_path / "core.v").write_text(verilog_of(core))
    (tmp_path / "bench.v").write_text(BENCH.format(n_words=len(words)))
    run(tmp_path, "verilator", "--binary", "-MAKEFLAGS", "OPT_GLOBAL=-O0", "bench.v", "core.v")
    printed = run(tmp_path, "obj_dir/Vbench").stdout.splitlines()
    answers = [int(line) for line in printed if line.isdigit()]
    assert answers == [*np.concatenate(twin.answers).tolist(), Op.SYNC]
