"""A tree for people to look at: as text, as Graphviz's DOT, and as SVG."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from orebody.data.text import counted, printable
from orebody.data.tree import LEAF, Model
from orebody.export.tree_conditions import incoming

CLASSES_SHOWN = 3
DEEPEST_INDENT = 40
VALUES_IN_PICTURES = 4

# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777"
_LETTER, _ROW, _BOX, _GAP, _PAD = 7.3, 36, 28, 22, 8


class Entry(NamedTuple):
    """What is shown of one node."""

    node: int
    depth: int
    condition: str
    rows: int
    shares: list[tuple[int, float]]
    """Each class that it has, with its share of the weight, the largest first."""
    prediction: str | None
    """None unless it is a leaf."""


def entries(model: Model, max_values: int | None) -> Iterator[Entry]:
    """Every node, in preorder."""
    nodes, conditions, depths = model.nodes, incoming(model), {0: 0}
    for node, column in enumerate(nodes.column.tolist()):
        counts = nodes.counts(node, len(model.classes))
        weights, present = counts * model.weights, np.flatnonzero(counts)
        present = present[np.argsort(-weights[present], kind="stable")]
        shares = list(
            zip(present.tolist(), (weights[present] / weights.sum()).tolist(), strict=True)
        )
        if column != LEAF:
            depths[node + 1] = depths[nodes.right(node)] = depths[node] + 1
        condition = conditions[node].describe(max_values) if node else "all rows"
        prediction = printable(model.classes[present[0]]) if column == LEAF else None
        yield Entry(node, depths.pop(node), condition, int(counts.sum()), shares, prediction)


def _mixture(model: Model, entry: Entry) -> str:
    """The rows of a node, and the shares of its main classes."""
    rows = counted(entry.rows, "row")
    if len(entry.shares) == 1:
        return rows
    shown = [
        f"{printable(model.classes[c])} {share:.1%}" for c, share in entry.shares[:CLASSES_SHOWN]
    ]
    return f"{rows}: {', '.join(shown)}{', ...' * (len(entry.shares) > CLASSES_SHOWN)}"


def text_lines(model: Model, max_values: int | None) -> Iterator[str]:
    """A line for each branch. Past a great depth, a number stands for further indentation."""
    for entry in entries(model, max_values):
        if entry.node == 0 and entry.prediction is None:
            continue
        indent = "|  " * min(entry.depth - 1, DEEPEST_INDENT)
        indent += f"[{entry.depth}] " * (entry.depth > DEEPEST_INDENT + 1)
        outcome = f" -> {entry.prediction}  ({_mixture(model, entry)})"
        yield indent + entry.condition + ("" if entry.prediction is None else outcome)


def to_dot(model: Model) -> str:
    def quoted(*lines: str) -> str:
        marks = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
        return '"' + "\\n".join(line.translate(marks) for line in lines) + '"'

    lines = ["digraph tree {", '  node [shape=box, style="rounded,filled", fillcolor=white];']
    parents: dict[int, int] = {}
    for entry in entries(model, VALUES_IN_PICTURES):
        parents[entry.depth], colour = entry.node, ""
        title = entry.prediction
        if title is None:
            title = printable(model.features[model.nodes.column[entry.node]].name)
        else:
            colour = f', fillcolor="{_colour(entry.shares[0][0])}40"'
        lines.append(f"  {entry.node} [label={quoted(title, _mixture(model, entry))}{colour}];")
        if entry.node:
            parent = parents[entry.depth - 1]
            lines.append(f"  {parent} -> {entry.node} [label={quoted(entry.condition)}];")
    return "\n".join([*lines, "}"]) + "\n"


def _colour(c: int) -> str:
    return _COLOURS[c % len(_COLOURS)]


def _width(text: str) -> int:
    """In pixels, in a monospaced font."""
    return round(_LETTER * sum(1 + (east_asian_width(letter) in "WF") for letter in text))


def to_svg(model: Model) -> str:
    """A diagram that grows from left to right, with a row for each leaf.

    A box has the condition that leads to its node, over a bar of the node's classes.
    """
    nodes, shown = model.nodes, list(entries(model, VALUES_IN_PICTURES))
    lefts, middles = [_PAD] * len(shown), [0] * len(shown)
    widths = [_width(entry.condition) + 2 * _PAD for entry in shown]
    leaves = [entry for entry in shown if entry.prediction is not None]
    tests = [entry.node for entry in shown if entry.prediction is None]
    for row, leaf in enumerate(leaves):
        middles[leaf.node] = _ROW * (row + 1) + _ROW // 2
    for node in reversed(tests):
        middles[node] = (middles[node + 1] + middles[nodes.right(node)]) // 2
    parts = []
    for node in tests:
        end = lefts[node] + widths[node]
        for child in (node + 1, nodes.right(node)):
            lefts[child], turn = end + _GAP, _GAP // 2
            parts.append(f'<path d="M{end} {middles[node]}h{turn}V{middles[child]}h{turn}"/>')
    parts = ['<g fill="none" stroke="#999">', *parts, "</g>"]
    for entry, *place in zip(shown, lefts, middles, widths, strict=True):
        parts.append(_box(model, entry, *place))
    heading, width = _heading(model)
    for leaf in leaves:
        left, mixture = lefts[leaf.node] + widths[leaf.node] + _PAD, _mixture(model, leaf)
        parts.append(
            f'<text x="{left}" y="{middles[leaf.node] + 3}"><tspan font-weight="bold">'
            f"{escape(str(leaf.prediction))}</tspan> "
            f'<tspan fill="#555">({escape(mixture)})</tspan></text>'
        )
        width = max(width, left + _width(f"{leaf.prediction} ({mixture})") + _PAD)
    height = _ROW * (len(leaves) + 1) + _PAD
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="12" role="img">'
    )
    ground = f'<rect width="{width}" height="{height}" fill="white"/>'
    return "\n".join([opening, ground, heading, *parts, "</svg>"]) + "\n"


def _heading(model: Model) -> tuple[str, int]:
    """The target's name and, unless colours repeat, their key; and how wide that is."""
    name = printable(model.target)
    parts, left = (
        [f'<text x="{_PAD}" y="20" font-weight="bold">{escape(name)}</text>'],
        _width(name) + _GAP,
    )
    for c, label in enumerate(
        map(printable, model.classes) if len(model.classes) <= len(_COLOURS) else ()
    ):
        parts.append(f'<rect x="{left}" y="11" width="10" height="10" fill="{_colour(c)}"/>')
        parts.append(f'<text x="{left + 14}" y="20">{escape(label)}</text>')
        left += _width(label) + 14 + _GAP
    return "\n".join(parts), left


def _box(model: Model, entry: Entry, left: int, middle: int, width: int) -> str:
    top, shares = middle - _BOX // 2, sorted(entry.shares[: len(_COLOURS)])
    starts = accumulate((share for _, share in shares), initial=0.0)
    bar = "".join(
        f'<rect x="{left + width * start:.1f}" y="{top + _BOX - 6}" width="{width * share:.1f}" '
        f'height="6" fill="{_colour(c)}"/>'
        for (c, share), start in zip(shares, starts, strict=False)
    )
    return (
        f"<g><title>{escape(_mixture(model, entry))}</title>"
        f'<rect x="{left}" y="{top}" width="{width}" height="{_BOX}" fill="#f4f4f4" stroke="#ccc"/>'
        f'{bar}<text x="{left + _PAD}" y="{top + 15}">{escape(entry.condition)}</text></g>'
    )
