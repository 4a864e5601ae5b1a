"""Results fit a terminal."""

import os
import subprocess
import sys
from contextlib import suppress
from unicodedata import east_asian_width

import numpy as np
import pytest

import orebody
from orebody.export.tables import stats_table

LABELS = ["x" * 200, "有機栽培の緑茶" * 12, "🍵" * 50, "a long name of many short words " * 4 + "!"]


def widest(text):
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.splitlines())


@pytest.mark.parametrize("label", LABELS)
def test_reprs_fit_80_columns_and_lose_nothing(label):
    baskets = [[label, "tea"]] * 9 + [["jam"]] * 20000
    tree = orebody.grow_tree({label: [1, 2] * 9}, target=[label, "b"] * 9)
    for result in (orebody.mine_itemsets(baskets, top=4), orebody.best_rules(baskets), tree):
        assert widest(repr(result)) <= 80
        assert "".join(label.split()) in "".join(repr(result).split())


def test_a_deep_trees_repr_numbers_its_levels():
    tree = orebody.grow_tree(np.arange(100)[:, None], target=np.arange(100) % 2, prune=None)
    assert widest(repr(tree)) <= 80
    assert "|  " * 13 + "[20] column1 >= 19.5" in repr(tree).splitlines()


def test_a_wide_table_of_figures_goes_on_below():
    level = {"size": 2, **{f"figure_{n}": 10**12 for n in range(5)}}
    lines = list(stats_table({"levels": [level]}))
    assert widest("\n".join(lines)) <= 80
    assert [line.split() for line in lines[3:]] == [
        ["size", "figure", "3", "figure", "4"],
        ["2", "1,000,000,000,000", "1,000,000,000,000"],
    ]


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    "words",
    [
        "itemsets data.csv --basket order --item item --min-count 1",
        "rules data.csv --basket order --item item",
        "tree data.csv --target item --prune none --holdout 0",
    ],
)
def test_commands_fit_their_terminal(tmp_path, words):
    rows = "".join(f"{n // 2},{LABELS[n % 4]},{LABELS[n % 4]}\n" for n in range(80))
    (tmp_path / "data.csv").write_text("order,copy,item\n" + rows, "utf-8")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "orebody", *words.split()],
        cwd=tmp_path,
        env=os.environ | {"COLUMNS": "80"},
        stdout=terminal,
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # How Linux says that the command has ended.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert 70 < widest(shown.decode()) <= 80
