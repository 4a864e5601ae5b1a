"""A tree as versioned JSON, and back. docs/trees.md describes the format.

Kernels trust a tree's arrays, so everything that is read is checked here.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.table import Kind
from orebody.data.tree import LEAF, Feature, Model, Nodes
from orebody.export.tree_conditions import exact_threshold

FORMAT, VERSION = "orebody.tree", 1

_WHOLE_KINDS = ("integer", "date", "timestamp")
_LABEL_TYPES = {str: object, int: np.int64, float: np.float64, bool: np.bool_}
_SIDES = "right", "left"
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(model: Model) -> str:
    """The document, with a line for each node."""
    features = [
        {"name": f.name, "kind": f.kind, "has_missing": f.has_missing}
        | ({"zoned": f.zoned} if f.kind == "timestamp" else {})
        for f in model.features
    ]
    head = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "classes": model.classes.tolist(),
        "class_weights": model.weights.tolist(),
        "settings": dict(model.settings),
        "columns": list(model.columns),
    }
    members = [f"  {_text(key)}: {_text(value)}" for key, value in head.items()]
    for key, rows in ("features", map(_text, features)), ("nodes", _node_lines(model)):
        lines = ",".join([f"\n    {row}" for row in rows])
        members.append(f'  "{key}": [{lines}\n  ]')
    return "{\n" + ",\n".join(members) + "\n}\n"


def _text(value: Any) -> str:
    """JSON has no word for infinity, but parsers read 1e999 as that."""
    if type(value) is float:
        return repr(value).replace("inf", "1e999")
    try:
        return _encode(value)
    except ValueError:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{_text(k)}: {_text(v)}" for k, v in value.items()) + "}"
        return f"[{', '.join(map(_text, value))}]"


def _node_lines(model: Model) -> Iterator[str]:
    """Each node's record. The encoder would take several times as long over so many."""
    nodes, features = model.nodes, model.features
    names = [_text(feature.name) for feature in features]
    labels = [[] if f.labels is None else list(map(_text, f.labels.tolist())) for f in features]
    counts, ends = _count_lists(nodes), nodes.end.tolist()
    codes, starts = nodes.subset_codes.tolist(), nodes.subset_starts.tolist()
    arrays = nodes.column, nodes.threshold, nodes.ceiling, nodes.missing_left
    tests = zip(*(array.tolist() for array in arrays), strict=True)
    for node, (column, threshold, ceiling, missing_left) in enumerate(tests):
        if column == LEAF:
            yield f'{{"counts": [{next(counts)}]}}'
            continue
        if (kind := features[column].kind) == "category":
            subset = [labels[column][code] for code in codes[starts[node] : starts[node + 1]]]
            test = f'"in": [{", ".join(subset)}]'
        else:
            test = f'"below": {_text(exact_threshold(kind, threshold, ceiling))}'
        yield (
            f'{{"column": {names[column]}, {test}, "missing": "{_SIDES[missing_left]}", '
            f'"left": {node + 1}, "right": {ends[node + 1]}}}'
        )


def _count_lists(nodes: Nodes) -> Iterator[str]:
    """For each leaf, its pairs of a class and a count, by class."""
    owners = np.repeat(np.arange(len(nodes.column)), np.diff(nodes.count_starts))
    order = np.argsort(owners << 32 | nodes.count_classes, kind="stable")
    classes, rows = nodes.count_classes[order].tolist(), nodes.count_rows[order].tolist()
    pairs = [f"[{c}, {n}]" for c, n in zip(classes, rows, strict=True)]
    starts = [*nodes.count_starts[:-1][nodes.column == LEAF].tolist(), len(pairs)]
    return (", ".join(pairs[begin:end]) for begin, end in pairwise(starts))


def from_document(document: dict[str, Any]) -> Model:
    """The model of a parsed document. `orebody.load` explains what a damaged one raises.

    The nodes are taken out of it, so that they are gone before the garbage collector looks.
    """
    classes, columns = _labels(document["classes"]), tuple(document["columns"])
    _require(all(isinstance(name, str) for name in (*columns, document["target"])), "a name")
    weights = np.array(document["class_weights"], np.int32).astype(np.int64)
    _require(weights.shape == classes.shape and weights.min() > 0, "the class weights")
    records, positions = document.pop("nodes"), _places(columns)
    named: dict[str, set[Any]] = {facts["name"]: set() for facts in document["features"]}
    _require(len(named) == len(document["features"]), "the list of features")
    for record in records:
        if "in" in record:
            named[record["column"]].update(record["in"])
    features = tuple(_feature(facts, positions, named) for facts in document["features"])
    nodes = _nodes(records, features)
    _require(0 <= nodes.count_classes.min() <= nodes.count_classes.max() < len(classes), "a class")
    total = nodes.count_rows @ weights[nodes.count_classes].astype(float)
    _require(nodes.count_rows.min() > 0 and total < 2**31, "a count")
    settings = dict(document["settings"])
    return Model(nodes, features, columns, document["target"], classes, weights, settings)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is not valid")


def _labels(labels: Sequence[Any]) -> NDArray[Any]:
    kinds = {type(label) for label in labels} or {str}
    _require(len(kinds) == 1 and len(set(labels)) == len(labels), "a list of labels")
    return np.array(labels, _LABEL_TYPES[kinds.pop()])


def _feature(facts: Any, positions: dict[str, int], named: dict[str, set[Any]]) -> Feature:
    name, kind = facts["name"], facts["kind"]
    _require(kind in get_args(Kind), "a column's kind")
    labels = _labels(sorted(named[name])) if kind == "category" else None
    zoned = kind == "timestamp" and bool(facts["zoned"])
    return Feature(name, kind, positions[name], bool(facts["has_missing"]), labels, zoned)


def _nodes(records: list[Any], features: tuple[Feature, ...]) -> Nodes:
    """The arrays are filled a field at a time, which is twice as quick as a node at a time."""
    marks, numbers = ["column" in record for record in records], _places(f.name for f in features)
    tests, is_test = list(compress(records, marks)), np.array(marks, bool)
    end, lefts = _ends(is_test), np.flatnonzero(is_test) + 1
    for side, children in ("left", lefts), ("right", end[lefts]):
        _require([test[side] for test in tests] == children.tolist(), f"a {side} child")
    column, missing_left = np.full(len(records), LEAF, np.int32), np.zeros(len(records), bool)
    column[is_test] = [numbers[test["column"]] for test in tests]
    missing_left[is_test] = [_SIDES.index(test["missing"]) for test in tests]

    def where(*kinds: str) -> Bools:
        return np.array([*(feature.kind in kinds for feature in features), False])[column]

    is_subset = where("category")
    threshold, ceiling = _limits(records, is_test & ~is_subset, where(*_WHOLE_KINDS))
    starts, codes = _subsets(records, is_subset, features)
    counts = _counts(records, ~is_test)
    return Nodes(column, end, threshold, ceiling, missing_left, starts, codes, *counts)


def _ends(is_test: Bools) -> Ints:
    """A subtree ends where one node fewer is first left to come than at its root."""
    n, to_come = len(is_test), np.cumsum(np.concatenate([[1], 2 * is_test - 1]))
    _require(to_come[-1] == 0 and to_come[:-1].all(), "the list of nodes")
    keys = to_come * (n + 1) + np.arange(n + 1)
    ascending = np.sort(keys)
    return np.asarray(ascending[np.searchsorted(ascending, keys[:-1] - n)] % (n + 1), np.int32)


def _limits(records: list[Any], has_limit: Bools, is_whole: Bools) -> tuple[Floats, Longs]:
    limits = [record["below"] for record in compress(records, has_limit.tolist())]
    _require(set(map(type, limits)) <= {int, float, type(None)}, "a threshold")
    threshold, ceiling = np.zeros(len(records)), np.zeros(len(records), np.int64)
    threshold[has_limit] = np.array(limits, float)
    whole = compress(limits, is_whole[has_limit].tolist())
    ceiling[is_whole] = [math.ceil(limit or 0) for limit in whole]
    return threshold, ceiling


def _subsets(
    records: list[Any], is_subset: Bools, features: tuple[Feature, ...]
) -> tuple[Longs, Ints]:
    codes = {f.name: _places(f.labels.tolist()) for f in features if f.labels is not None}
    subsets = [
        sorted(map(codes[record["column"]].__getitem__, record["in"]))
        for record in compress(records, is_subset.tolist())
    ]
    return _starts(subsets, is_subset), np.fromiter(chain.from_iterable(subsets), np.int32)


def _counts(records: list[Any], is_leaf: Bools) -> tuple[Longs, Ints, Ints]:
    counts = [record["counts"] for record in compress(records, is_leaf.tolist())]
    pairs = list(chain.from_iterable(counts))
    _require(all(counts) and set(map(len, pairs)) == {2}, "a leaf")
    numbers = np.fromiter(chain.from_iterable(pairs), np.int32)
    return _starts(counts, is_leaf), numbers[::2].copy(), numbers[1::2].copy()


def _places(values: Iterable[Any]) -> dict[Any, int]:
    return {value: place for place, value in enumerate(values)}


def _starts(groups: list[Any], has_group: Bools) -> Longs:
    lengths = np.zeros(len(has_group) + 1, np.int64)
    lengths[1:][has_group] = list(map(len, groups))
    return lengths.cumsum()
