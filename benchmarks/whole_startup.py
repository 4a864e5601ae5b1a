"""Each command's first run, with no kernel compiled, and its later runs, on the example files."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.harness import DOCS, Run, duration, note, table, timed
from benchmarks.whole import PAGE

LINES = [
    "--help",
    "inspect examples/bakery.csv",
    "itemsets examples/bakery.csv --min-support 1% -o itemsets.csv",
    "rules examples/bakery.csv --min-support 1% -o rules.json",
    "rules examples/bakery.csv -o rules.html",
    "predict rules.json examples/bakery.csv -o out.csv",
    "tree examples/customers.csv --target churned -o tree.json",
    "predict tree.json examples/new_customers.csv -o out.csv",
    "generate quest -o quest.dat",
    "generate agrawal -o agrawal.csv",
    "fpga verilog cam -o cam.v",
]


def measure(run: Run) -> None:
    rows = []
    with TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(DOCS.parent / "examples")
        for number, line in enumerate(it for it in LINES if run.only in it):
            cache = Path(folder, f"kernels-{number}")
            command = partial(
                subprocess.run,
                [sys.executable, "-m", "orebody", *line.split()],
                cwd=folder,
                env=os.environ | {"OREBODY_CACHE_DIR": str(cache)},
                capture_output=True,
                check=True,
            )
            start = perf_counter()
            command()
            first = perf_counter() - start
            n_kernels = sum(not path.name.endswith(".lock") for path in cache.glob("*"))
            later = timed(command, budget=2)[0]
            rows.append([f"`orebody {line}`", n_kernels, duration(first), duration(later)])
            note(str(rows[-1]))
    run.publish(PAGE, "startup", table(["Command", "Kernels", "First run", "Later runs"], rows))
