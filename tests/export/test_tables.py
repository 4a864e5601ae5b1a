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


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("n_classes", [2, 6, 10])
def test_other_reprs_fit_80_columns_with_their_counts_whole(label, n_classes):
    classes = [f"{c}{label}" for c in range(n_classes)] * 1234
    table = orebody.read_table({label: classes, "y": classes})
    judged = orebody.grow_tree(table, target="y").evaluate(table)
    advice = orebody.mine_rules([[label, "tea"]], min_count=1).recommend([["tea"], ["tea"]])
    assert max(widest(repr(shown)) for shown in (table, judged, advice)) <= 80
    assert repr(judged).count("1,234") == (2 if n_classes == 2 else 0)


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
        "tree data.csv --target item --prune none",
        "inspect data.csv --basket order --item item",
        "inspect data.csv --target item",
    ],
)
def test_commands_fit_their_terminal(tmp_path, words):
    rows = "".join(f"{n // 2},{LABELS[n % 4]},{LABELS[n % 4]}\n" for n in range(80))
    (tmp_path / "data.csv").write_text("order,copy,item\n" + rows, "utf-8")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "orebody", *words.split(), "--no-progress"],
        cwd=tmp_path,
        env=os.environ | {"COLUMNS": "80"},
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # How Linux says that the command has ended.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert 50 < widest(shown.decode()) <= 80
