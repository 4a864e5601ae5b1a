from xml.etree import ElementTree

import numpy as np
import pytest

from orebody import grow_tree

NAME, LABEL, CLASS = "<script>&\"'", 'a"]\\\x1b[2J', "</text><b>\n"


@pytest.fixture
def hostile():
    return grow_tree({NAME: [LABEL, "b", "b"]}, target=[CLASS, "ok", "ok"], prune=None)


def test_text_shows_each_leafs_rows_and_rates():
    columns = {"night": [True] * 10 + [False] * 30}
    tree = grow_tree(columns, target=["yes"] * 4 + ["no"] * 36, prune=None)
    assert tree.to_text().splitlines() == [
        "night is false -> no  (30 rows)",
        "night is true -> no  (10 rows; no: 60.0%, yes: 40.0%)",
    ]


def test_a_long_subset_is_whole_unless_shortened_on_request():
    tree = grow_tree({"k": list("abcdefgh") * 9}, target=[0, 1] * 36, prune=None)
    assert tree.to_text().startswith("k in {a, c, e, g} -> 0")
    assert tree.to_text(max_values=2).startswith("k in {a, c and 2 more} -> 0")


def test_a_large_trees_repr_says_what_it_leaves_out():
    tree = grow_tree(np.arange(100)[:, None], target=np.arange(100) % 2, prune=None)
    assert repr(tree).endswith("... and 158 more lines: see to_text()")


def test_labels_stay_text_in_a_terminal(hostile):
    shown = [hostile.to_text(), repr(hostile), *map(repr, hostile.to_rules())]
    assert all(line.isprintable() for text in shown for line in text.split("\n"))
    assert len(hostile.to_text().splitlines()) == 2


def test_labels_stay_text_in_svg(hostile):
    picture = ElementTree.fromstring(hostile.to_svg())
    assert {node.tag.split("}")[1] for node in picture.iter()} == {
        *["svg", "rect", "text", "g", "path", "tspan"]
    }
    assert f"{NAME} in " in "".join(picture.itertext())
    assert "<script>" not in hostile._repr_html_()


def test_labels_stay_text_in_dot(hostile):
    assert r"""0 -> 1 [label="<script>&amp;\"' in {a\"]\\\\x1b[2J}"];""" in hostile.to_dot()
