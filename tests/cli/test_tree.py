"""`orebody tree`, `predict` and `generate agrawal`, as a user runs them."""

import csv
import io

import pyarrow.parquet
import pytest

import orebody
from orebody.cli.app import app
from orebody.results.tree import SUFFIXES

RISKS = """\
Age,CarType,Risk
23,family,high
17,sports,high
43,sports,high
68,family,low
32,truck,low
20,family,high
"""


@pytest.fixture
def risks(tmp_path):
    (tmp_path / "risks.csv").write_text(RISKS)
    orebody.grow_tree(tmp_path / "risks.csv", target="Risk", prune=None).save(tmp_path / "t.json")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_tree_is_grown_on_all_rows_saved_and_judged_on_held_out_ones(command, tmp_path):
    command("generate", "agrawal", "--rows", "5K", "--function", 3, "-o", "people.csv")
    outputs = [f"--output=tree{suffix}" for suffix in SUFFIXES]
    done = command("tree", "people.csv", "--target", "group", "--dialect", "sqlite", *outputs)
    tree = orebody.grow_tree(tmp_path / "people.csv", target="group")
    assert done.stdout == tree.to_text() + "\n" == (tmp_path / "tree.txt").read_text()
    assert (tmp_path / "tree.json").read_text() == tree.to_json()
    assert (tmp_path / "tree.sql").read_text() == tree.to_sql("sqlite") + "\n"
    assert sum(int(rule["rows"]) for rule in rows_of((tmp_path / "tree.csv").read_text())) == 5000
    assert done.stderr.startswith(("Read people.csv", "Compiling"))
    for part in (
        "Accuracy on 1,500 rows: 9",
        "for always guessing",
        "AUC: 0.9",
        "actual \\ predicted",
    ):
        assert part in done.stderr


def test_a_single_leaf_is_explained_in_the_commands_own_words(command, risks):
    done = command("tree", "risks.csv", "--target", "Risk", "--prune", "mdl", "--holdout", 0)
    assert done.stdout == "all rows -> high  (6 rows; high: 66.7%, low: 33.3%)\n"
    assert '--prune "none" with --max-depth 3' in done.stderr
    assert "second tree" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tree risks.csv --target Rsk", 'Did you mean "Risk"?'),
        ("tree risks.csv --target Age", "unique to each row"),
        ("tree risks.csv --target Risk -o tree.pdf", "end it in .json"),
        ("tree risks.csv --target Risk -o risks.csv", "risks.csv"),
        ("tree risks.csv --target Risk --class-weight high", "--class-weight takes"),
        ("predict t.json risks.csv --ignore CarType", 'no column "CarType"'),
        ("predict risks.csv t.json", "not a .parquet or .json file"),
        ("generate agrawal --function 11", "function must be one of"),
    ],
)
def test_bad_input_ends_in_a_message(command, risks, tmp_path, words, message):
    done = command(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr.splitlines()[-1]
    assert (tmp_path / "risks.csv").read_text() == RISKS


def test_predictions_come_with_what_is_asked_for(command, risks):
    new = "id;cartype;age\n007;sports;50\n=cmd();tank;\n"
    done = command("predict", "t.json", "-", "--keep", "id", "--proba", "--explain", stdin=new)
    assert [list(row.values()) for row in rows_of(done.stdout)] == [
        ["007", "high", "1", "0", "Age >= 27.5 and CarType in {sports}"],
        ["'=cmd()", "low", "0", "1", "Age >= 27.5 and CarType not in {sports}"],
    ]
    assert list(rows_of(done.stdout)[0]) == ["id", "prediction", "p(high)", "p(low)", "premise"]


def test_a_terminal_gets_a_table_of_the_first_predictions(risks, tmp_path, monkeypatch, capsys):
    (tmp_path / "new.csv").write_text(RISKS + "50,sports,high\n" * 30)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    app(["predict", "t.json", "new.csv", "--proba", "--explain"], standalone_mode=False)
    shown, said = capsys.readouterr()
    assert shown.splitlines()[:5] == [
        "prediction  p(high)  p(low)  premise",
        "high              1       0  Age < 27.5",
        "high              1       0  Age < 27.5",
        "high              1       0  Age >= 27.5 and CarType in",
        "                               {sports}",
    ]
    assert "... and 16 more" in said
    assert "Accuracy on 36 rows" in said


def test_predictions_are_judged_if_the_file_has_the_target(command, risks, tmp_path):
    done = command("predict", "t.json", "risks.csv", "-o", "out.parquet")
    assert "Accuracy on 6 rows: 100.0%" in done.stderr
    written = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert written["prediction"].to_pylist() == [row["Risk"] for row in rows_of(RISKS)]


def test_labels_that_match_no_class_are_pointed_out(command, risks):
    done = command(
        "predict", "t.json", "-", stdin="Age,CarType,Risk\n20,family,high.\n30,van,low.\n"
    )
    assert [row["prediction"] for row in rows_of(done.stdout)] == ["high", "low"]
    assert "match none of the tree's classes" in done.stderr


def test_a_label_that_the_terminal_cannot_show_is_spelled_out(command):
    rows, options = "town,y\nKöln,a\nBonn,b\nBonn,b\n", ("--target", "y", "--prune", "none")
    done = command("tree", "-", *options, stdin=rows, PYTHONIOENCODING="ascii")
    assert done.stdout.startswith(r"town in {K\xf6ln} -> a")
