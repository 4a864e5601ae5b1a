import signal
import subprocess
import sys
from pathlib import Path

import pytest

import orebody
from orebody.cli.mining import parse_share
from tests.naive.itemsets import random_baskets

BAKERY = Path(__file__).parents[2] / "examples" / "bakery.csv"


def write_baskets(path, baskets):
    path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
    return path


def test_help_imports_nothing_heavy(python):
    imported = python("-X", "importtime", "-m", "orebody", "rules", "--help")
    assert "--min-confidence" in imported.stdout
    assert "typer" in imported.stderr
    assert not any(name in imported.stderr for name in ("numpy", "numba", "pyarrow"))


def test_the_command_saves_what_the_function_gives(command, tmp_path):
    options = "--min-support 2% --min-confidence 0.6 --max-consequent 1 --exclude tea -o r.parquet"
    done = command("rules", BAKERY, *options.split())
    expected = orebody.mine_rules(
        BAKERY, min_support=0.02, min_confidence=0.6, max_consequent=1, exclude="tea"
    )
    assert list(orebody.load(tmp_path / "r.parquet")) == list(expected)
    assert (done.stdout, f"Found {len(expected)} rules from 500 baskets" in done.stderr) == (
        "",
        True,
    )


def test_results_go_to_standard_output_and_all_else_to_standard_error(command):
    done = command("itemsets", "-", "--min-count", 2, "--stats", stdin="1 2 3\n1 2\n1\n3 4 5\n")
    assert done.stdout.splitlines()[:2] == ['"items","count","support"', '"{1}",3,0.75']
    assert len(done.stdout.splitlines()) == 5
    assert "4 baskets" in done.stderr
    assert "algorithm: eclat" in done.stderr


def test_a_count_has_all_its_digits(command, tmp_path):
    path = write_baskets(tmp_path / "x.dat", [range(15_000), [0]])
    digits = command("itemsets", path, "--min-count", 1, "--count").stdout.strip()
    assert (len(digits), int(digits[-30:])) == (4516, (2**15_000 - 1) % 10**30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1", r"percentage \(--min-support 1%\) or a count \(--min-count 1\)"),
        ("5", r"percentage \(--min-support 5%\) or a count \(--min-count 5\)"),
        ("2.5", r"a percentage \(--min-support 2.5%\)\?"),
        ("500", r"mean a count \(--min-count 500\)"),
        ("0", "above 0"),
        ("101%", "100%"),
        ("nan", "above 0"),
        ("many", "such as 0.01 or 1%"),
    ],
)
def test_a_doubtful_support_gets_a_question(text, message):
    with pytest.raises(orebody.InputError, match=message):
        parse_share("min_support", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv --min-count 1", "missing.csv"),
        ("empty.csv --min-count 1", "empty"),
        ("binary.csv --min-count 1", "binary"),
        ("forty.dat", "--min-support"),
        ("forty.dat --min-count 1", "--max-size"),
        ("forty.dat --min-count 9 -o x.doc", ".parquet"),
        ("forty.dat --min-count 9 -o nowhere/x.csv", "no folder"),
        ("empty.csv --min-count 1 -o empty.csv", "would replace"),
    ],
)
def test_bad_input_exits_2_with_its_cause(command, tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 9)
    write_baskets(tmp_path / "forty.dat", [range(40), range(40), [0]])
    done = command("itemsets", *arguments.split())
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    assert message in done.stderr.partition("Error:")[2]


def test_an_empty_result_is_no_error_and_says_what_would_work(command):
    done = command("itemsets", BAKERY, "--min-support", "90%")
    assert (done.returncode, done.stderr.count("The highest support is")) == (0, 1)


def start(*arguments):
    words = [sys.executable, "-m", "orebody", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_ctrl_c_stops_a_search_that_would_never_end(tmp_path):
    path = write_baskets(tmp_path / "x.dat", random_baskets(0, 500, [0.9] * 200))
    orebody.count_itemsets(path, min_count=440)
    with start("itemsets", path, "--min-count", 2, "--count") as process:
        try:
            next(line for line in process.stderr if "500 baskets" in line)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    path = write_baskets(tmp_path / "x.dat", [range(19), [0]])
    with start("itemsets", path, "--min-count", 1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "Error" not in process.stderr.read()
