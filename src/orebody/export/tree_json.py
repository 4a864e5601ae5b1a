"""A tree as versioned JSON, and back. docs/trees.md describes the format.

Kernels trust a tree's arrays, so everything that is read is checked here.
"""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from orebody.data.table import Kind
from orebody.data.tree import LEAF, Feature, Model, Nodes
from orebody.export.tree_conditions import threshold_of

FORMAT, VERSION = "orebody.tree", 1

_WHOLE_KINDS = ("integer", "date", "timestamp")
_LABEL_TYPES = {str: object, int: np.int64, float: np.float64, bool: np.bool_}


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
    for key, rows in ("features", features), ("nodes", _node_records(model)):
        lines = ",".join(f"\n    {_text(row)}" for row in rows)
        members.append(f'  "{key}": [{lines}\n  ]')
    return "{\n" + ",\n".join(members) + "\n}\n"


def _text(value: Any) -> str:
    """JSON has no word for infinity, but parsers read 1e999 as that."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{_text(k)}: {_text(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(_text, value))}]"
        return "1e999" if value > 0 else "-1e999"


def _node_records(model: Model) -> Iterator[dict[str, Any]]:
    nodes = model.nodes
    starts = nodes.count_starts.tolist()
    counts = np.c_[nodes.count_classes, nodes.count_rows].tolist()
    for node, column in enumerate(nodes.column.tolist()):
        if column == LEAF:
            yield {"counts": sorted(counts[starts[node] : starts[node + 1]])}
            continue
        feature = model.features[column]
        test: dict[str, Any] = {"below": threshold_of(model, node)}
        if feature.labels is not None:
            test = {"in": feature.labels[nodes.subset(node)].tolist()}
        missing = "left" if nodes.missing_left[node] else "right"
        sides = {"missing": missing, "left": node + 1, "right": nodes.right(node)}
        yield {"column": feature.name} | test | sides


def from_document(document: dict[str, Any]) -> Model:
    """The model of a parsed document. `orebody.load` explains what a damaged one raises."""
    classes, columns = _labels(document["classes"]), tuple(document["columns"])
    _require(all(isinstance(name, str) for name in (*columns, document["target"])), "a name")
    weights = np.array(document["class_weights"], np.int32).astype(np.int64)
    _require(weights.shape == classes.shape and weights.min() > 0, "the class weights")
    records, positions = document["nodes"], {name: j for j, name in enumerate(columns)}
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
    n, numbers = len(records), {feature.name: which for which, feature in enumerate(features)}
    codes = [
        None if f.labels is None else {label: code for code, label in enumerate(f.labels.tolist())}
        for f in features
    ]
    column, end = np.full(n, LEAF, np.int32), np.arange(1, n + 1, dtype=np.int32)
    threshold, ceiling, missing_left = np.zeros(n), np.zeros(n, np.int64), np.zeros(n, bool)
    subsets: list[list[int]] = [[] for _ in records]
    counts: list[Any] = [[] if "column" in record else record["counts"] for record in records]
    for node, record in reversed(list(enumerate(records))):
        if "column" not in record:
            _require(counts[node], f"node {node}")
            continue
        which = column[node] = numbers[record["column"]]
        _require((record["left"], record["right"]) == (node + 1, end[node + 1]), f"node {node}")
        end[node] = end[end[node + 1]]
        missing_left[node] = ("right", "left").index(record["missing"])
        if (own := codes[which]) is not None:
            subsets[node] = sorted(own[label] for label in record["in"])
        elif (limit := record["below"]) is None:
            threshold[node] = np.nan
        else:
            threshold[node] = limit + 0
            ceiling[node] = math.ceil(limit) if features[which].kind in _WHOLE_KINDS else 0
    _require(end[0] == n, "the list of nodes")
    classes, rows = np.array([pair for own in counts for pair in own], np.int32).T.copy()
    subset_codes = np.array([code for subset in subsets for code in subset], np.int32)
    tests = column, end, threshold, ceiling, missing_left
    return Nodes(*tests, _starts(subsets), subset_codes, _starts(counts), classes, rows)


def _starts(groups: list[Any]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, groups)])
