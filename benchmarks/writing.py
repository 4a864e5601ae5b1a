"""Writing large results. The table goes to docs/performance.md."""

from pathlib import Path
from tempfile import TemporaryDirectory

import orebody
from benchmarks.basket_cases import cases
from benchmarks.harness import Run, agree, duration, table, timed, times
from benchmarks.itemsets import PAGE

LARGE = 3_000_000


def writing(run: Run) -> None:
    rows = []
    for case in cases(run):
        if orebody.count_itemsets(case.baskets, min_count=case.min_count) < LARGE:
            continue
        pyfim, n_itemsets = min(timed(call, len) for call in case.pyfim_calls())
        row = [case.name, n_itemsets, duration(pyfim)]
        for suffix in ("txt", "parquet"):
            with TemporaryDirectory() as folder:
                path = Path(folder, f"itemsets.{suffix}")

                def mine_and_save(path: Path = path, case=case) -> None:
                    orebody.mine_itemsets(case.baskets, min_count=case.min_count).save(path)

                ours = timed(mine_and_save, budget=1.5)[0]
                agree(case.name, pyfim=n_itemsets, orebody=_n_rows(path))
            row += [duration(ours), times(pyfim / ours)]
        rows.append(row)
    header = ["Case", "Itemsets", "pyfim's list", "`.txt`", "Ratio", "`.parquet`", "Ratio"]
    run.publish(PAGE, "writing", table(header, rows))


def _n_rows(path: Path) -> int:
    import pyarrow.parquet as pq

    return (
        path.read_bytes().count(b"\n") if path.suffix == ".txt" else pq.read_metadata(path).num_rows
    )


SECTIONS = {"writing": writing}
