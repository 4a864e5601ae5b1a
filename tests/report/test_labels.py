"""Labels are data: whatever one holds, it stays text wherever a result is shown."""

import csv
import re
from xml.etree import ElementTree

import pytest

import orebody
from orebody.data.text import printable

LABELS = [
    "<script>document.title='ran'</script>",
    "</title></style></pre></svg><img src=x onerror=alert(1)>",
    '" onclick="alert(1)',
    "' or '1'='1",
    "=cmd()",
    "@SUM(A1)",
    "+1+cmd()",
    "[bold red]loud[/] :smile:",
    "\x1b[2J\x1b]0;title\x07",
    "\x9b31m\u202egnp.exe",
    "two\r\nlines",
    '\\N"]; x -> y [label="\\',
    '7" single',
    "{{ 7 * 7 }} &lt; $x$ `a=<i>`",
]
each_label = pytest.mark.parametrize("label", LABELS)


def results(label):
    """Each kind of result, with the label as an item, a column, a value, a target and a class."""
    baskets = [[label, "plain"]] * 20 + [["other"]] * 20
    table = {label: [label, "plain"] * 20, f"{label}!": [label, "other"] * 20}
    return (
        orebody.mine_itemsets(baskets, min_count=1),
        orebody.mine_rules(baskets, min_count=1),
        orebody.grow_tree(table, target=f"{label}!"),
    )


def skeleton(root):
    return sorted((element.tag, *element.attrib) for element in root.iter())


def is_harmless(text):
    return all(line.isprintable() for line in text.split("\n"))


@each_label
def test_in_html(page_of, parsed, label):
    for result, tame in zip(results(label), results("a"), strict=True):
        for view in (page_of, lambda result: parsed(result._repr_html_())):
            page = view(result)
            assert skeleton(page.root) == skeleton(view(tame).root)
            assert printable(label) in page.texts("b")
            assert not {*"\x1b\x07\r"} & {*page.html}


def test_in_a_browser(visit):
    baskets = [[label, "plain"] for label in LABELS] * 2 + [["other"]] * 9
    tab = visit(orebody.mine_rules(baskets, min_count=1, min_confidence=0, antecedent="plain"))
    tab.check("#group")
    assert sorted(tab.locator("tr.group bdi").all_text_contents()) == sorted(map(printable, LABELS))
    for button in tab.locator("#links li button").all():
        button.click()
        assert button.text_content() in tab.locator("tbody b").all_text_contents()
    assert (tab.title(), tab.locator("img").count()) == ("What goes with what", 0)


def test_sql_is_copied_from_a_page_unchanged(visit):
    tree = orebody.grow_tree({"x": LABELS * 9}, target=LABELS[::-1] * 9, prune=None)
    assert visit(tree).text_content("#sql") == tree.to_sql()


def test_a_label_that_sql_cannot_hold_leaves_the_rest_of_the_report(page_of):
    tree = orebody.grow_tree({"x": [1, 2] * 9}, target=["a\0b", "c"] * 9)
    assert "SQL cannot hold the NUL character" in page_of(tree).text("#partial")


def test_a_page_keeps_the_spaces_and_joiners_of_other_scripts(page_of):
    label = "緑茶\u3000👩\u200d🍳"
    assert label in [b.text for b in page_of(results(label)[0]).find("b")]


@each_label
def test_in_svg(label):
    picture, tame = (ElementTree.fromstring(results(name)[2].to_svg()) for name in (label, "a"))
    assert skeleton(picture) == skeleton(tame)
    assert printable(label) in picture.itertext()


@each_label
def test_in_dot(label):
    string = re.compile(r'"((?:[^"\\]|\\.)*)"')
    graph, tame = (results(name)[2].to_dot() for name in (label, "a"))
    assert string.sub("", graph) == string.sub("", tame)
    title = string.findall(graph)[1].replace("&amp;", "&")
    unescaped = re.sub(r"\\(.)", lambda mark: {"n": "\n", '"': '"', "\\": "\\"}[mark[1]], title)
    assert unescaped.split("\n")[0] == printable(label)


@each_label
def test_in_csv(tmp_path, label):
    for result, n_rows in zip(results(label), (4, 2, 2), strict=True):
        result.save(tmp_path / "result.csv")
        with (tmp_path / "result.csv").open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        assert [len(row) for row in rows] == [len(header)] * n_rows
        assert not [cell for row in rows for cell in row if cell.lstrip()[0] in "=+-@"]
        assert not {*"\x1b\x07\x9b"} & {*"".join(map("".join, rows))}


@each_label
def test_in_a_repr(label):
    *patterns, tree = results(label)
    judged = tree.evaluate({label: [label], tree.target: [label]})
    assert all(map(is_harmless, map(repr, [*patterns, tree, *tree.to_rules(), judged])))


@pytest.mark.parametrize(
    "words",
    [
        "inspect data.csv --basket order --item item",
        "inspect data.csv --target item",
        "itemsets data.csv --basket order --item item --min-count 1 --format table",
        "rules data.csv --basket order --item item --format table",
        "rules data.csv --basket order --item item --format csv",
        "rules data.csv --basket order --item item --format json",
        "tree data.csv --target item --prune none",
    ],
)
def test_in_a_terminal(command, tmp_path, words):
    with (tmp_path / "data.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(n // 2, LABELS[7 + n % 4], LABELS[7 + n % 4]) for n in range(80)]
        csv.writer(file).writerows([("order", "\x1b[1m[b]", "item"), *rows])
    done = command(*words.split())
    assert done.returncode == 0
    assert is_harmless(done.stdout + done.stderr)
    assert "[bold red]loud[/] :smile:" in " ".join(done.stdout.split())
