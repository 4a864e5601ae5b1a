"""A tree for people to look at: as text, as Graphviz's DOT, and as SVG."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from orebody.data.text import counted, printable
from orebody.data.tree import LEAF, Model
from orebody.data.widths import width_of
from orebody.export.tree_conditions import branches

CLASSES_SHOWN = 3
DEEPEST_INDENT = 40
VALUES_IN_PICTURES = 6

# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777"
_LETTER, _ROW, _INDENT, _BAR, _BAR_HEIGHT, _PAD = 7.3, 22, 18, 48, 12, 8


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

    @property
    def bar(self) -> list[tuple[int, float, float]]:
        """Its main classes side by side, each with the start and the width of its share."""
        shares = sorted(self.shares[: len(_COLOURS)])
        starts = accumulate((share for _, share in shares), initial=0.0)
        return [(c, start, share) for (c, share), start in zip(shares, starts, strict=False)]


def entries(model: Model, max_values: int | None) -> Iterator[Entry]:
    """Every node, in preorder."""
    nodes, waiting = model.nodes, [(0, "all rows")]
    for node, column in enumerate(nodes.column.tolist()):
        counts = nodes.counts(node, len(model.classes))
        weights, present = counts * model.weights, np.flatnonzero(counts)
        present = present[np.argsort(-weights[present], kind="stable")]
        shares = list(
            zip(present.tolist(), (weights[present] / weights.sum()).tolist(), strict=True)
        )
        depth, condition = waiting.pop()
        if column != LEAF:
            waiting += [
                (depth + 1, side.describe(max_values)) for side in branches(model, node)[::-1]
            ]
        prediction = printable(model.classes[present[0]]) if column == LEAF else None
        yield Entry(node, depth, condition, int(counts.sum()), shares, prediction)


def _mixture(model: Model, entry: Entry) -> str:
    """The rows of a node, and the shares of its main classes."""
    rows = counted(entry.rows, "row")
    if len(entry.shares) == 1:
        return rows
    shown = [
        f"{printable(model.classes[c])}: {share:.1%}" for c, share in entry.shares[:CLASSES_SHOWN]
    ]
    return f"{rows}; {', '.join(shown)}{', ...' * (len(entry.shares) > CLASSES_SHOWN)}"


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
    return round(_LETTER * width_of(text))


def to_svg(model: Model) -> str:
    """A diagram with a row for each node, so that a deep tree grows down and not across.

    A row has a bar of the node's classes, the condition that leads to it, and any prediction.
    """
    heading, width = _heading(model)
    links, rows, parents = [], [], {}
    for entry in entries(model, VALUES_IN_PICTURES):
        left, middle = _PAD + _INDENT * entry.depth, _ROW * (entry.node + 2)
        parents[entry.depth] = middle
        if entry.node:
            top = parents[entry.depth - 1] + _BAR_HEIGHT // 2
            links.append(f"M{left - _INDENT + 5} {top}V{middle}H{left}")
        words, letters = _words(model, entry)
        rows.append(
            f"<g>{_bar(entry, left, middle)}"
            f'<text x="{left + _BAR + _PAD}" y="{middle + 4}" xml:space="preserve">'
            f"{words}</text></g>"
        )
        width = max(width, left + _BAR + _width(letters) + 2 * _PAD)
    height = _ROW * (len(rows) + 2)
    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="12" role="img">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<path d="{" ".join(links)}" fill="none" stroke="#999"/>',
    ]
    return "\n".join([*frame, heading, *rows, "</svg>"]) + "\n"


def _heading(model: Model) -> tuple[str, int]:
    """The target's name and, unless colours repeat, their key; and how wide that is."""
    name, has_key = printable(model.target), len(model.classes) <= len(_COLOURS)
    parts = [f'<text x="{_PAD}" y="20" font-weight="bold">{escape(name)}</text>']
    left = _width(name) + 3 * _PAD
    for c, label in enumerate(map(printable, model.classes if has_key else ())):
        parts.append(f'<rect x="{left}" y="11" width="10" height="10" fill="{_colour(c)}"/>')
        parts.append(f'<text x="{left + 14}" y="20">{escape(label)}</text>')
        left += 14 + _width(label) + 2 * _PAD
    return "\n".join(parts), left


def _words(model: Model, entry: Entry) -> tuple[str, str]:
    """A row's text, as markup and as it will read."""
    outcome = "" if entry.prediction is None else f" → {entry.prediction}"
    mixture = f" ({_mixture(model, entry) if outcome else counted(entry.rows, 'row')})"
    markup = (
        f'{escape(entry.condition)}<tspan font-weight="bold">{escape(outcome)}</tspan>'
        f'<tspan fill="#666">{escape(mixture)}</tspan>'
    )
    return markup, entry.condition + outcome + mixture


def _bar(entry: Entry, left: int, middle: int) -> str:
    """The shares of a node's main classes, over grey for the rest."""
    parts = [(at, share, _colour(c)) for c, at, share in entry.bar]
    return "".join(
        f'<rect x="{left + _BAR * at:.1f}" y="{middle - _BAR_HEIGHT // 2}" '
        f'width="{_BAR * share:.1f}" height="{_BAR_HEIGHT}" fill="{colour}"/>'
        for at, share, colour in [(0, 1, "#ddd"), *parts]
    )
