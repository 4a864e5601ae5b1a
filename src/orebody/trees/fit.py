"""From examples to a model: grow, prune, and keep of the table only what the tests name."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools
from orebody.data.text import counted
from orebody.data.tree import Feature, Model, Nodes
from orebody.runtime.resources import Resources
from orebody.trees.anywhere import AnyExamples, arrivals, folds, grow_anywhere
from orebody.trees.nodes import collapse, with_used_columns
from orebody.trees.prune import Pruning
from orebody.trees.settings import Settings
from orebody.trees.sprint import Grown

LOPSIDED = 0.9
"""From this share of the commonest class, pruning by errors would leave nothing to rank with."""


class Fit(NamedTuple):
    model: Model
    stats: dict[str, Any]
    notes: tuple[str, ...]


def fit(
    examples: AnyExamples,
    classes: NDArray[Any],
    target: str,
    settings: Settings,
    resources: Resources,
) -> Fit:
    """Grow and prune a tree. Every class has a row among the examples."""
    counts = examples.counts
    rules, method = settings.rules(classes, counts), settings.prune
    if method == "none":
        method = None
    elif method == "auto":
        method = "mdl" if counts.max() / counts.sum() >= LOPSIDED else "pessimistic"
    pruning = Pruning(method, settings.max_leaves, rules.weights, counts, len(examples.positions))

    def grow(rows: AnyExamples) -> Grown:
        return grow_anywhere(rows, rules, pruning, settings.algorithm, resources)

    grown = grow(examples)
    nodes = pruned(grown, pruning, examples, grow, resources)
    nodes, features = _with_features(nodes, examples, grown.has_missing)
    names = examples.table.columns
    if len(names) > len(examples.positions):
        names = tuple(names[position] for position in examples.positions.tolist())
    used = {
        "prune": method,
        "max_depth": settings.max_depth,
        "max_leaves": settings.max_leaves,
        "min_leaf": settings.min_leaf,
        "subset_penalty": float(settings.subset_penalty),
    }
    model = Model(nodes, features, names, target, classes, rules.weights, used)
    stats: dict[str, Any] = {"rows": int(counts.sum()), "prune": method}
    stats |= {"algorithm": settings.algorithm, **grown.stats}
    notes = () if features else (_why_one_leaf(model, stats["leaves_grown"], stats["rows"]),)
    return Fit(model, stats, notes)


def pruned(
    grown: Grown,
    pruning: Pruning,
    examples: AnyExamples,
    grow: Callable[[AnyExamples], Grown],
    resources: Resources,
) -> Nodes:
    """What is left of a grown tree after `max_leaves`, and then pruning."""
    nodes = grown.nodes
    if len(nodes.column) == 1 or not pruning.has_effect:
        return nodes
    found, keep = pruning.choose(nodes, grown.n_values, grown.is_category)
    if pruning.method == "cv":
        from orebody.trees.cross_validation import FOLDS, Trial, cross_validated
        from orebody.trees.folds import in_turn

        def trial(seen: AnyExamples, unseen: AnyExamples) -> Trial:
            own, n_values, is_category, *_ = grow(seen._replace(held=seen.held + held))
            facts, within = pruning.choose(own, n_values, is_category)
            own, used = with_used_columns(own)
            ends = arrivals(own, facts.rows, unseen.positions[used], unseen, resources)
            return Trial(own, facts, within, ends)

        # This tree is held meanwhile, and so is most of the last trial's.
        held = 2 * sum(array.nbytes for array in (*nodes, *found, grown.n_values))
        with folds(examples, partial(in_turn, FOLDS), FOLDS, resources) as pairs:
            keep = cross_validated(nodes, found, keep, pruning.weights, starmap(trial, pairs))
    return collapse(nodes, keep, examples.n_classes)


def _with_features(
    nodes: Nodes, examples: AnyExamples, has_missing: Bools
) -> tuple[Nodes, tuple[Feature, ...]]:
    """Describe the tested columns, and number only the labels that a subset names."""
    nodes, used = with_used_columns(nodes)
    table, features = examples.table, []
    codes, owners = nodes.subset_codes, nodes.subset_columns()
    for which, position in enumerate(used):
        place = int(examples.positions[position])
        column, labels = table.outline(place), None
        if column.labels is not None:
            own = owners == which
            named, codes[own] = np.unique(codes[own], return_inverse=True)
            labels = column.labels[named]
        facts = position, bool(has_missing[position]), labels, column.zoned
        features.append(Feature(table.columns[place], column.kind, *facts))
    return nodes, tuple(features)


def _why_one_leaf(model: Model, leaves_grown: int, rows: int) -> str:
    settings, opening = model.settings, "The tree is a single leaf"
    if len(model.classes) == 1:
        return f"{opening}: every row has the same class."
    if settings["max_depth"] == 0 or settings["max_leaves"] == 1:
        return f"{opening}: `max_depth=` or `max_leaves=` allows no more."
    if leaves_grown == 1 and settings["min_leaf"] > 1:
        least = counted(settings["min_leaf"], "row")
        return f"{opening}: no test leaves {least} on each side. Try a lower `min_leaf=`."
    if leaves_grown == 1:
        return f"{opening}: no column tells any two rows apart."
    remedies = ['`prune="none"` with `max_depth=3`, to see the strongest tests']
    if settings["prune"] != "mdl":
        remedies.append('`prune="mdl"`, which keeps tests that only rank the classes')
    elif (model.weights == 1).all():
        remedies.append('`class_weight="balanced"` with `prune="pessimistic"`, if a class is rare')
    return (
        f"{opening}: it grew to {leaves_grown:,} leaves, but {settings['prune']} pruning found "
        f"that on {counted(rows, 'row')} no test does clearly better than none. "
        f"Try more rows or other columns; or {'; or '.join(remedies)}."
    )
