"""The peers' quickest ways that we know from a file or a frame to itemsets and rules.

Each imports only what it uses, and this module runs as their command:
`python -m benchmarks.basket_peers PEER SOURCE MIN_COUNT WANTED OUT`.
"""

import gc
import json
import sys
from pathlib import Path
from typing import Any

BASKET, ITEM = "order", "product"
MIN_CONFIDENCE = 0.5
ITEMSET = ["items", "count", "support"]
TARGETS = {"all": "s", "closed": "c", "maximal": "m", "generators": "g"}
_RULE_LINE = '"%s",%s,%d,%d,%d,%r,%r,%r\n'


def _long_frame(source: Any) -> Any:
    import polars as pl

    if isinstance(source, Path):
        read = pl.read_csv if source.suffix == ".csv" else pl.read_parquet
        return read(source, columns=[BASKET, ITEM])
    return source if isinstance(source, pl.DataFrame) else pl.from_pandas(source[[BASKET, ITEM]])


def _is_onehot(source: Any) -> bool:
    return hasattr(source, "columns") and BASKET not in source.columns


def _lists(source: Any) -> list[list[Any]]:
    if isinstance(source, list):
        return source
    if isinstance(source, Path) and source.suffix == ".dat":
        with source.open() as file:
            return [line.split() for line in file]
    if _is_onehot(source):
        names = source.columns.to_numpy()
        return [names[row].tolist() for row in source.to_numpy()]
    return _long_frame(source).group_by(BASKET).agg(ITEM)[ITEM].to_list()


def _matrix(source: Any) -> tuple[Any, list[str]]:
    import numpy as np
    import polars as pl
    from scipy.sparse import csr_matrix

    if _is_onehot(source):
        return source, list(source.columns)
    if isinstance(source, Path) and source.suffix == ".dat":
        source = (
            pl.read_csv(source, has_header=False, infer_schema=False).to_series().str.split(" ")
        )
    if isinstance(source, list):
        import pyarrow as pa

        source = pl.from_arrow(pa.array(source))
    if isinstance(source, pl.Series):
        source = pl.DataFrame({ITEM: source}).with_row_index(BASKET).explode(ITEM)
    frame = _long_frame(source)
    labels = pl.Categories.random()
    items = frame[ITEM].cast(pl.Categorical(labels))
    rows = frame[BASKET].rle_id().to_numpy()
    matrix = csr_matrix((np.ones(len(rows), np.uint8), (rows, items.to_physical().to_numpy())))
    return matrix, labels.to_series().to_list()


def pyfim(source: Any, min_count: int, wanted: str, out: Any, *, dense: bool = False) -> Any:
    """`wanted` is a kind, "count" or "rules", whose consequents have one item."""
    import fim

    mine, algo = (fim.fpgrowth, "c") if dense else (fim.eclat, "o")
    lists, options = [*_lists(source), []], {"supp": -min_count, "algo": algo}
    if wanted == "count":
        return int(sum(dict(mine(lists, report="#", **options) or {}).values()))
    if wanted == "rules":
        options |= {"conf": 100 * MIN_CONFIDENCE - 1e-9, "mode": "o", "zmin": 2, "report": "abhscl"}
        found = mine(lists, target="r", **options)
        names = ["consequent", "antecedent", "count", "x", "y", "support", "confidence", "lift"]
    else:
        found, names = mine(lists, target=TARGETS[wanted], report="as", **options), ITEMSET
    return _deliver_rows(found, names, out)


def pyfim_dense(*arguments: Any) -> Any:
    return pyfim(*arguments, dense=True)


def _deliver_rows(rows: list[tuple[Any, ...]], names: list[str], out: Any) -> int:
    form, place = str(out).rpartition(".")[2], names.index("count") - 1
    if form == "records":
        return sum(1 for row in rows if row[place])
    if form == "pandas":
        import pandas as pd

        return len(pd.DataFrame(rows, columns=names))
    if form in ("parquet", "polars"):
        import polars as pl
        import pyarrow as pa

        table = pa.table(dict(zip(names, zip(*rows, strict=True), strict=False)))
        return _deliver_frame(pl.from_arrow(table), out)
    with Path(out).open("w") as file:
        if form == "json":
            file.write(json.dumps(rows))
        elif place:
            file.writelines(_RULE_LINE % (", ".join(rule[1]), rule[0], *rule[2:]) for rule in rows)
        elif form == "txt":
            file.writelines(f"{' '.join(items)} ({n})\n" for items, n, _ in rows)
        else:
            file.writelines(f'"{", ".join(items)}",{n},{share}\n' for items, n, share in rows)
    return len(rows)


def rusket(source: Any, min_count: int, wanted: str, out: Any) -> Any:
    """`wanted` is "all", "count" or "all rules"."""
    import polars as pl
    import pyarrow as pa
    import rusket

    matrix, labels = _matrix(source)
    support = (min_count - 0.5) / matrix.shape[0]
    found = rusket.mine(matrix, min_support=support, method="fpgrowth", use_colnames=False)
    if wanted == "count":
        return len(found)
    if wanted == "all rules":
        options = {"return_metrics": ["support", "confidence", "lift"]}
        least = MIN_CONFIDENCE - 1e-11
        found = rusket.association_rules(found, matrix.shape[0], min_threshold=least, **options)
    columns, names = {}, pa.array(labels)
    for name, column in found.items():
        array = columns[name] = pa.chunked_array([pa.array(column)]).combine_chunks()
        if pa.types.is_nested(array.type):
            codes = array.values.cast(pa.int32())
            columns[name] = type(array).from_arrays(array.offsets, names.take(codes))
    return _deliver_frame(pl.from_arrow(pa.table(columns)), out)


def _deliver_frame(frame: Any, out: Any) -> int:
    import polars as pl

    form = str(out).rpartition(".")[2]
    if form == "records":
        return sum(1 for row in frame.iter_rows() if row[0])
    if form == "pandas":
        return len(frame.to_pandas())
    if form == "parquet":
        frame.write_parquet(out, compression="snappy")
    elif form == "json":
        frame.write_json(out)
    elif form != "polars":
        sets = [name for name, kind in frame.schema.items() if kind == pl.List]
        frame.with_columns(pl.col(sets).list.join(", " if form == "csv" else " ")).write_csv(out)
    return len(frame)


def peers_for(wanted: str, is_dense: bool) -> list[Any]:
    by_pyfim = [pyfim_dense if is_dense else pyfim] * (wanted != "all rules")
    return by_pyfim + [rusket] * (wanted in ("all", "count", "all rules"))


if __name__ == "__main__":
    gc.disable()
    peer, path, count, *others = sys.argv[1:]
    print(globals()[peer](Path(path), int(count), *others))
