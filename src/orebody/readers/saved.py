"""Opening saved itemsets and rules. Nothing in a file is trusted until it is checked."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from orebody.data.arrays import Ints
from orebody.data.baskets import Vocabulary
from orebody.data.listing import METADATA_KEY
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import Rows, stacked
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.itemsets.ranking import MOST_BASKETS
from orebody.runtime.job import Job

RECORDS_AT_ONCE = 1 << 16
SET_COUNTS = {
    "itemsets": {"items": "count"},
    "rules": {"antecedent": "antecedent_count", "consequent": "consequent_count"},
}


class Saved(NamedTuple):
    """A file's sets as nodes of one tree, whose rank r is the item `labels[codes[r]]`."""

    tree: PrefixTree
    labels: Vocabulary
    codes: Ints
    nodes: list[Ints]  # for each column of sets
    counts: Ints


def parquet_heading(path: Path) -> Any:
    """What a Parquet file says of itself, if Orebody wrote it."""
    with path.open("rb") as file:
        return json.loads((pq.read_metadata(file).metadata or {}).get(METADATA_KEY, "{}"))


def parquet_rows(path: Path, noun: str, job: Job) -> Any:
    def read() -> Any:
        labels = [f"{name}.list.element" for name in SET_COUNTS[noun]]
        with path.open("rb") as file:
            opened = pq.ParquetFile(file, page_checksum_verification=True, read_dictionary=labels)
            return opened.read(use_threads=False)

    return job.run(read)


def json_rows(records: list[dict[str, Any]]) -> Any:
    starts = range(0, max(len(records), 1), RECORDS_AT_ONCE)
    return pa.concat_tables(pa.Table.from_pylist(records[j : j + RECORDS_AT_ONCE]) for j in starts)


def rebuild(noun: str, heading: dict[str, Any], table: Any, job: Job) -> Saved:
    """Check a file's rows against its heading, and put their sets in a tree."""
    by_rank, n_baskets = heading["items"], heading["baskets"]
    require({type(label) for label in by_rank} in (set(), {str}, {int}), "the list of items")
    require(len(set(by_rank)) == len(by_rank), "the list of items")
    require(type(n_baskets) is int and 0 <= n_baskets <= MOST_BASKETS, "the number of baskets")
    require(heading["rows"] == len(table), "the number of rows")
    sets = [_ranks(table, name, by_rank, job) for name in SET_COUNTS[noun]]
    limits = int(noun == "itemsets"), n_baskets  # Rules may have been counted in other baskets.
    set_counts = np.concatenate(
        [_counts(table, name, *limits) for name in SET_COUNTS[noun].values()]
    )
    tree, nodes = tree_of_sets(stacked(sets))
    tree.counts[0], tree.counts[nodes] = n_baskets, set_counts
    counts = _counts(table, "count", *limits)
    require((tree.counts[nodes] == set_counts).all(), "a count")
    by_side = set_counts.reshape(len(sets), -1)
    require((counts <= by_side).all(), "a count")
    require((by_side.sum(axis=0, dtype=np.int64) - counts <= n_baskets).all(), "a count")
    labels = tuple(sorted(by_rank))
    code_of = {label: code for code, label in enumerate(labels)}
    codes = np.array([code_of[label] for label in by_rank], np.int32)
    return Saved(tree, labels, codes, np.split(nodes, len(sets)), counts)


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is wrong")


def _counts(table: Any, name: str, least: int, most: int) -> Ints:
    counts = table[name].to_numpy() if len(table) else np.zeros(0, np.int64)
    require(counts.dtype.kind == "i" and ((counts >= least) & (counts <= most)).all(), "a count")
    return counts.astype(np.int32)


def _ranks(table: Any, name: str, by_rank: list[Any], job: Job) -> Rows:
    """A column of lists of labels, as rows of rising ranks."""
    known = pa.array(by_rank)

    def ranked(lists: Any) -> Rows:
        labels, sizes = lists.flatten(), lists.value_lengths()
        if pa.types.is_dictionary(labels.type):
            ranks = pc.index_in(labels.dictionary, known).take(labels.indices)
        else:
            ranks = pc.index_in(labels, known)
        require(not (ranks.null_count or sizes.null_count) and sizes.to_numpy().all(), "an itemset")
        keys = np.repeat(np.arange(len(lists)) << 32, sizes.to_numpy()) | ranks.to_numpy()
        keys.sort()
        require(np.diff(keys).all(), "an itemset")
        starts = np.append(0, np.cumsum(sizes.to_numpy(), dtype=np.int64))
        return Rows(starts, keys.astype(np.int32))

    batches = table.select([name]).to_batches(RECORDS_AT_ONCE) if len(table) else []
    return stacked(job.map(ranked, [batch[name] for batch in batches], steps=50 * len(table)))
