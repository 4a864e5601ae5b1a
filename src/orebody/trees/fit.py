"""From examples to a model: grow, prune, and keep of the table only what the tests name."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Ints
from orebody.data.text import counted
from orebody.data.tree import LEAF, Feature, Model, Nodes
from orebody.runtime.resources import Resources
from orebody.trees import prune
from orebody.trees.nodes import Profile, collapse, profile, with_used_columns
from orebody.trees.schema import Rules
from orebody.trees.settings import Settings
from orebody.trees.sprint import Examples, Grown, grow

LOPSIDED = 0.9
"""From this share of the commonest class, pruning by errors would leave nothing to rank with."""


class Fit(NamedTuple):
    model: Model
    stats: dict[str, Any]
    notes: tuple[str, ...]


def fit(
    examples: Examples, classes: NDArray[Any], target: str, settings: Settings, resources: Resources
) -> Fit:
    """Grow and prune a tree. Every class has a row among the examples."""
    counts = np.bincount(examples.y, minlength=len(classes))
    rules, method = settings.rules(classes, counts), settings.prune
    if method == "none":
        method = None
    elif method == "auto":
        method = "mdl" if counts.max() / counts.sum() >= LOPSIDED else "pessimistic"
    grown = grow(examples, rules, resources)
    nodes = pruned(grown, method, examples, rules, settings, resources)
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
    leaves_grown = len(grown.nodes.column) // 2 + 1
    stats = {"rows": len(examples.y), "prune": method, "leaves_grown": leaves_grown} | grown.stats
    notes = () if features else (_why_one_leaf(model, leaves_grown, len(examples.y)),)
    return Fit(model, stats, notes)


def pruned(
    grown: Grown,
    method: str | None,
    examples: Examples,
    rules: Rules,
    settings: Settings,
    resources: Resources,
) -> Nodes:
    """What is left of a grown tree after `max_leaves`, and then pruning."""
    nodes = grown.nodes
    if len(nodes.column) == 1 or (method is None and settings.max_leaves is None):
        return nodes
    found, keep = _within_leaves(nodes, rules, settings)
    tests = prune.describe_tests(nodes, grown.n_values, grown.is_category)
    if method == "pessimistic":
        keep = prune.pessimistic(nodes, found, tests, keep, rules.weights)
    elif method == "mdl":
        keep = prune.mdl(nodes, tests, keep, examples.n_classes, len(examples.positions))
    elif method == "cv":
        from orebody.trees.cross_validation import cross_validated

        def trial(some: Examples, others: Examples) -> tuple[Nodes, Profile, Bools, Ints]:
            own = grow(some, rules, resources).nodes
            facts, within = _within_leaves(own, rules, settings)
            return own, facts, within, _leaves_of(own, facts, others, resources)

        keep = cross_validated(nodes, found, keep, examples, rules.weights, trial)
    return collapse(nodes, keep, examples.n_classes)


def _within_leaves(nodes: Nodes, rules: Rules, settings: Settings) -> tuple[Profile, Bools]:
    found = profile(nodes, rules.weights)
    if settings.max_leaves is None:
        return found, nodes.column != LEAF
    return found, prune.best_first(nodes, found, settings.max_leaves)


def _leaves_of(nodes: Nodes, found: Profile, examples: Examples, resources: Resources) -> Ints:
    """The leaves of other rows of the table that a tree was grown on."""
    from orebody.trees.routing import Router

    nodes, used = with_used_columns(nodes)
    table, positions = examples.table, examples.positions[used]
    router = Router(
        nodes, found.rows, [table.kinds[position] == "category" for position in positions]
    )
    return router.route(table, positions, resources)


def _with_features(
    nodes: Nodes, examples: Examples, has_missing: Bools
) -> tuple[Nodes, tuple[Feature, ...]]:
    """Describe the tested columns, and number only the labels that a subset names."""
    nodes, used = with_used_columns(nodes)
    table, features = examples.table, []
    codes, owners = nodes.subset_codes, nodes.subset_columns()
    for which, position in enumerate(used):
        place = int(examples.positions[position])
        column, labels = table.column(place), None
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
