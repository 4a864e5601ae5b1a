import logging
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from vcd.reader import TokenKind, tokenize

import orebody
from orebody import InputError
from orebody.fpga import coprocessor
from orebody.fpga.catalog import CORES
from orebody.fpga.simulator import compiler, waveform

BAKERY = Path(__file__).parents[2] / "examples" / "bakery.csv"
SMALL = [["a", "b"], ["a", "b", "c"], ["b", "c"]]
ARRAY = {"device": "fpga:systolic", "core_size": 3}


def records(result):
    return [(found.items, found.count) for found in result]


@pytest.mark.parametrize("name", CORES)
def test_each_core_gives_the_cpus_itemsets_in_its_order(name):
    found = orebody.mine_itemsets(BAKERY, min_support=0.02, device=f"fpga:{name}", core_size=3)
    assert records(found) == records(orebody.mine_itemsets(BAKERY, min_support=0.02))
    assert (found.stats["algorithm"], found.stats["core_size"]) == (f"fpga:{name}", 3)
    assert found.stats["cycles"] > 1000


@pytest.mark.parametrize("name", CORES)
@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 10, "kind": "closed", "max_size": 2},
        {"min_count": 10, "kind": "maximal"},
        {"min_count": 10, "kind": "generators", "min_size": 2},
        {"min_count": 10, "max_size": 1},
        {"top": 25},
        {"min_count": 10**6},
    ],
    ids=str,
)
def test_a_core_takes_the_options_of_the_cpu(name, options):
    on_core = options | {"device": f"fpga:{name}", "core_size": 3}
    expected, found = (orebody.mine_itemsets(BAKERY, **given) for given in (options, on_core))
    assert records(found) == records(expected)
    assert found.stats["cycles"] >= 0


def test_required_items_counting_and_rules_work_on_a_core():
    item = next(iter(orebody.mine_itemsets(BAKERY, top=1))).items
    options = {"min_count": 10, "require": item}
    n_itemsets = orebody.count_itemsets(BAKERY, **options, **ARRAY)
    assert n_itemsets == orebody.count_itemsets(BAKERY, **options) > 1
    options = {"min_count": 10, "consequent": item}
    rules = orebody.mine_rules(BAKERY, **options, **ARRAY)
    assert list(rules) == list(orebody.mine_rules(BAKERY, **options)) != []
    assert rules.stats["cycles"] > 0


def test_rules_with_a_given_side_are_saved_as_the_cpus_are(tmp_path):
    options = {"min_count": 5, "min_confidence": 0.1, "consequent": "coffee"}
    orebody.mine_rules(BAKERY, **options).save(tmp_path / "cpu.json")
    orebody.mine_rules(BAKERY, **options, **ARRAY).save(tmp_path / "core.json")
    assert (tmp_path / "core.json").read_text() == (tmp_path / "cpu.json").read_text()


def test_a_larger_core_takes_fewer_cycles():
    small, large = (
        orebody.mine_itemsets(BAKERY, min_count=10, device="fpga:systolic", core_size=size).stats
        for size in (3, 5)
    )
    assert small["cycles"] > 1.4 * large["cycles"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "fpga"}, "'fpga:systolic'"),
        ({"device": "fpga:cam", "algorithm": "eclat"}, 'runs "apriori"'),
        ({"device": "fpga:happi", "core_size": 10**6}, "from 1 to 2,048 cells"),
        ({"device": "fpga:happi", "core_size": 2.5}, "whole number"),
        ({"core_size": 4}, "needs an FPGA core"),
        ({"vcd": "a.vcd"}, "needs an FPGA core"),
        ({"port": "ttyUSB0"}, "needs an FPGA core"),
        ({"device": "fpga:cam", "port": ""}, "names a serial port"),
        ({"device": "fpga:cam", "vcd": "baskets.csv"}, "ends in .vcd"),
        ({"device": "fpga:cam", "vcd": "a.vcd", "port": "ttyUSB0"}, "Only the simulator"),
    ],
)
def test_what_is_not_supported_is_refused_before_reading(options, message):
    with pytest.raises(InputError, match=message):
        orebody.mine_itemsets("missing.csv", min_count=1, **options)


def test_work_that_no_core_does_is_refused(command):
    with pytest.raises(InputError, match="only on the CPU"):
        orebody.mine_rules(orebody.mine_itemsets(SMALL, min_count=1), **ARRAY)
    ended = command("rules", BAKERY, "--device", "fpga:cam", "--core-size", 2)
    assert (ended.returncode, "give --min-support" in ended.stderr) == (2, True)


def test_the_waveforms_show_each_word_and_cycle(tmp_path):
    found = orebody.mine_itemsets(SMALL, min_count=1, vcd=tmp_path / "run.vcd", **ARRAY)
    with (tmp_path / "run.vcd").open("rb") as file:
        tokens = list(tokenize(file))
    names = {token.var.reference for token in tokens if token.kind is TokenKind.VAR}
    assert {"clk", "i_word", "o_valid", "pointer", "count"} <= names
    times = [token.time_change for token in tokens if token.kind is TokenKind.CHANGE_TIME]
    assert times[-1] == 10 * found.stats["cycles"]
    counts = {
        t.var.id_code for t in tokens if t.kind is TokenKind.VAR and t.var.reference == "count"
    }
    changes = (token.vector_change for token in tokens if token.kind is TokenKind.CHANGE_VECTOR)
    assert max(change.value for change in changes if change.id_code in counts) == 2


def test_waveforms_that_fill_their_file_say_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(waveform, "MOST_CHANGES", 200)
    assert orebody.count_itemsets(SMALL, min_count=1, vcd=tmp_path / "run.vcd", **ARRAY) == 7
    assert "run.vcd is full after the first" in caplog.text


def test_a_long_simulation_first_says_its_cycles_and_time(monkeypatch, caplog):
    monkeypatch.setattr(coprocessor, "LONG_SECONDS", 0)
    with caplog.at_level(logging.WARNING):
        cycles = orebody.mine_itemsets(BAKERY, min_count=10, **ARRAY).stats["cycles"]
    assert f"Simulating {cycles:,} cycles of the systolic core will take about" in caplog.text


def test_ctrl_c_ends_a_simulation_and_leaves_no_file(tmp_path):
    (tmp_path / "wide.dat").write_text((" ".join(map(str, range(900))) + "\n") * 30)
    options = "--min-count 1 --max-size 2 --device fpga:systolic --core-size 3 --vcd a.vcd"
    arguments = [sys.executable, "-m", "orebody", "itemsets", "wide.dat", *options.split()]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("will take about" in line for line in process.stderr)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["wide.dat"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PATH": "", "CXX": ""}, "needs a C\\+\\+ compiler, and none was found"),
        ({"CXX": "no-such-compiler"}, "CXX names no-such-compiler"),
        ({"CXX": "false"}, "false could not compile"),
    ],
)
def test_a_missing_compiler_is_named(variables, message, monkeypatch, tmp_path):
    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(orebody.OrebodyError, match=message):
        orebody.mine_itemsets(SMALL, min_count=1, **ARRAY)


def test_a_compilers_path_may_hold_spaces_and_quotes(monkeypatch, tmp_path):
    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    (path := tmp_path / "Jo's compiler").symlink_to(shutil.which("false"))
    monkeypatch.setenv("CXX", str(path))
    with pytest.raises(orebody.OrebodyError, match="Jo's compiler could not compile"):
        orebody.mine_itemsets(SMALL, min_count=1, **ARRAY)


def test_a_built_simulator_needs_no_compiler(monkeypatch):
    first = orebody.mine_itemsets(SMALL, min_count=1, **ARRAY)
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert orebody.mine_itemsets(SMALL, min_count=1, **ARRAY).stats == first.stats


def test_a_damaged_simulator_is_built_again(monkeypatch, tmp_path):
    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    orebody.count_itemsets(SMALL, min_count=1, **ARRAY)
    program, library = tmp_path.iterdir()
    for cached in (program, library):
        cached.write_bytes(cached.read_bytes()[:5000])
    assert orebody.count_itemsets(SMALL, min_count=1, **ARRAY) == 7


@pytest.mark.parametrize("name", ["systolic", "cam", "happi", "bitvector"])
def test_candidates_that_would_pass_the_memory_are_refused_before_simulating(name, monkeypatch):
    """These 244,650 pairs take up to 35 MB as rows and words."""
    monkeypatch.delattr("orebody.fpga.simulator.port.SimulatedPort.__init__")
    ring = [[item, (item + 1) % 700] for item in range(700)]
    with pytest.raises(orebody.LimitError, match="itemsets and candidates, more than fit in 20"):
        orebody.mine_itemsets(ring, min_count=1, memory="20MB", device=f"fpga:{name}")
