import shlex
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "readers" / "samples"


def suggestions(run):
    lines = (line.strip() for line in run.stdout.splitlines())
    return [shlex.split(line)[1:] for line in lines if line.startswith("orebody ")]


def test_baskets_are_shown_with_a_ladder_and_a_command_that_works(command):
    options = ["--basket", "order,day", "--item", "item", "--where", "quantity > 0"]
    run = command("inspect", SAMPLES / "long.csv", *options)
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert "Found 8 baskets of 5 distinct items." in lines
    assert "5 62.5% bread" in lines
    assert "1 to 4; median 2, mean 2.2; 90% have up to 4" in lines
    assert "50% 4 3" in lines
    best, suggested = suggestions(run)
    assert best == suggested[:-2]
    assert run.stdout.splitlines()[-1].split()[:2] == ["orebody", "rules"]
    assert "Found 8 baskets" in command(*suggested).stderr


def test_a_file_in_doubt_shows_its_columns_and_commands_that_settle_it(command):
    run = command("inspect", SAMPLES / "long.csv")
    assert (run.returncode, run.stderr.count("Error")) == (0, 0)
    assert "day date 0 2024-03-10 to 2024-03-17" in " ".join(run.stdout.split())
    assert suggestions(run)[0][2:] == ["--basket", "order", "--item", "item"]
    assert "Found 8 baskets of 5" in command(*suggestions(run)[0]).stdout


def test_standard_input_is_read_once_and_labels_stay_text(command):
    run = command("inspect", "-", stdin="order,item\n1,\x1b[2Jtea\n1,[b]jam\n2,[b]jam\n")
    assert "Read standard input" in run.stdout
    assert "[b]jam, \\x1b[2Jtea" in run.stdout
    assert "\x1b" not in run.stdout


def test_a_target_shows_the_classes(command):
    run = command("inspect", SAMPLES / "table.csv", "--target", "RISK")
    assert "4 50.0% high" in " ".join(run.stdout.split())
    assert suggestions(run) == [["tree", str(SAMPLES / "table.csv"), "--target", "RISK"]]


def test_a_broken_file_ends_in_a_message_with_options_as_the_command_spells_them(command, tmp_path):
    (tmp_path / "old.csv").write_bytes("thé,jam\njam\n".encode("cp1252"))
    run = command("inspect", "old.csv")
    assert (run.returncode, run.stdout) == (2, "")
    assert "Line 1 of old.csv is not UTF-8" in run.stderr
    assert '--encoding "cp1252"' in run.stderr


def test_lines_are_read_without_the_libraries_that_are_slow_to_import(python):
    script = "import orebody, sys; orebody.read_baskets(sys.argv[1]); print(*sys.modules)"
    imported = set(python("-c", script, SAMPLES / "lines.csv").stdout.split())
    assert "numba" in imported
    assert not imported & {"duckdb", "pandas", "pyarrow", "scipy.sparse"}


def test_a_quantity_is_not_offered_as_a_target(command):
    rows = "".join(f"{1000 + at // 3},tea {'abcde'[at % 5]},{at % 3 + 1}\n" for at in range(120))
    run = command("inspect", "-", stdin="Invoice,Item,Quantity\n" + rows)
    assert suggestions(run)[-1][-2:] == ["--target", "COLUMN"]
