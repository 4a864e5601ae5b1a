"""Whole commands, and writing large results. The tables go to docs/performance.md."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import orebody
from benchmarks.basket_cases import cases
from benchmarks.harness import Run, agree, duration, table, timed, times
from benchmarks.itemsets import PAGE

LARGE = 3_000_000


def commands(run: Run) -> None:
    with TemporaryDirectory() as folder:
        environment = os.environ | {"OREBODY_CACHE_DIR": str(Path(folder, "kernels"))}

        def command(line: str) -> None:
            words = [sys.executable, "-m", "orebody", *line.split()]
            subprocess.run(words, cwd=folder, env=environment, capture_output=True, check=True)

        small = orebody.synthetic.quest(10_000, size=4.5, pattern_size=3, items=170, patterns=300)
        lines = zip(small.rows.starts, small.rows.starts[1:], strict=False)
        text = "".join(
            ",".join(f"item {code}" for code in small.rows.codes[a:b]) + "\n" for a, b in lines
        )
        Path(folder, "shop.csv").write_text(text)
        rows = []
        for line in (
            "--help",
            "rules shop.csv --min-support 0.1% --max-consequent 1 -o rules.csv",
            "generate quest --baskets 10M -o quest.dat",
            "itemsets quest.dat --min-support 0.1% -o itemsets.parquet",
        ):
            start = perf_counter()
            command(line)
            first = perf_counter() - start
            rows.append(
                [
                    f"`orebody {line}`",
                    duration(first),
                    duration(timed(partial(command, line), budget=3)[0]),
                ]
            )
        run.publish(PAGE, "commands", table(["Command", "First run", "Later runs"], rows))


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


SECTIONS = {"commands": commands, "writing": writing}
