"""The tree peers' quickest ways that we know from a file or a frame to a model or predictions.

This module runs as their command: `python -m benchmarks.table_peers JOB PEER SOURCE MODEL OUT`.
"""

import pickle
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

from benchmarks import tree_peers

TARGET = "outcome"
HELD_OUT = 0.3
PEERS = {
    "scikit-learn": lambda case, _: tree_peers.scikit_learn(case),
    "XGBoost": tree_peers.xgboost,
    "YDF": lambda case, threads: tree_peers.yggdrasil(case, threads, with_subsets=False),
}


def _frame(source: Any) -> pl.DataFrame:
    if isinstance(source, Path):
        return pl.read_csv(source) if source.suffix == ".csv" else pl.read_parquet(source)
    return source if isinstance(source, pl.DataFrame) else pl.from_pandas(source)


def _labels(frame: pl.DataFrame) -> dict[str, pl.Enum]:
    texts = frame.select(pl.col(pl.String))
    return {column.name: pl.Enum(column.drop_nulls().unique().sort()) for column in texts}


def _peer(name: str, frame: pl.DataFrame, labels: dict[str, pl.Enum]) -> tree_peers.Peer:
    codes = frame.with_columns(pl.col(own).cast(kind).to_physical() for own, kind in labels.items())
    matrix, y = codes.drop(TARGET).cast(pl.Float32).to_numpy(), codes[TARGET].to_numpy()
    return _on_matrix(name, matrix, y.astype(np.int32))


def _on_matrix(name: str, matrix: Any, y: Any, is_sparse: bool = False) -> tree_peers.Peer:
    case = SimpleNamespace(matrix=matrix, y=y, categorical=(), is_sparse=is_sparse)
    return PEERS[name](case, pl.thread_pool_size())


def grow(name: str, source: Any, model: Path) -> None:
    labels = _labels(frame := _frame(source))
    model.write_bytes(pickle.dumps((_peer(name, frame, labels).fit(), labels)))


def grow_and_judge(name: str, source: Path, model: Path) -> None:
    """What `orebody tree` does: a second tree is judged on rows that were held out from it."""
    grow(name, frame := _frame(source), model)
    labels, cut = _labels(frame), int(HELD_OUT * len(frame))
    _peer(name, frame[:cut], labels).predict(_peer(name, frame[cut:], labels).fit())


def predict(name: str, source: Path, model: Path, out: Path | None = None) -> int:
    fitted, labels = pickle.loads(model.read_bytes())
    codes = _peer(name, _frame(source), labels).predict(fitted)
    classes = labels[TARGET].categories.gather(codes.astype(np.int32))
    if out:
        classes.to_frame().write_csv(out)
    return len(classes)


def fit_and_predict(name: str, source: Any, y: Any = None, is_sparse: bool = False) -> int:
    if y is None:
        peer = _peer(name, frame := _frame(source), _labels(frame))
    else:
        peer = _on_matrix(name, source, y, is_sparse)
    return len(peer.predict(peer.fit()))


if __name__ == "__main__":
    job, peer_name, *paths = sys.argv[1:]
    globals()[job](peer_name, *map(Path, paths))
