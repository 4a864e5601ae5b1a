"""What the report of a tree says."""

from collections import Counter

import numpy as np
import pytest

import orebody
from orebody.report.diagram import DEEPEST

RISKS = {
    "Age": [23, 17, 43, 68, 32, 20],
    "CarType": ["family", "sports", "sports", "family", "truck", "family"],
    "Risk": ["high", "high", "high", "low", "low", "high"],
}
LEAVES = "#browser//tbody/tr"


@pytest.fixture
def tree():
    return orebody.grow_tree(RISKS, target="Risk", prune=None)


def comb(n_leaves, n_classes=2):
    rows = np.arange(n_leaves)
    return orebody.grow_tree(
        {"x": np.tile(rows, 9)}, target=np.tile(rows % n_classes, 9), prune=None
    )


def matrix(page):
    return [
        [int(td.text.replace(",", "")) for td in tr[1:-1]]
        for tr in page.find("#confusion/tbody/tr")
    ]


def test_leaves_importances_and_sql_are_the_trees_own(page_of, tree):
    page = page_of(tree, dialect="sqlite")
    assert page.texts(f"{LEAVES}/td") == [
        *["Age < 27.5", "high", "3", "100%"],
        *["Age >= 27.5 and CarType not in {sports}", "low", "2", "100%"],
        *["Age >= 27.5 and CarType in {sports}", "high", "1", "100%"],
    ]
    assert page.texts("#importances//dt") == list(tree.importances)
    assert page.texts("#importances//dd") == ["50%", "50%"]
    assert page.find("#sql")[0].text == tree.to_sql("sqlite")
    assert not page.find("#partial")


def test_the_outline_nests_as_the_tree_does(page_of, parsed, tree):
    for page in (page_of(tree), parsed(tree._repr_html_())):
        assert page.texts("details/details/div") == [
            "CarType in {sports} → high 100% of 1 row",
            "CarType not in {sports} → low 100% of 2 rows",
        ]


def test_the_map_gives_each_branch_its_share_of_the_width(page_of, tree):
    places = [box.get("style").split(";")[:2] for box in page_of(tree).find("#diagram//a")]
    assert places == [
        ["left:0%", "width:50%"],
        ["left:50%", "width:50%"],
        ["left:50%", "width:16.67%"],
        ["left:66.67%", "width:33.33%"],
    ]


def test_the_confusion_matrix_is_of_held_out_rows(page_of, tree):
    new = {"Age": [20, 20, 50, 50], "CarType": ["van"] * 4, "Risk": ["high", "low", "low", "odd"]}
    page = page_of(tree, holdout=new)
    assert page.texts("#confusion/tbody/tr/th") == ["high", "low", "odd"]
    assert matrix(page) == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert page.texts("#verdict//dd")[:2] == ["50.0%", "25.0%"]
    assert "held-out" in page.text("#verdict/h2")


def test_without_held_out_rows_the_matrix_is_called_flattering(page_of):
    page = page_of(orebody.grow_tree(RISKS, target="Risk", prune=None, max_depth=1))
    assert matrix(page) == [[3, 1], [0, 2]]
    assert "training rows" in page.text("#verdict/h2")
    assert "flatters" in page.text("#verdict")


def test_the_command_reports_the_matrix_that_it_prints(command, parsed, tmp_path):
    command("generate", "agrawal", "--rows", "2K", "--function", 3, "-o", "people.csv")
    done = command("tree", tmp_path / "people.csv", "--target", "group", "-o", "tree.html")
    page = parsed((tmp_path / "tree.html").read_text("utf-8"))
    printed = [[int(n) for n in line.split()[1:]] for line in done.stderr.splitlines()[-3:-1]]
    assert matrix(page) == printed
    assert sum(map(sum, printed)) == 600
    assert "second tree" in page.text("#verdict")
    assert page.text("#reading").startswith("Read people.csv (")


def test_many_classes_give_the_commonest_mistakes(page_of):
    page = page_of(comb(35, 35), holdout={"x": [0, 1, 1, 2], "target": [0, 5, 5, 6]})
    assert page.texts("#confusion/tbody/tr/td") == ["5", "1", "2", "6", "2", "1"]


def test_a_large_tree_is_cut_to_its_largest_leaves_and_says_so(page_of):
    random = np.random.default_rng(0)
    tree = orebody.grow_tree(random.random((600, 3)), target=random.random(600) < 0.5, prune=None)
    page, rules = page_of(tree, max_rows=20), tree.to_rules()
    assert f"the 20 largest of {tree.n_leaves} leaves" in page.text("header/p[@id='partial']")
    largest = sorted((rule.rows for rule in rules), reverse=True)[:20]
    assert page.texts(f"{LEAVES}/td[3]") == list(map(str, largest))
    ends = page.texts("details/div/span/small")
    assert len(ends) == 20
    assert sum(int(end.split()[2]) if "not drawn" in end else 1 for end in ends) == tree.n_leaves
    assert Counter(page_of(tree).texts(f"{LEAVES}/td[1]")) == Counter(r.premise for r in rules)


def test_a_diagram_that_is_too_deep_for_a_browser_is_cut_and_says_so(page_of):
    page = page_of(comb(DEEPEST + 50))
    assert "The diagram leaves out" in page.text("#partial")
    assert len(page.find("details")) == DEEPEST
    assert len(page.find(LEAVES)) == DEEPEST + 50


def test_sql_that_is_too_long_is_left_out_whole(page_of, tree, monkeypatch):
    monkeypatch.setattr("orebody.report.tree.LONGEST_SQL", 20)
    assert "The SQL is left out" in page_of(tree).text("#partial")
    assert page_of(tree, max_rows=None).find("#sql")


def test_a_single_leaf_says_why(page_of):
    tree = orebody.grow_tree({"x": [1, 2]}, target=["a", "a"])
    page = page_of(tree)
    assert page.text("#notes") == tree.notes[0]
    assert page.texts(f"{LEAVES}/td") == ["Always", "a", "2", "100%"]
